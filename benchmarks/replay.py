"""Replay whole crawls in memory through the product's own focus code, scored as ../shared/harvest.py scores them.

python -m benchmarks.replay [--tasks NAME,NAME] [--strategy NAME] [--semantic] [--web NAME] [--models FOLDER]

A name is that of a task file, such as tasks, sites, kinds, community or held-out. With --models, each web is crawled
with the models in the folder of its name, which `python -m benchmarks.refit --leave-out FOLDER` writes.
"""

import argparse
import gc
import heapq
import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import groupby, pairwise
from multiprocessing import get_context
from pathlib import Path
from statistics import mean
from typing import TypeVar
from unittest.mock import patch

import numpy as np
from cachetools import cached
from threadpoolctl import threadpool_limits

from benchmarks.webs import ARTICLE, Task, Web, live, load_tasks, load_web, parse_web, parts_of
from focuscrawl.core.fitted import FittedModel, fitted
from focuscrawl.core.records import Document, Link, Relation, Tier, UrlRecord
from focuscrawl.crawl.refitting import growth_between_refits
from focuscrawl.focus.context import FocusContext
from focuscrawl.focus.evidence import NEUTRAL_SCORE, Referrer
from focuscrawl.focus.learner import Learner, PageLinks, links_of_list
from focuscrawl.focus.memory import ON_TOPIC
from focuscrawl.focus.memory_crawl import MemoryCrawl
from focuscrawl.focus.model import Model
from focuscrawl.focus.ranking.sources import Sources
from focuscrawl.focus.semantic import Embedder, Encoder
from focuscrawl.focus.strategies import ranker_class
from focuscrawl.focus.text import analysis
from focuscrawl.settings import FOCUS_LEARNING_SHARE, FOCUS_MAX_BARREN, FOCUS_SEMANTIC_MODEL
from focuscrawl.topics.topic import topic_of_words
from focuscrawl.web.locating.urls import normalise

T = TypeVar("T")
STARTS = ("examples", "word")
RUNS_A_PROCESS = 24
CALIBRATION_EDGES = (0.1, 0.3, 0.5, 0.7, 0.9, 1.01)


@dataclass(frozen=True)
class Setup:
    strategy: str = "learned"
    semantic: bool = False
    models: Callable[[str], FittedModel] = fitted
    trained: Model | None = None


@dataclass(frozen=True)
class Figures:
    web: str
    topic: str
    start: str
    found: float
    f1: float
    lists: float
    seconds: float
    curve: tuple[float, ...]  # `found` after each fiftieth of the budget.
    left: tuple[float, int]  # The on-topic pages among the waiting links, as estimated and in truth.
    page_scores: list[tuple[float, bool]]  # Each with whether it is on topic.
    link_chances: list[tuple[float, bool]]


@cache
def encoder() -> Encoder:
    return Encoder(FOCUS_SEMANTIC_MODEL)


def models_in(folder: Path) -> Callable[[str], FittedModel]:
    return cache(lambda name: FittedModel(**json.loads((folder / f"{name}.json").read_text())["model"]))


class Replay:
    """One crawl, one page at a time, with a heap for a frontier."""

    def __init__(self, task: Task, setup: Setup, web: Web) -> None:
        self.task, self.web, topic = task, web, topic_of_words(task["topic"])
        embedder = Embedder(encoder(), topic.phrases) if setup.semantic else None
        context = FocusContext(topic, setup.trained, embedder, fitted=setup.models)
        ranker = ranker_class(setup.strategy)(context)
        self.learner = Learner(context, ranker, FOCUS_MAX_BARREN, Sources(context, guesses=True, searches=True))
        examples = [normalise(live(url)) or "" for url in task["examples"]]
        self.given = {web.home, *examples}
        self.wanted = web.wanted(task) - self.given
        self.budget = 2 * len(self.wanted) + len(self.given)
        self.crawl = MemoryCrawl(self.learner)
        self.queue = self.crawl.waiting
        self.fetched: dict[int, UrlRecord] = {}
        self.scores: dict[int, float] = {}
        self.priority: dict[int, float] = {}
        self._heap: list[tuple[float, int]] = []
        self.hosts: set[str] = set()
        tiers = {web.home: Tier.SEED} | dict.fromkeys(examples, Tier.EXAMPLE)
        self._rescore([self.crawl.add(url, tier) for url, tier in tiers.items()])

    def run(self) -> Figures:
        started = time.process_time()
        while self.queue and len(self.fetched) < self.budget:
            self.fetch(self.pop())
            if self.learner.is_due(growth_between_refits(FOCUS_LEARNING_SHARE)):
                self.relearn()
        self.relearn()
        found = np.cumsum([0, *(record.url in self.wanted for record in self.fetched.values())]) / len(self.wanted)
        curve = tuple(np.interp(np.linspace(0, self.budget, 51), np.arange(len(found)), found))
        met = self.wanted & {record.url for record in self.fetched.values()}
        exported = {self.fetched[i].url for i, score in self.scores.items() if score >= ON_TOPIC} - self.given
        marks_articles = any(ARTICLE in self.web.labels[url] for url in self.wanted)
        lists = sum(ARTICLE not in self.web.labels.get(url, ()) for url in exported if marks_articles)
        waiting = list(self.queue.values())
        chances = self.learner.ranker.chances(waiting) if waiting else None
        links = [] if chances is None else [(c, r.url in self.wanted) for c, r in zip(chances, waiting, strict=True)]
        pages = ((score, self.fetched[i].url) for i, score in self.scores.items())
        return Figures(
            web=self.task["web"],
            topic=self.task["topic"],
            start=STARTS[not self.task["examples"]],
            found=curve[-1],
            f1=2 * len(exported & met) / (len(exported) + len(met) or 1),
            lists=lists / (len(exported) or 1),
            seconds=time.process_time() - started,
            curve=curve,
            left=(sum(chance for chance, _ in links), sum(wanted for _, wanted in links)),
            page_scores=[(score, url in self.wanted) for score, url in pages if url not in self.given],
            link_chances=[link for link in links if link[0] >= CALIBRATION_EDGES[0]],
        )

    def relearn(self) -> None:
        self.learner.learn_now()
        self.scores.update((page.id, page.reward) for page in self.learner.memory.fetched())
        self._push(self.crawl.queue(self.learner.further_searches()))
        if self.learner.ranker.learns:
            self._heap.clear()
            self._rescore(list(self.queue.values()))

    def fetch(self, record: UrlRecord) -> None:
        self.fetched[record.id], reply = record, self.web.fetch(record.url)
        if record.host not in self.hosts:
            self.hosts.add(record.host)
            self._push(self.crawl.queue([self.named_in_robots(record)]))
        if isinstance(reply, Document):
            page, scored = self.crawl.read(record, reply)
            self.scores[record.id] = page.reward
        else:
            self.crawl.take(record)
            scored = self.crawl.queue([self.links_of_list(record, reply or [])])
        self._push(scored)

    def named_in_robots(self, record: UrlRecord) -> PageLinks:
        named = [Link(url, relation=Relation.SITEMAP.value) for url in self.web.named_sitemaps.get(record.host, ())]
        referrer = Referrer(record, NEUTRAL_SCORE, len(self.fetched), len(named))
        return PageLinks(referrer, analysis.analyse_links(named), is_visit=False)

    def links_of_list(self, record: UrlRecord, links: Sequence[Link]) -> PageLinks:
        language = self.learner.memory.language_of(record.host)
        return links_of_list(record, analysis.analyse_links(links, language), len(self.fetched))

    def pop(self) -> UrlRecord:
        while True:
            priority, identity = heapq.heappop(self._heap)
            if identity in self.queue and self.priority[identity] == -priority:
                return self.queue.pop(identity)

    def _rescore(self, records: Sequence[UrlRecord]) -> None:
        self._push(zip(records, self.learner.priorities(records), strict=True))

    def _push(self, scored: Iterable[tuple[UrlRecord, float]]) -> None:
        for record, priority in scored:
            self.priority[record.id] = priority
            heapq.heappush(self._heap, (-priority, record.id))


def each_run(work: Callable[[Task, Web], T], tasks: Sequence[Task]) -> list[T]:
    """Each batch of a web's runs has a new process, so that no result depends on the number of cores."""
    import sklearn.linear_model  # noqa: F401  Once, before the forks.

    by_web = [list(runs) for _, runs in groupby(sorted(tasks, key=lambda task: task["web"]), lambda task: task["web"])]
    batches = [
        runs[n :: len(runs) // RUNS_A_PROCESS + 1] for runs in by_web for n in range(len(runs) // RUNS_A_PROCESS + 1)
    ]
    with threadpool_limits(1), get_context("fork").Pool(maxtasksperchild=1) as pool:
        pool.map(parse_web, sorted({part for task in tasks for part in parts_of(task["web"])}), 1)
        return [run for runs in pool.map(partial(_run_batch, work), batches[::-1], 1) for run in runs]


def _run_batch(work: Callable[[Task, Web], T], tasks: list[Task]) -> list[T]:
    gc.disable()  # Or each collection walks millions of links.
    web, results = load_web(tasks[0]["web"]), []
    # Runs on one web read the same pages, and a replay looks for no duplicates.
    terms_of = cached({}, key=lambda page: (page.url, page.title, page.text))(analysis.terms_of)
    analyse_links = cached({}, key=lambda links, language="": (*links, language))(analysis.analyse_links)
    with patch.multiple(analysis, analyse_links=analyse_links, terms_of=terms_of, fingerprint_of=len):
        for task in tasks:
            gc.freeze()
            results.append(work(task, web))
            gc.collect()
    return results


def _measure(setup: Setup, folder: Path | None, task: Task, web: Web) -> Figures:
    if folder:
        setup = replace(setup, models=models_in(folder / task["web"].removesuffix("-bare").removesuffix("-live")))
    return Replay(task, setup, web).run()


def measure(tasks: Iterable[Task], setup: Setup, folder: Path | None = None) -> list[Figures]:
    runs = [run for task in tasks for run in [task] * bool(task["examples"]) + [task | {"examples": []}]]
    return each_run(partial(_measure, setup, folder), runs)


def summary(runs: Sequence[Figures]) -> str:
    groups = defaultdict(list)
    for run in runs:
        groups[f"{run.web[:13]} {run.start}"].append(run)
    if bare := [run for run in runs if run.web.endswith("-bare")]:
        groups |= {"as published": [run for run in runs if run not in bare], "bare": bare}
    return "\n".join(
        f"{name:22} found {mean(r.found for r in rows):.3f}  F1 {mean(r.f1 for r in rows):.3f}  "
        f"lists {mean(r.lists for r in rows):.3f}  worst {min(r.found for r in rows):.2f}  "
        f"{mean(r.seconds for r in rows):.1f} s a run"
        for name, rows in {**groups, "all": runs}.items()
        if rows
    )


def trust(runs: Sequence[Figures]) -> str:
    """How far the scores and the estimate of what is left can be believed, and whether examples ever harm."""
    # One is added to both sides, so that an estimate of 0.6 is right for an empty queue.
    close = sum(0.5 <= (run.left[0] + 1) / (run.left[1] + 1) <= 2 for run in runs)
    from_word = {(run.web, run.topic): run.found for run in runs if run.start == "word"}
    losses = [from_word[run.web, run.topic] - run.found for run in runs]
    lines = [
        f"the estimate of what is left is within a factor of two in {close} of {len(runs)} runs",
        f"examples lower found by over 0.15 in {sum(x > 0.15 for x in losses)} tasks, at most by {max(losses):.2f}",
    ]
    for name in ("page_scores", "link_chances"):
        scores, truth = np.array([pair for run in runs for pair in getattr(run, name)]).reshape(-1, 2).T
        bins = {low: truth[(low <= scores) & (scores < high)] for low, high in pairwise(CALIBRATION_EDGES)}
        lines.append(
            f"{name}: " + ", ".join(f"from {low}: {v.mean():.2f} of {len(v)}" for low, v in bins.items() if len(v))
        )
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tasks", default="tasks")
    parser.add_argument("--strategy", default="learned")
    parser.add_argument("--semantic", action="store_true")
    parser.add_argument("--web")
    parser.add_argument("--models", type=Path)
    args = parser.parse_args()
    for name in args.tasks.split(","):
        tasks = [task for task in load_tasks(name) if args.web in (None, task["web"])]
        runs = measure(tasks, Setup(args.strategy, args.semantic), args.models)
        for run in runs:
            print(f"{run.web:13.13} {run.start:9} {run.topic:32} found {run.found:.2f}  F1 {run.f1:.2f}")
        print(f"{name}:\n{summary(runs)}\n{trust(runs)}", flush=True)


if __name__ == "__main__":
    main()
