"""Refit, and re-score the queue. Counts of pages decide when, so that the same input gives the same crawl."""

import math
from collections.abc import Callable, Iterator, Sequence

from focuscrawl.collection.prospects import estimate
from focuscrawl.core.records import FetchPurpose
from focuscrawl.focus.learner import Learner, PageLinks
from focuscrawl.focus.memory import ON_TOPIC
from focuscrawl.store import Store
from focuscrawl.store.queue.urls import QueueEntry

_SWEEP, _HEADS = 4000, 3000  # URLs that are re-scored after a refit: in the order of their ids, and of the best hosts.
_STEP, _STEP_WITH_EMBEDDINGS = 500, 30
_FEW_OPEN = 8  # With more requests open, a refit is taken a step at a time between them, and comes less often.
_LESS_OFTEN = 5
_PAGES_AN_ESTIMATE = 1000
_LEAST_MOVE = 0.02  # Of a score. A smaller change is not worth a write.


def growth_between_refits(share: float) -> float:
    """FOCUS_LEARNING_SHARE=0.2 refits whenever the crawl has grown by a twelfth, and twice that twice as often."""
    return 1 / (60 * share) if share else math.inf


class RefitScheduler:
    def __init__(
        self, store: Store, learner: Learner, share: float, queue: Callable[[list[PageLinks]], object]
    ) -> None:
        """`queue` takes the searches that a refit suggests."""
        self._store, self._learner, self._queue, self._growth = store, learner, queue, growth_between_refits(share)
        self._steps: Iterator[None] | None = None
        self._step = _STEP_WITH_EMBEDDINGS if learner.context.embedder else _STEP
        self._cursor = -1
        self._open = self._most_open = 0
        self._estimate_at = learner.memory.seen + _PAGES_AN_ESTIMATE // 5
        self._stored_scores: dict[int, float] = {}

    def note_open(self, requests: int) -> None:
        """Count them before their results are taken, which may be many at once."""
        self._open, self._most_open = requests, max(self._most_open, requests)

    def advance(self) -> None:
        busy = self._most_open > _FEW_OPEN
        waits = busy and self._learner.unlearned < min(self._most_open, self._learner.memory.seen / 2)
        if self._steps is None and not waits and self._learner.is_due(self._growth * (_LESS_OFTEN if busy else 1)):
            self._steps, self._most_open = self._round(), self._open
        while self._steps:
            if next(self._steps, True):
                self._steps = None
            if self._open > _FEW_OPEN:
                break

    def begin(self, whole_queue: bool) -> None:
        """Learn from the recalled pages. Scores of another strategy cannot be left in the queue."""
        self._learner.learn_now()
        self._store_verdicts()
        self._steps = self._rescoring()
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
        self._queue(self._learner.further_searches())
        yield from self._rescoring()
        if self._learner.memory.seen >= self._estimate_at:  # So that `status` has a figure during a long run.
            self._estimate_at = self._learner.memory.seen + _PAGES_AN_ESTIMATE
            estimate(self._learner, self._store)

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
        # A refresh has put its revisits in order of need.
        entries = [entry for entry in entries if entry.record.purpose != FetchPurpose.REVISIT]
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
            if round(s, 2) != round(self._stored_scores.get(i, -1), 2) or abs(s - ON_TOPIC) < _LEAST_MOVE
        ]
        self._store.db.transact(lambda: self._store.verdicts.judge(moved))
        if self._store.verdicts.listings_are_wanted():
            self._store.pages.admit_listings()
        self._stored_scores = scores


def _differs(old: float, new: float) -> bool:
    return abs(new - old) > _LEAST_MOVE * max(old, new)
