"""The store's side of an import: pages take the same way as a crawl's, from the parser on."""

import json
from collections import Counter
from dataclasses import replace
from functools import partial
from hashlib import sha256

from focuscrawl.config.arguments import Arguments
from focuscrawl.config.options import Options
from focuscrawl.core.notices import say, warn
from focuscrawl.core.records import IMPORTED, FetchPurpose, FetchResult, Lease, Link, Outcome, Tier, UrlRecord, Zone
from focuscrawl.crawl.importing.messages import STORED, Bookmark, ImportInterface, ImportSummary
from focuscrawl.crawl.intake.batch import Batch, Once
from focuscrawl.crawl.intake.link_queue import LinkQueuer
from focuscrawl.crawl.intake.page_keeper import PageKeeper
from focuscrawl.crawl.intake.trap_detector import TrapDetector
from focuscrawl.crawl.messages import RunConfig
from focuscrawl.crawl.modes.mode import Mode
from focuscrawl.crawl.packed import PackedResult, pack_template
from focuscrawl.crawl.refitting import RefitScheduler
from focuscrawl.crawl.start import open_crawl
from focuscrawl.focus.evidence import first_record
from focuscrawl.focus.memory import ON_TOPIC, WINDOW, TrainingPage
from focuscrawl.focus.text.analysis import analyse_link, analyse_links
from focuscrawl.store.queue.urls import QueueEntry
from focuscrawl.web.locating.urls import url_id
from focuscrawl.web.media import KINDS

_KNOWN, _OFF_TOPIC = "already stored", "off topic"
_MOST_BETWEEN_REFITS = 2000  # Pages.


class ImportRun(ImportInterface):
    def open(self, arguments: Arguments, options: Options, on_topic_only: bool) -> RunConfig:
        self._crawl = crawl = open_crawl(arguments, options, say, warn, starts=True)
        self._store, self._learner, self._on_topic_only = crawl.store, crawl.learner, on_topic_only
        mode = Mode(crawl, replay=False)
        self._links = LinkQueuer(crawl.store, crawl.learner, crawl.gate, mode)
        self._keeper = PageKeeper(crawl, mode, self._links, TrapDetector(crawl.store, crawl.gate))
        self._refits = RefitScheduler(crawl.store, crawl.learner, options.focus_learning_share, lambda _: None)
        self._refits.begin(whole_queue=crawl.new_strategy)
        self._seen = self._learned_at = 0
        return RunConfig(crawl.topic, crawl.choices["media"], "off", {}, "", link_terms=not on_topic_only)

    def bookmark(self, file: str) -> Bookmark:
        # With other choices, or after a bar is lifted, the file may have pages that were left out before.
        sieve = self._on_topic_only and self._crawl.topic.definition
        conditions = [file, self._crawl.choices, sieve, self._store.get("bar_lifted_at")]
        key = "imported " + sha256(json.dumps(conditions, sort_keys=True).encode()).hexdigest()
        return Bookmark(key, *self._store.get(key, []))

    def admit(self, urls: list[str]) -> list[Lease | str]:
        template_of = self._keeper.templates.of
        return [
            record if isinstance(record, str) else Lease(record, template=pack_template(template_of(record.host)))
            for record in self._records(urls)
        ]

    def store(self, results: list[PackedResult], bookmark: Bookmark) -> Counter[str]:
        counts = Counter(result.outcome.value for result, page in results if not page)
        pages = [packed.unpacked() for packed in results if packed.page]
        once = Once()
        self._seen += len(pages)
        unwanted = self._off_topic(pages, once) if self._on_topic_only else set()
        offers, stored = self._store.db.transact(lambda: self._apply(pages, unwanted, Batch(once), bookmark))
        self._store.db.transact(lambda: self._store.urls.raise_host_priority(offers))
        if not self._on_topic_only and self._refit_falls_due():
            self._refits.settle()
        self._store.history.touch_run(self._crawl.run)
        return counts + stored

    def finish(self, ending: str) -> ImportSummary:
        with self._store as store:
            self._refits.settle()
            store.history.touch_run(self._crawl.run, ending)
            return ImportSummary(store.db.location, store.pages.count_collected(), store.urls.queued_roughly())

    def _records(self, urls: list[str]) -> list[UrlRecord | str]:
        """Each URL's record, or the reason to leave its page out."""
        # Nothing is requested, so the rules that only save requests do not apply.
        gate = replace(self._crawl.gate, media=frozenset(KINDS), finds_traps=False, max_depth=0, obey_nofollow=False)
        ids = list(map(url_id, urls))
        waiting, done = self._store.urls.look_up(ids)
        stored = {page.record.id for page in self._store.pages.among(list(done))}
        records: list[UrlRecord | str] = []
        for identity, url in zip(ids, urls, strict=True):
            if identity in waiting:
                record = waiting[identity].record
            elif identity not in done:  # A stranger's URL is no seed, and may lead only to a public address.
                record = first_record(analyse_link(Link(url)), Tier.LINK, reach=int(Zone.PUBLIC))
                record = record._replace(depth=1, place=IMPORTED)
            elif identity not in stored and (pageless := self._without_page(identity)):
                record = pageless
            else:
                records.append(_KNOWN)
                continue
            records.append(gate.refusal(record._replace(reach=Zone.ANY, hint="")) or record)
        return records

    def _without_page(self, identity: int) -> UrlRecord | None:
        """An archive may have a page that the crawl found gone."""
        url = self._store.urls.get(identity)
        is_free = url and (url.state, url.alias_of, url.record.purpose) == ("done", None, FetchPurpose.VISIT)
        return url.record if url and is_free else None

    def _off_topic(self, results: list[FetchResult], once: Once) -> set[int]:
        """Judge pages before they are stored. The keeper finds them in `once`, and does not judge them again."""
        pages: dict[int, TrainingPage] = {}
        for seq, result in enumerate(results, self._store.history.last_seq() + 1):
            if result.page and (record := result.lease.record).id not in pages:
                found = once(("page", record.id), partial(self._learner.links_of, record, result.page, seq))
                assert found.page
                pages[record.id] = found.page
        self._learner.observe(list(pages.values()))
        if self._refit_falls_due():
            self._learner.learn_now()
        return {page.id for page in pages.values() if page.score < ON_TOPIC or page.foreign}

    def _refit_falls_due(self) -> bool:
        """After every batch while the judge's memory fills, and then seldom."""
        unlearned = self._seen - self._learned_at
        if is_due := unlearned >= (1 if self._seen <= WINDOW else _MOST_BETWEEN_REFITS):
            self._learned_at = self._seen
        return is_due

    def _apply(
        self, results: list[FetchResult], unwanted: set[int], batch: Batch, bookmark: Bookmark
    ) -> tuple[list[tuple[str, float]], Counter[str]]:
        store, counts, taken = self._store, Counter[str](), dict[int, FetchResult]()
        # Asked again, as the batches before this one were not stored yet when it was admitted.
        for result, record in zip(results, self._records([r.lease.record.url for r in results]), strict=True):
            if isinstance(record, str) or record.id in taken:
                counts[record if isinstance(record, str) else _KNOWN] += 1
            elif record.id in unwanted:
                counts[_OFF_TOPIC] += 1
                store.urls.close(record.id)  # If it is queued, a crawl need not fetch it.
            else:
                taken[record.id] = result._replace(lease=result.lease._replace(record=record))
        store.urls.put([QueueEntry(result.lease.record, 0.0) for result in taken.values()])
        for result in taken.values():
            assert result.page
            self._keeper.first_visit(result, result.page, batch)
        kept = [found.page.id for found in batch.found_links if found.page]
        for found in batch.found_links if self._on_topic_only else ():  # Most pages' links never need this.
            page = taken[found.referrer.record.id].page
            assert page
            found.links = analyse_links([link.link for link in page.links], page.document.language)
        self._links.queue(batch)
        if self._on_topic_only:  # Without the pages that they were told apart from, a refit would judge them worse.
            store.releases.freeze(kept, self._crawl.run)
        store.put(bookmark.file, bookmark[1:])
        return batch.offers, counts + Counter({STORED: len(kept), Outcome.DUPLICATE.value: len(taken) - len(kept)})
