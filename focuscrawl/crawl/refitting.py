"""Refit, and re-score the queue, in small steps and within a fixed share of the run's time."""

import time
from collections.abc import Iterator, Sequence

from focuscrawl.focus.learner import Learner
from focuscrawl.store import Store
from focuscrawl.store.queue.urls import QueueEntry

_HEAD_START = 5.0  # Seconds. The first refits teach the most, and a short crawl has earned no time yet.
_FIRST_RESCORING = 0.25
_LONGEST_STOP = 0.25
# After fewer requests, or with fewer URLs to choose from, a run could not use what the ranker loads.
_WARM_UP_AFTER, _WARM_UP_QUEUE = 7, 50
_SWEEP = 4000
_HEADS = 3000
_STEP, _STEP_WITH_EMBEDDINGS = 300, 30


class RefitScheduler:
    def __init__(self, store: Store, learner: Learner, share: float) -> None:
        self._store, self._learner, self._share = store, learner, share
        self._steps: Iterator[None] | None = None
        self._started, self._spent = time.monotonic(), 0.0
        self._step = _STEP_WITH_EMBEDDINGS if learner.context.embedder else _STEP
        self._cursor = -1
        self._busy = 0.0
        self._warm = False
        self._stored_scores: dict[int, float] = {}

    def advance(self, sent: int, in_flight: int) -> None:
        """Learn if it is due and affordable. With many requests open, refit less often and a step at a time."""
        if (
            not self._warm
            and sent >= _WARM_UP_AFTER
            and len(self._store.urls.queued_ids(_WARM_UP_QUEUE)) == _WARM_UP_QUEUE
        ):
            self._warm = True
            self._learner.ranker.warm_up()
        at_most = 0.0 if in_flight > 8 else _LONGEST_STOP
        self._busy = max(in_flight, 0.95 * self._busy)
        began = time.monotonic()
        allowance = (_HEAD_START + self._share * (began - self._started)) * (0.25 if self._busy > 8 else 1)
        while self._spent + time.monotonic() - began < allowance:
            if self._steps is None:
                if not self._learner.due or self._learner.unlearned < self._pages_between:
                    break
                self._steps = self._round()
            if next(self._steps, True):
                self._steps = None
            if time.monotonic() - began > at_most:
                break
        self._spent += time.monotonic() - began

    @property
    def _pages_between(self) -> float:
        """Choices that are made many at a time cannot use a lesson after every few pages."""
        return min(self._busy, self._learner.memory.seen / 8) * 4 if self._busy > 8 else 0

    def begin(self, whole_queue: bool) -> None:
        """Learn from the recalled pages. Scores of another strategy cannot be left in the queue."""
        self._learner.ranker.cool_down()
        self._learner.learn_now()
        self._store_verdicts()
        # A long queue is finished between requests, so that a resume starts at once.
        self._steps, deadline = self._rescoring(), time.monotonic() + _FIRST_RESCORING
        while self._steps and time.monotonic() < deadline:
            self._steps = None if next(self._steps, True) else self._steps
        self._cursor = -1 if whole_queue else self._cursor
        while whole_queue:
            self._rescore(self._sweep(), force=True)
            whole_queue = self._cursor != -1

    def settle(self) -> None:
        """Bring the verdicts up to date for the end of a run."""
        if self._learner.unlearned or self._steps:
            self._steps = None
            self._learner.learn_now()
            self._store_verdicts()

    def _round(self) -> Iterator[None]:
        yield from self._learner.learn()
        self._store_verdicts()
        yield from self._rescoring()

    def _rescoring(self) -> Iterator[None]:
        if not self._learner.ranker.learns:
            return
        from_the_top = self._cursor == -1
        for _ in range(_SWEEP // self._step):
            yield
            self._rescore(self._sweep())
            if self._cursor == -1:
                if from_the_top:
                    return
                break
        # The sweep could not cover the queue, so what is about to be fetched gets a turn of its own.
        hosts = self._store.urls.best_hosts(_HEADS // 6)
        heads: list[QueueEntry] = []
        for host in hosts:
            heads += self._store.urls.best_of(host, _HEADS // len(hosts))
            while heads and (len(heads) >= self._step or host == hosts[-1]):
                self._rescore(heads[: self._step])
                del heads[: self._step]
                yield

    def _sweep(self) -> list[QueueEntry]:
        entries = self._store.urls.queued_after(self._cursor, self._step)
        self._cursor = entries[-1].record.id if len(entries) == self._step else -1
        return entries

    def _rescore(self, entries: Sequence[QueueEntry], force: bool = False) -> None:
        priorities = self._learner.priorities([entry.record for entry in entries])
        moved = [
            (record, new)
            for (record, old, _), new in zip(entries, priorities, strict=True)
            if force or _differs(old - record.tier, new - record.tier)
        ]
        self._store.db.transact(lambda: self._store.urls.reprioritise(moved))
        self._store.db.transact(
            lambda: self._store.urls.raise_host_priority((record.host, new) for record, new in moved)
        )

    def _store_verdicts(self) -> None:
        scores = {page.id: page.score for page in self._learner.memory.fetched()}
        moved = [
            (i, s)
            for i, s in scores.items()
            if round(s, 2) != round(self._stored_scores.get(i, -1), 2) or abs(s - 0.5) < 0.01
        ]
        self._store.db.transact(lambda: self._store.pages.judge(moved))
        if self._store.pages.listings_are_wanted():
            self._store.pages.admit_listings()
        self._stored_scores = scores


def _differs(old: float, new: float) -> bool:
    return abs(new - old) > 0.03 * max(old, new)
