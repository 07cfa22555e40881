"""Apply a batch of results to the store in one transaction: end their leases, keep their pages, queue their links."""

from collections.abc import Sequence

from focuscrawl.core.records import FetchPurpose, FetchResult, Link, Outcome, PageScores, Relation, Tier, UrlRecord
from focuscrawl.crawl.intake.batch import Batch, Once
from focuscrawl.crawl.intake.link_queue import LinkQueuer
from focuscrawl.crawl.intake.page_keeper import PageKeeper
from focuscrawl.crawl.intake.trap_detector import TrapDetector
from focuscrawl.crawl.modes.mode import Mode
from focuscrawl.crawl.start import OpenedCrawl
from focuscrawl.crawl.trouble.blocks import BlockDetector, looks_like_refusal
from focuscrawl.focus import evidence
from focuscrawl.focus.gating.gate import IDLE_PARAMETER, UNREACHABLE
from focuscrawl.focus.learner import PageLinks, links_of_list
from focuscrawl.focus.text.analysis import analyse_link
from focuscrawl.store.queue.frontier import Frontier
from focuscrawl.web.answers import page_answer
from focuscrawl.web.locating.urls import origin_of, path_of
from focuscrawl.web.sitemaps import INDEX_PLACE

_OF_STORED_PAGES = (FetchPurpose.RENDER, FetchPurpose.CONTROL)


class ResultProcessor:
    def __init__(self, crawl: OpenedCrawl, mode: Mode, frontier: Frontier) -> None:
        self._crawl, self._store, self._mode, self._frontier = crawl, crawl.store, mode, frontier
        self.traps = TrapDetector(crawl.store, crawl.gate)
        self.links = LinkQueuer(crawl.store, crawl.learner, crawl.gate, mode)
        self.pages = PageKeeper(crawl, mode, self.links, self.traps)
        self.blocks = BlockDetector(crawl, Tier.FOLLOW_UP if mode.discovers else Tier.FRESH)

    def process(self, results: Sequence[FetchResult], with_link_scores: bool) -> list[PageScores]:
        """The scores of each result."""
        once = Once()
        batch = self._store.db.transact(lambda: self._apply(results, Batch(once), with_link_scores))
        self._store.db.transact(lambda: self._store.urls.raise_host_priority(batch.offers))
        for result in results:
            self._learn_from(result)
        self.believe(self.blocks.note(results, batch.doubtful))
        return [self._scores_of(result, batch) for result in results]

    def believe(self, revisits: Sequence[FetchResult]) -> None:
        def apply(batch: Batch) -> None:
            for result in revisits:
                self.pages.believe(result, batch)
            self.links.queue(batch)
            self._store.urls.raise_host_priority(batch.offers)

        if revisits:
            once = Once()
            self._store.db.transact(lambda: apply(Batch(once)))

    def refusal(self, record: UrlRecord) -> str:
        """The last check before a fetch. A folded URL hands its place to the same URL on the other host."""
        if record.purpose == FetchPurpose.VISIT and (url := self.pages.duplicates.folded(record)) != record.url:
            named = evidence.redirected(record, analyse_link(Link(url)), record.reach)
            self.queue(named._replace(tier=record.tier))
            self._store.urls.alias(record.id, named.id, "")
            return "address of a known domain"
        if record.purpose == FetchPurpose.VISIT and (url := self.traps.without_idle_parameters(record)) != record.url:
            bare = evidence.redirected(record, analyse_link(Link(url)), record.reach)
            self.queue(bare._replace(tier=record.tier))
            return IDLE_PARAMETER
        return self._crawl.gate.refusal(record)

    def queue(self, *records: UrlRecord) -> None:
        """Queue URLs that no link led to."""
        batch = Batch(direct=list(records))
        self.links.queue(batch)
        self._store.urls.raise_host_priority(batch.offers)

    def offer(self, suggestions: list[PageLinks]) -> dict[str, float]:
        """Queue links that no fetch has just given, and return their scores by URL."""

        def apply() -> dict[str, float]:
            scores = self.links.queue(batch := Batch(found_links=suggestions))
            self._store.urls.raise_host_priority(batch.offers)
            return scores

        return self._store.db.transact(apply) if suggestions else {}

    def _apply(self, results: Sequence[FetchResult], batch: Batch, with_link_scores: bool) -> Batch:
        held = [result for result in results if not self._store.db.shared or self._frontier.holds(result.lease)]
        held = [self._spare_the_host(result) if result.outcome == Outcome.HOST_CLOSED else result for result in held]
        for result in held:
            self._settle(result, batch)
            if result.answer and result.lease.record.purpose == FetchPurpose.VISIT and looks_like_refusal(result):
                self._store.urls.set_provisional([result.lease.record.id], True)
        scores = self.links.queue(batch)
        for found in batch.found_links:
            if found.page:
                urls = (link.link.url for link in found.links if with_link_scores)
                batch.scores[found.page.id] = PageScores(found.page.score, {url: scores.get(url, 0.0) for url in urls})
        batch.offers += self.traps.count(batch.yields)
        for result in sorted(held, key=lambda result: result.lease.record.host):
            self._frontier.release(result)
        return batch

    def _scores_of(self, result: FetchResult, batch: Batch) -> PageScores:
        if result.lease.ticket or result.lease.record.id not in batch.scores:
            redirect = result.links[0].link.url if result.outcome == Outcome.REDIRECT else ""
            return PageScores(redirect=redirect, will_retry=self._will_retry(result))
        return batch.scores[result.lease.record.id]

    def _learn_from(self, result: FetchResult) -> None:
        record, ranker = result.lease.record, self._crawl.learner.ranker
        if result.kind:
            ranker.observe_kind(record, result.kind, result.reply.header("content-type"))
        if record.purpose == FetchPurpose.RENDER and not result.page and (result.outcome.sent or result.detail):
            self.pages.rendering.note_failure(result)

    def _will_retry(self, result: FetchResult) -> bool:
        options, lease = self._crawl.options, result.lease
        if not result.outcome.sent:
            return result.outcome not in (Outcome.REFUSED, Outcome.PROBED)
        retries = options.retry_times if options.retry_enabled and lease.record.purpose != FetchPurpose.REVISIT else 0
        return result.transient and lease.attempts < retries

    def _spare_the_host(self, result: FetchResult) -> FetchResult:
        """A dead port or scheme must not close a host that has work on another. Its URLs wait for the next run."""
        record = result.lease.record
        queued = [entry.record for entry in self._store.urls.best_of(record.host, 500)]
        dead = [other for other in queued if origin_of(other.url) == origin_of(record.url)]
        if len(dead) == len(queued) or result.reply.status:
            return result
        for other in dead:
            self._store.urls.park(other.id, UNREACHABLE)
        return result._replace(outcome=Outcome.REFUSED, detail=UNREACHABLE)

    def _settle(self, result: FetchResult, batch: Batch) -> None:
        record = result.lease.record
        if result.robots:
            self._store.hosts.keep_robots(origin_of(record.url), result.robots)
        if self._mode.follows_sitemaps and result.sitemaps:
            self.links.add_sitemaps(record, result.zone, result.sitemaps, batch)
        if result.lease.ticket:  # It has no place in the stored queue.
            if result.outcome.sent:
                self._store.history.record(self._crawl.run, result)
        elif result.outcome == Outcome.REFUSED:
            self._store.revisits.postpone(record.id)
            self._store.urls.park(record.id, "" if record.purpose in _OF_STORED_PAGES else result.detail)
        elif self._will_retry(result):
            self._put_back(result, batch)
        elif record.purpose == FetchPurpose.CONTROL:
            self._store.history.record(self._crawl.run, result._replace(outcome=Outcome.CONTROL))
            self._store.urls.close(record.id)
        elif record.purpose == FetchPurpose.REVISIT or (record.purpose, record.tier) == (
            FetchPurpose.RENDER,
            Tier.REVISIT,
        ):
            self.pages.revisit(result, batch)
        elif result.page:
            self._drop_stand_in(result)
            self.pages.first_visit(result, result.page, batch)
        else:
            self._drop_stand_in(result)
            self._settle_other(result, batch)

    def _drop_stand_in(self, result: FetchResult) -> None:
        """A provisional page was not the URL's own if that now answers otherwise. Its verdict goes with it."""
        record = result.lease.record
        if record.purpose != FetchPurpose.VISIT or not result.lease.asked_before or not result.answer:
            return
        old = None if result.may_pass else self._store.pages.get(record.id)
        if old and old.label is None and page_answer(old.document) != result.answer:
            self._store.pages.remove(record.id)
            self._crawl.learner.memory.pages.pop(record.id, None)

    def _put_back(self, result: FetchResult, batch: Batch) -> None:
        lease, sent = result.lease, result.outcome.sent
        if sent:
            self._store.history.record(self._crawl.run, result)
        priority = lease.record.tier + lease.score * (0.5 if sent else 1)
        self._store.urls.requeue(lease.record.id, priority, lease.attempts + sent)
        batch.offers.append((lease.record.host, priority))

    def _settle_other(self, result: FetchResult, batch: Batch) -> None:
        record, seq = result.lease.record, self._store.history.record(self._crawl.run, result)
        self._store.urls.close(record.id)
        if record.purpose == FetchPurpose.RENDER:  # The plain page stands.
            return
        if result.outcome in (Outcome.HTTP_ERROR, Outcome.SOFT_404) or _goes_elsewhere(result):
            batch.offers += self.traps.put_back_session(record)
        page_for_a_sitemap = record.purpose == FetchPurpose.SITEMAP and result.kind == "html" and not result.links
        if result.outcome != Outcome.REDIRECT:
            links = [link for link in result.links if link.link.place != INDEX_PLACE]
            batch.found_links.append(links_of_list(record, links, seq, result.zone, result.search))
        if result.may_pass or page_for_a_sitemap:
            if record.relation not in (Relation.GUESS, Relation.SEARCH):  # These are tried only once.
                self._store.urls.defer(record, result.lease.score / 2)
        elif result.outcome == Outcome.REDIRECT:
            self.links.follow_redirect(result, batch)
            batch.yields += self.traps.of_redirect(record, result.links[0].link.url)
        elif result.outcome == Outcome.SITEMAP:
            self._store.revisits.hint(result.modified_hints)
            self._store.backlog.add(record.id, result.zone, len(result.links), result.later_links)
            indexed = [link.link.url for link in result.links if link.link.place == INDEX_PLACE]
            self.links.add_sitemaps(record, result.zone, indexed, batch)
        elif result.outcome == Outcome.SOFT_404:
            batch.yields += self.traps.of_nothing(record)


def _goes_elsewhere(result: FetchResult) -> bool:
    """A redirect that does more than change the query or the scheme."""
    if result.outcome != Outcome.REDIRECT:
        return False
    paths = {path_of(url).partition("?")[0].rstrip("/") for url in (result.lease.record.url, result.links[0].link.url)}
    return len(paths) > 1
