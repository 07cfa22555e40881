"""Decide when a run ends, and how long it waits when there is nothing to fetch."""

import time

from focuscrawl.crawl.refitting import RefitScheduler
from focuscrawl.crawl.start import OpenedCrawl
from focuscrawl.crawl.tally import RunTally
from focuscrawl.store.queue.frontier import Frontier

MAX_IDLE = 55.0
_SHORTEST_WAIT, _SHORT_WAIT, _LONGEST_WAIT = 0.003, 0.05, 0.5


class StopRule:
    def __init__(
        self, crawl: OpenedCrawl, frontier: Frontier, tally: RunTally, refits: RefitScheduler, can_run_dry: bool
    ) -> None:
        self._crawl, self._frontier, self._tally, self._refits = crawl, frontier, tally, refits
        self._dry_after = crawl.options.focus_stop_when_dry if can_run_dry else 0
        self._count_finds_at, self._count_dry_at = crawl.arguments.items, self._dry_after
        self._resurveyed_at = 0.0

    def limit_reached(self) -> str:
        """Which of the user's limits forbids another request, or ''."""
        if self._tally.sent >= self._crawl.arguments.budget:
            return "budget"
        return "items" if self._has_enough() else "dry" if self._ran_dry() else ""

    def outlook(self, own_requests: bool) -> tuple[float, str]:
        """When nothing more can be leased: how long to wait before asking again, and why the run ends, if it does."""
        tally, store, options = self._tally, self._crawl.store, self._crawl.options
        wait, others_busy = self._frontier.outlook()
        if others_busy:
            tally.advanced_at = time.monotonic()
        if tally.in_hand or others_busy:
            longest = _SHORT_WAIT if others_busy or own_requests else _LONGEST_WAIT
            return min(max(wait or _SHORT_WAIT, _SHORTEST_WAIT), longest), ""
        if own_requests:
            wait = min(wait or _SHORT_WAIT, _SHORT_WAIT)
        patience = max(MAX_IDLE - tally.slowest_failure, options.download_delay + 5)
        if wait is not None and (wait == 0 or time.monotonic() - tally.advanced_at + wait <= patience):
            return min(max(wait, _SHORTEST_WAIT), _LONGEST_WAIT), ""
        if time.monotonic() - self._resurveyed_at > 1:
            store.db.transact(self._frontier.resurvey)
            self._resurveyed_at = time.monotonic()
            return (0.3 if store.db.shared else 0.0), ""
        if wait is not None:
            return 0.0, "waiting"
        return 0.0, "capped" if options.focus_max_per_host and store.urls.queued_roughly() else "exhausted"

    def _has_enough(self) -> bool:
        wanted, tally = self._crawl.arguments.items, self._tally
        if not wanted or tally.sent < self._count_finds_at:
            return False
        if tally.finds() >= wanted:
            self._refits.settle()  # The verdicts that count are those that the feed would get.
        missing = wanted - tally.finds()
        self._count_finds_at = tally.sent + missing // 2
        return missing <= 0

    def _ran_dry(self) -> bool:
        if not self._dry_after or self._tally.sent < self._count_dry_at:
            return False
        self._count_dry_at = self._tally.sent + self._dry_after - self._tally.requests_since_find()
        return self._tally.sent >= self._count_dry_at
