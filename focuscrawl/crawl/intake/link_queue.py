"""Queue what a batch of fetches points to: links, redirect targets and sitemaps."""

from collections.abc import Sequence

from cachetools import LRUCache

from focuscrawl.core.records import DEFERRED, FetchPurpose, FetchResult, Link, Relation, Tier, UrlRecord
from focuscrawl.crawl.intake.batch import Batch
from focuscrawl.crawl.modes.mode import Mode
from focuscrawl.focus import evidence
from focuscrawl.focus.gating.gate import IDLE_PARAMETER, REDIRECT_LOOP, UNREACHABLE, Gate
from focuscrawl.focus.learner import Learner, PageLinks
from focuscrawl.focus.text.analysis import analyse_links
from focuscrawl.store import Store
from focuscrawl.store.queue.urls import QueueEntry
from focuscrawl.web.locating.addresses import ADDRESS_REFUSALS
from focuscrawl.web.locating.robots import ROBOTS_REFUSAL

_MAX_SITEMAPS = 200
_MAX_RETURNS = 6  # Redirects after which a chain may no longer go back to a URL that it has been to.
# The gate cannot see these reasons, so a new link does not lift them.
_LASTING = ("", ROBOTS_REFUSAL, UNREACHABLE, DEFERRED, IDLE_PARAMETER, REDIRECT_LOOP)


class LinkQueuer:
    def __init__(self, store: Store, learner: Learner, gate: Gate, mode: Mode) -> None:
        self._store, self._learner, self._gate, self._mode = store, learner, gate, mode
        self._cookie_setters: LRUCache[int, bool] = LRUCache(1000)

    def add_sitemaps(self, parent: UrlRecord, zone: int, urls: Sequence[str], batch: Batch) -> None:
        """Those that robots.txt or an index of sitemaps names."""
        links = analyse_links([Link(url, relation=Relation.SITEMAP.value) for url in urls[:_MAX_SITEMAPS]])
        if links:
            referrer = evidence.Referrer(parent._replace(barren=0), evidence.NEUTRAL_SCORE, 0, len(links), zone)
            batch.found_links.append(PageLinks(referrer, links, is_visit=False))

    def follow_redirect(self, result: FetchResult, batch: Batch) -> None:
        record, target, urls = result.lease.record, result.links[0], self._store.urls
        if result.sets_cookie:
            self._cookie_setters[record.id] = True
        chain = urls.chain(target.id)
        stored, ids = next(iter(chain), None), [step.record.id for step in chain]
        urls.close(record.id, None if target.id == record.id else target.id)
        loops = record.id in ids and (record.purpose != FetchPurpose.REVISIT or target.id == record.id)
        # With a cookie, a URL that redirected may now answer otherwise. So may another spelling of it.
        has_cookie = any(i in self._cookie_setters for i in ids) if loops else result.sets_cookie and len(chain) > 1
        respelt = target.id == record.id and target.link.url != record.url
        if (has_cookie or respelt) and record.redirects < _MAX_RETURNS:
            batch.offers += urls.fetch_again(target.id, target.link.url, record)
            return
        if loops:
            urls.close(record.id)
            urls.park(record.id, REDIRECT_LOOP)
            return
        if (
            record.purpose == FetchPurpose.REVISIT and stored and stored.alias_of == record.id
        ):  # It moved to its own alias.
            urls.unalias(target.id)
        if record.tier == Tier.EXAMPLE and stored and (page := urls.final(target.id)):
            self._store.verdicts.label(page.record.id, True, example=True)
        if record.depth == 0:
            self.widen_scope(target.host)
        if record.purpose == FetchPurpose.REVISIT:
            record = record._replace(purpose=FetchPurpose.VISIT.value, redirects=0)
        batch.direct.append(evidence.redirected(record, target, result.zone))

    def queue(self, batch: Batch) -> dict[str, float]:
        """Have the pages judged and their links scored, and store both. Returns the links' scores by URL."""
        self._learner.judge_pages(batch.found_links)
        ids = {link.id for found in batch.found_links for link in found.links} | {record.id for record in batch.direct}
        known, done = self._store.urls.look_up(ids) if ids else ({}, set())
        waiting = {identity: entry.record for identity, entry in known.items()}
        scored = self._learner.score_links(batch.found_links, waiting, done, batch.direct)
        self._store.verdicts.judge([(found.page.id, found.page.score) for found in batch.found_links if found.page])
        entries = [
            QueueEntry(record, priority, self._reason_to_park(record, known.get(record.id)))
            for record, priority in scored
        ]
        batch.offers += self._store.urls.put(self._mode.place(entries, known))
        return {record.url: priority - record.tier for record, priority in scored}

    def _reason_to_park(self, record: UrlRecord, before: QueueEntry | None) -> str:
        if before is None:
            return self._gate.refusal(record)
        # The gate cannot see what robots.txt said or what a name resolved to.
        same_address = before.reason in ADDRESS_REFUSALS and record.reach == before.record.reach
        if same_address or before.reason in _LASTING:
            return before.reason
        return self._gate.refusal(record)

    def widen_scope(self, host: str) -> None:
        """A seed that has moved is still a seed."""
        if self._gate.hosts is not None and not self._gate.subdomains and not self._gate.in_scope(host):
            self._gate.hosts |= {host.removeprefix("www.")}
        self._store.hosts.mark_seeds([host])
