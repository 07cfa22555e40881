"""Keep a run in step with the store: renew its leases, and pick up labels and what other workers have learned."""

import time

from focuscrawl.crawl.start import OpenedCrawl
from focuscrawl.crawl.tally import RunTally
from focuscrawl.learning.restoring import remember
from focuscrawl.store.queue.frontier import LEASE_SECONDS, Frontier

_SHARED_SAMPLE = 40  # Other workers' pages that are learned from at each turn.
_LATEST_LABELS = 400
_LATE_COMMITS = 20  # A worker's pages may become visible after pages with later numbers.
_EARLY_PAGES, _EARLY_INTERVAL, _INTERVAL = 1000, 0.1, 1.0


class Upkeep:
    def __init__(self, crawl: OpenedCrawl, frontier: Frontier, tally: RunTally) -> None:
        self._crawl, self._frontier, self._tally = crawl, frontier, tally
        self._synced_seq = tally.first_seq
        self._reconnections = 0
        self._labelled: set[int] = set()
        self._due_at = self._reclaim_after = 0.0

    def run_if_due(self) -> None:
        store, learner, now = self._crawl.store, self._crawl.learner, time.monotonic()
        if store.db.reconnections != self._reconnections:
            # Other workers need time to renew their leases too, and our last commit may or may not have landed.
            self._reconnections, self._reclaim_after = store.db.reconnections, now + LEASE_SECONDS
            self._frontier.reclaim_own(list(self._tally.in_hand.values()))
            self._tally.advanced_at = now
        if now < self._due_at:
            return
        store.history.touch_run(self._crawl.run)
        labels = store.verdicts.labels()
        remember(learner, store, list(labels)[-_LATEST_LABELS:])
        learner.apply_labels(labels)
        for cleared in self._labelled - labels.keys():
            if page := learner.memory.pages.get(cleared):
                page.label, page.example, page.score = None, False, store.verdicts.own_score(cleared)
        self._labelled = set(labels)
        if store.db.shared:
            self._follow_other_workers(now)
        self._due_at = now + (_EARLY_INTERVAL if store.db.shared and learner.memory.seen < _EARLY_PAGES else _INTERVAL)

    def _follow_other_workers(self, now: float) -> None:
        store = self._crawl.store
        self._frontier.renew()
        if now > self._reclaim_after:
            self._frontier.reclaim_expired()
        last = store.history.last_seq()
        remember(self._crawl.learner, store, store.pages.ids_after(self._synced_seq - _LATE_COMMITS), _SHARED_SAMPLE)
        self._crawl.gate.cut_patterns = set(store.history.cut_patterns())
        if last > self._synced_seq:  # The crawl is moving, even if others get every lease.
            self._synced_seq, self._tally.advanced_at = last, now
