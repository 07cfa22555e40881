"""What do 20 answers to `scrapy label` and a `scrapy train` give: to the export, a fresh crawl and another site?

    python -m benchmarks.labels [--tasks sites] [--web bare]
    python -m benchmarks.labels --carry

Each crawl is the real command. The answers come from the stored webs' labels.
"""

import argparse
import sys
import tempfile
from contextlib import chdir
from functools import cache
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple
from urllib.parse import unquote

from benchmarks.generated import finish, start_crawl
from benchmarks.webs import SHARED, Task, load_tasks
from focuscrawl.api import default_options
from focuscrawl.learning import labelling
from focuscrawl.learning.modelfile import save_model
from focuscrawl.learning.training import Documents, rejudge, train
from focuscrawl.store import Store
from focuscrawl.topics.topic import load_topic

ANSWERS = 20
WORSE = 0.1
ENGLISH_SITES = ("seth", "reilly")
LEAST_POSTS = 10


class Figures(NamedTuple):
    found: float
    f1: float


@cache
def served(name: str) -> Any:
    sys.path.insert(0, str(SHARED))
    from replay import Replay

    return Replay(name)


class Trial:
    """Crawls of one task. They run in the current folder, whose models/ they share."""

    def __init__(self, task: Task) -> None:
        self.topic, self.web = task["topic"], served(task["web"])
        self.examples = [self.web.live(url) for url in task["examples"]]
        self.given = set(map(unquote, (self.web.home, *self.examples)))
        self.on_topic = {url for url, names in self.web.labels.items() if names & set(task["labels"])}

    def crawl(self, state: str) -> Figures:
        budget = 2 * len(self.on_topic - self.given) + len(self.given)
        arguments = {"topic": self.topic, "seeds": self.web.home, "examples": ",".join(self.examples), "state": state}
        finish(start_crawl({"DOWNLOAD_DELAY": 0}, None, Path.cwd(), budget=budget, **arguments))
        return self.figures(state)

    def figures(self, state: str) -> Figures:
        with Store.existing(self.topic, state) as store:
            pages = {unquote(page.url): page.collected for page in store.pages.overview()}
        wanted, exported = self.on_topic - self.given, {url for url in pages if pages[url]} - self.given
        met = wanted & pages.keys()
        return Figures(len(met) / len(wanted), 2 * len(exported & met) / (len(exported) + len(met) or 1))

    def label(self, state: str) -> Figures:
        with Store.existing(self.topic, state) as store:
            for page in labelling.doubtful(store, ANSWERS):
                store.verdicts.label(page.record.id, unquote(page.record.url) in self.on_topic)
        return self.figures(state)

    def train(self, state: str) -> Figures:
        topic, options = load_topic(self.topic), default_options()
        with Store.existing(self.topic, state) as store:
            if store.pages.count_collected():
                model = train(topic, store, Documents(), options, lambda _: None).model
                save_model(self.topic, model)
                rejudge(topic, store, model, Documents(), options)
        return self.figures(state)


def retrain(tasks: list[Task]) -> None:
    rows = []
    for task in tasks:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            trial = Trial(task)
            rows.append((trial.crawl("first"), trial.label("first"), trial.train("first"), trial.crawl("fresh")))
        print(
            f"{task['web']:14} {task['topic']:16}", *(f"{one.found:.2f}/{one.f1:.2f}" for one in rows[-1]), flush=True
        )
    for name, column in zip(("crawl", "labelled", "trained", "fresh crawl"), zip(*rows, strict=True), strict=True):
        print(f"{name}: found {mean(one.found for one in column):.3f}, F1 {mean(one.f1 for one in column):.3f}")
    worse = sum(fresh.found < first.found - WORSE or fresh.f1 < first.f1 - WORSE for first, _, _, fresh in rows)
    print(f"{worse} of {len(rows)} fresh crawls are worse by over {WORSE} in a figure")


def carry() -> None:
    """For each label that the two English sites share: train on one, and crawl the other from the word alone."""
    posts = {site: [name for names in served(site).labels.values() for name in names] for site in ENGLISH_SITES}
    shared = [
        n for n in sorted(set(posts["seth"])) if n[0] != "@" and all(p.count(n) >= LEAST_POSTS for p in posts.values())
    ]
    for name in shared:
        for source, target in (ENGLISH_SITES, ENGLISH_SITES[::-1]):
            first, second = (
                Trial({"web": w, "topic": name, "labels": [name], "examples": []}) for w in (source, target)
            )
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                without = second.crawl("without")
                for step in (first.crawl, first.label, first.train):
                    step("source")
                print(f"{name}, {source} to {target}: without {without}, with {second.crawl('with')}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tasks", default="sites")
    parser.add_argument("--web", default="bare", help="only webs whose name has this")
    parser.add_argument("--carry", action="store_true")
    args = parser.parse_args()
    if args.carry:
        carry()
    else:
        retrain([task for task in load_tasks(args.tasks) if args.web in task["web"]])


if __name__ == "__main__":
    main()
