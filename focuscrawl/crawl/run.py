"""One run of a crawl. Scrapy brings results to `exchange`, and takes scores, leases and items away."""

from collections import Counter

from focuscrawl.collection.prospects import estimate, named_hosts, prospects_of
from focuscrawl.config.arguments import Arguments
from focuscrawl.config.options import Options
from focuscrawl.core.notices import say, warn
from focuscrawl.core.records import Lease
from focuscrawl.crawl.intake.long_lists import LongLists
from focuscrawl.crawl.intake.processor import ResultProcessor
from focuscrawl.crawl.leasing import Leaser
from focuscrawl.crawl.messages import Delivery, Exchange, ExchangeReply, RunConfig, RunInterface, Summary
from focuscrawl.crawl.modes.discovering import Discovering
from focuscrawl.crawl.modes.mode import Mode
from focuscrawl.crawl.modes.refreshing import Refreshing
from focuscrawl.crawl.own_requests import OwnRequestQueue
from focuscrawl.crawl.refitting import RefitScheduler
from focuscrawl.crawl.start import OpenedCrawl, open_crawl
from focuscrawl.crawl.stopping import StopRule
from focuscrawl.crawl.tally import RunTally
from focuscrawl.crawl.tdm_files import TdmFiles
from focuscrawl.crawl.translations import TranslationNotices
from focuscrawl.crawl.trouble.cookie_gates import CookieGates
from focuscrawl.crawl.trouble.outage import OutageWatch
from focuscrawl.crawl.upkeep import Upkeep
from focuscrawl.store.queue.frontier import Frontier
from focuscrawl.store.queue.pace import Pace

_MODES: dict[str, type[Mode]] = {"topic": Discovering, "refresh": Refreshing}
_SHORT_WAIT = 0.05
_REQUESTS_A_RELEASE = 2
_NAMED_HOSTS = 3
_BUSY_WAIT = 0.5  # While no request may be added, the next result wakes the run anyway.


class CrawlRun(RunInterface):
    def open(self, arguments: Arguments, options: Options, replay: bool) -> RunConfig:
        mode = _MODES[arguments.mode]
        self._crawl = crawl = open_crawl(arguments, options, say, warn, mode.discovers)
        self._mode = mode(crawl, replay)
        self._frontier = frontier = Frontier(crawl.store.db, crawl.run, self._mode.pace(_usual_pace(crawl)))
        self._processor = ResultProcessor(crawl, self._mode, frontier)
        self._own_requests = OwnRequestQueue(crawl, frontier, self._processor)
        self._cookie_gates = CookieGates(crawl)
        self._tdm_files = TdmFiles(crawl, frontier)
        self._refits = RefitScheduler(crawl.store, crawl.learner, options.focus_learning_share, self._processor.offer)
        frontier.reclaim_expired()
        if mode.discovers:
            self._processor.traps.try_cuts_of(crawl.store.urls.revive_deferred())
        frontier.reopen()
        self._refits.begin(whole_queue=crawl.new_strategy)
        self._mode.prepare_queue()
        crawl.store.db.transact(self._processor.blocks.try_blocked_hosts)
        crawl.store.db.transact(frontier.resurvey)
        self._tally = RunTally(crawl)
        self._upkeep = Upkeep(crawl, frontier, self._tally)
        self._stop_rule = StopRule(crawl, frontier, self._tally, self._refits, mode.discovers)
        self._leaser = Leaser(self._mode, frontier, self._processor, self._own_requests, self._tally)
        self._outage = OutageWatch(crawl, frontier, self._tally)
        self._long_lists = LongLists(crawl, self._processor.links, mode.discovers)
        self._feeding, self._fed_at = True, 0
        self._translations = TranslationNotices(crawl)
        self._searcher = None
        if crawl.searches_the_web:
            from focuscrawl.crawl.searching import WebSearcher

            self._searcher = WebSearcher(crawl, self._processor)
        choices = crawl.choices
        return RunConfig(
            crawl.topic, choices["media"], choices["render"], crawl.credentials, crawl.store.files_location()
        )

    def exchange(self, given: Exchange) -> ExchangeReply:
        self._mode.feed.confirm()
        self._refits.note_open(len(self._tally.in_hand))
        results = [packed.unpacked() for packed in given.results]
        scores = self._processor.process(results, given.with_link_scores) if results else []
        self._translations.announce()
        self._tally.note_results(results)
        self._outage.note(results)
        self._leaser.note(results)
        self._tdm_files.note(results)
        if results:
            self._long_lists.note_results(any(result.later_links for result in results))
        self._own_requests.retry(results, scores)
        for hop in self._cookie_gates.next_hops(results, scores):
            self._own_requests.push(hop)
        self._own_requests.add(given.own_requests)
        deliveries = self._deliveries(given.items_awaited)
        # The items that were awaited may end the run, so they go out before any new request.
        pausing = not given.may_lease or 0 < given.items_awaited <= len(deliveries)
        terms = (
            [] if pausing or self._outage.down else self._tdm_files.lease(self._leaser.slots - len(self._tally.in_hand))
        )
        self._tally.note_leases(terms)
        leases, wait, ending = ([], _BUSY_WAIT, "") if pausing else self._next_leases(given.backlog)
        self._tally.note_leases(leases)
        if ending and (revisits := self._processor.blocks.conclude()):
            self._processor.believe(revisits)
            wait, ending = 0.0, ""
        if ending not in ("", "offline") and self._tdm_files.hold_up_the_end(self._refits.settle):
            wait, ending = _SHORT_WAIT, ""
        progress = self._tally.progress(self._mode.discovers)
        return ExchangeReply(scores, terms + leases, deliveries, 0.0 if deliveries else wait, progress, ending)

    def flush(self) -> list[Delivery]:
        self._mode.feed.confirm()
        self._refits.settle()
        return self._mode.feed.rest()

    def finish(self, ending: str) -> Summary:
        store, tally = self._crawl.store, self._tally
        self._refits.settle()
        self._processor.blocks.conclude()
        self._frontier.reclaim_own()
        self._mode.finish()
        store.history.touch_run(self._crawl.run, ending)
        failure = self._mode.failure(tally, ending) if ending in ("waiting", "exhausted", "budget") else ""
        if ending == "offline":
            failure = f"the network is still away ({self._outage.cause}); nothing is lost, and the same command resumes"
        if self._mode.discovers:
            estimate(self._crawl.learner, store)
        prospects = prospects_of(store)
        return Summary(
            ending,
            store.db.location,
            sent=tally.sent,
            found=tally.finds(),
            collection=store.pages.count_collected(),
            queued=store.urls.queued_roughly() + store.backlog.size(),
            pages_left=prospects.pages_left,
            best_hosts=named_hosts(prospects.hosts[:_NAMED_HOSTS]) if len(prospects.hosts) > 1 else "",
            script_shells=0 if self._processor.pages.rendering.enabled else len(tally.script_shells),
            outcomes=tally.outcomes,
            refusals=store.urls.parked(),
            waiting_hosts=self._frontier.waiting_hosts(),
            languages=[] if store.pages.count_collected() else store.pages.commonest_languages(),
            failure=failure,
            has_pages=store.pages.any(),
        )

    def feeds_written(self) -> Counter[str] | None:
        return self._mode.feed.delivered()

    def close(self, discard: bool) -> None:
        if discard and self._crawl.is_new and not self._crawl.store.pages.any():
            self._crawl.store.db.discard()
        self._crawl.store.close()

    def _deliveries(self, awaited: int) -> list[Delivery]:
        deliveries = []
        self._upkeep.run_if_due()
        if self._feeding or self._tally.sent >= self._fed_at + max(_REQUESTS_A_RELEASE, len(self._tally.in_hand)):
            deliveries = self._mode.feed.settled(self._crawl.learner.memory.seen, self._tdm_files.awaited_hosts)
            self._feeding, self._fed_at = bool(deliveries), self._tally.sent
        releases = self._crawl.store.releases
        if awaited and not deliveries and releases.count_held() >= awaited:
            self._refits.settle()
            return self._mode.feed.unsettled() if releases.count_held() >= awaited else []
        return deliveries

    def _next_leases(self, backlog: int) -> tuple[list[Lease], float, str]:
        """Also how long to wait before asking again, and why the run ends, if it does."""
        tally, outage = self._tally, self._outage
        if outage.has_lasted:
            return [], _BUSY_WAIT, "" if tally.in_hand else "offline"
        if outage.suspected and ((probes := outage.probe()) or outage.down):
            return probes, _SHORT_WAIT, ""
        if limit := self._stop_rule.limit_reached():
            return [], _BUSY_WAIT, "" if tally.in_hand else limit
        if (room := self._leaser.room(backlog)) <= 0:
            return [], _SHORT_WAIT, ""
        self._refits.advance()
        if self._long_lists.is_due or (self._long_lists.pending and not self._crawl.store.urls.queued_ids(1)):
            self._long_lists.advance()
            if self._long_lists.is_due and not tally.in_hand:
                return [], 0.0, ""
        if self._searcher:
            self._searcher.ask_if_poor(tally.sent)
        self._processor.traps.try_a_cut(tally.sent)
        leases = self._leaser.lease(room)
        tally.note_leases(leases)
        if len(leases) == room:
            return leases, _SHORT_WAIT, ""
        wait, ending = self._stop_rule.outlook(bool(self._own_requests))
        # Nothing else is left to do, or free slots are waiting for more hosts.
        if self._long_lists.pending and (ending or self._leaser.slots > 1):
            self._long_lists.advance()
            return leases, _SHORT_WAIT * bool(tally.in_hand), ""
        if ending == "exhausted" and self._searcher and self._searcher.ask():
            return leases, 0.0, ""
        return leases, wait, ending


def _usual_pace(crawl: OpenedCrawl) -> Pace:
    options, focused = crawl.options, crawl.learner.ranker.focused
    return Pace(
        options.download_delay,
        max(1, options.concurrent_requests_per_domain),
        options.focus_max_per_host,
        options.focus_patience if focused else 0.0,
        in_order=options.concurrent_requests == 1,
    )
