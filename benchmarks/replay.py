"""Replay whole crawls in memory through the product's own focus code, scored as ../shared/harvest.py scores them.

python -m benchmarks.replay [--tasks NAME|FILE] [--strategy NAME] [--semantic] [--web NAME]

The names of tasks are open, sites, joined, tuning, site-tuning and held-out.
"""

import argparse
import heapq
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from statistics import mean
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.webs import Task, Web, live, load_tasks, load_web
from focuscrawl.core.records import Tier, UrlRecord
from focuscrawl.focus.calibration import Calibration, calibration
from focuscrawl.focus.learner import ON_TOPIC, Learner
from focuscrawl.focus.memory import PageMemory
from focuscrawl.focus.memory_crawl import MemoryCrawl
from focuscrawl.focus.ranking.ranker import RankerContext
from focuscrawl.focus.semantic import Embedder, Encoder
from focuscrawl.focus.strategies import ranker_class
from focuscrawl.focus.text.features import FeatureExtractor
from focuscrawl.settings import FOCUS_MAX_BARREN, FOCUS_SEMANTIC_MODEL
from focuscrawl.topics.topic import Topic
from focuscrawl.web.locating.urls import normalise

T = TypeVar("T")
STARTS = ("examples", "word")


@dataclass(frozen=True)
class Setup:
    strategy: str = "learned"
    semantic: bool = False
    weights: Calibration | None = None
    refits_links: bool = True


@dataclass(frozen=True)
class Figures:
    web: str
    topic: str
    start: str
    found: float
    f1: float
    seconds: float
    curve: tuple[float, ...]  # `found` after each fiftieth of the budget.


@cache
def encoder() -> Encoder:
    return Encoder(FOCUS_SEMANTIC_MODEL)


class Replay:
    """One crawl, one page at a time, with a heap for a frontier."""

    def __init__(self, task: Task, start: str, setup: Setup, web: Web | None = None) -> None:
        self.task, self.start, self.web = task, start, web or load_web(task["web"])
        if task.get("bare"):
            self.web = self.web.without_sections(task["labels"])
        self.extractor = FeatureExtractor(Topic(task["topic"], {"": tuple(task["topic"].split(", "))}))
        embedder = Embedder(encoder(), self.extractor.topic.phrases) if setup.semantic else None
        context = RankerContext(
            self.extractor, PageMemory(), setup.weights or calibration(setup.semantic), None, embedder
        )
        self.learner = Learner(context, ranker_class(setup.strategy)(context), FOCUS_MAX_BARREN)
        if not setup.refits_links:
            vars(self.learner.ranker)["_refit"] = lambda *_: {}
        examples = [normalise(live(url)) or "" for url in task["examples"]] if start == "examples" else []
        self.given = {self.web.home, *examples}
        self.wanted = self.web.wanted(task) - self.given
        self.budget = 2 * len(self.wanted) + len(self.given)
        self.crawl = MemoryCrawl(self.learner)
        self.queue = self.crawl.waiting
        self.fetched: dict[int, UrlRecord] = {}
        self.scores: dict[int, float] = {}
        self._priority: dict[int, float] = {}
        self._heap: list[tuple[float, int]] = []
        tiers = {self.web.home: Tier.SEED} | dict.fromkeys(examples, Tier.EXAMPLE)
        self._rescore([self.crawl.add(url, tier) for url, tier in tiers.items()])

    def run(self, on_links: Callable[[list[UrlRecord]], None] = lambda _: None) -> Figures:
        started = time.process_time()
        while self.queue and len(self.fetched) < self.budget:
            on_links(self._fetch(self._pop()))
            if self.learner.due:
                self.relearn()
        self.relearn()
        shares = np.cumsum([0, *(record.url in self.wanted for record in self.fetched.values())]) / len(self.wanted)
        curve = tuple(np.interp(np.linspace(0, self.budget, 51), np.arange(len(shares)), shares))
        seconds = time.process_time() - started
        return Figures(
            self.task["web"] + "-bare" * bool(self.task.get("bare")),
            self.task["topic"],
            self.start,
            curve[-1],
            self.f1(),
            seconds,
            curve,
        )

    def f1(self) -> float:
        met = self.wanted & {record.url for record in self.fetched.values()}
        exported = self.exported() - self.given
        return 2 * len(exported & met) / (len(exported) + len(met) or 1)

    def exported(self) -> set[str]:
        return {self.fetched[identity].url for identity, score in self.scores.items() if score >= ON_TOPIC}

    def relearn(self) -> None:
        self.learner.learn_now()
        self.scores.update((page.id, page.score * page.teaches) for page in self.learner.memory.fetched())
        if self.learner.ranker.learns:
            self._heap.clear()
            self._rescore(list(self.queue.values()))

    def _fetch(self, record: UrlRecord) -> list[UrlRecord]:
        """Returns the URLs that the page links to."""
        self.fetched[record.id] = record
        document = self.web.fetch(record.url)
        if document is None:
            self.crawl.take(record)
            self.learner.ranker.observe_failure(record)
            return []
        page, scored = self.crawl.read(record, document)
        self.scores[record.id] = page.score * page.teaches
        self._push(scored)
        return [target for target, _ in scored]

    def _rescore(self, records: Sequence[UrlRecord]) -> None:
        self._push(zip(records, self.learner.priorities(records), strict=True))

    def _push(self, scored: Iterable[tuple[UrlRecord, float]]) -> None:
        for record, priority in scored:
            self._priority[record.id] = priority
            heapq.heappush(self._heap, (-priority, record.id))

    def _pop(self) -> UrlRecord:
        while True:
            priority, identity = heapq.heappop(self._heap)
            if identity in self.queue and self._priority[identity] == -priority:
                return self.queue.pop(identity)


def each_run(work: Callable[[Task, str], T], tasks: Iterable[Task], starts: Sequence[str] = STARTS) -> list[T]:
    runs = [(task, start) for task in tasks for start in starts]
    for name in {task["web"] for task, _ in runs}:
        load_web(name)  # Before the fork, so that the workers share it.
    with threadpool_limits(1), ProcessPoolExecutor() as pool:
        return list(pool.map(work, *zip(*runs, strict=True)))


def _measure(setup: Setup, task: Task, start: str) -> Figures:
    return Replay(task, start, setup).run()


def measure(tasks: Iterable[Task], setup: Setup) -> list[Figures]:
    return each_run(partial(_measure, setup), tasks)


def summary(runs: Sequence[Figures]) -> str:
    groups = defaultdict(list)
    for run in runs:
        groups[f"{run.web} {run.start}"].append(run)
    if bare := [run for run in runs if run.web.endswith("-bare")]:
        groups |= {"as published": [run for run in runs if run not in bare], "bare": bare}
    return "\n".join(
        f"{name:22.22} found {mean(r.found for r in rows):.3f}  F1 {mean(r.f1 for r in rows):.3f}  "
        f"worst {min(r.found for r in rows):.2f}  {mean(r.seconds for r in rows):.1f} s a run"
        for name, rows in {**groups, "all": runs}.items()
        if rows
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tasks", default="open")
    parser.add_argument("--strategy", default="learned")
    parser.add_argument("--semantic", action="store_true")
    parser.add_argument("--web")
    args = parser.parse_args()
    tasks = [task for task in load_tasks(args.tasks) if args.web in (None, task["web"])]
    runs = measure(tasks, Setup(args.strategy, args.semantic))
    for run in runs:
        print(f"{run.web:6} {run.start:9} {run.topic:32} found {run.found:.2f}  F1 {run.f1:.2f}")
    print(summary(runs))


if __name__ == "__main__":
    main()
