"""Fit focuscrawl/focus/calibration.json on the tuning tasks.

    python -m benchmarks.calibrate [--semantic] [--rounds N]

Each round replays the tuning crawls with the current weights, fits new ones to the stored webs' labels, and
moves halfway toward them.
"""

import argparse
import json
import random
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from benchmarks.replay import Figures, Replay, Setup, each_run, summary
from benchmarks.webs import ROOT, Task, load_tasks
from focuscrawl.core.records import Floats, UrlRecord
from focuscrawl.focus.calibration import Calibration, Features, Weights, calibration, probability
from focuscrawl.focus.strategies.learned import Learned
from focuscrawl.web.urls import url_id

PATH = ROOT / "focuscrawl" / "focus" / "calibration.json"
HUB_CREDIT = 0.15
# Every other feature speaks for the topic, and a negative weight would be an accident of the tuning tasks.
FREE_SIGN = ("sources_missed", "sources_fanout", "menu", "inlinks", "depth", "lost")


class Sample(NamedTuple):
    stage: str
    features: Features
    targets: Floats
    weight: float


def judge_samples(replay: Replay, weight: float) -> list[Sample]:
    pages = list(replay.learner.memory.pages.values())
    kept = np.array([page.label is None for page in pages])
    wanted = replay.web.wanted(replay.task)
    targets = np.array([page.record is not None and page.record.url in wanted for page in pages], float)[kept]
    return [
        Sample(stage, {name: values[kept] for name, values in features.items()}, targets, weight)
        for stage, features in replay.learner.judge.features.items()
        if targets.any()
    ]


def link_sample(replay: Replay, chance: random.Random) -> Sample:
    """Links from the head of the queue and from all over it. One that uncovers wanted pages earns partial credit."""
    ranker, records = replay.learner.ranker, list(replay.queue.values())
    assert isinstance(ranker, Learned)
    head = [records[index] for index in np.argsort(-ranker.score(records))[:40]]
    records = head + chance.sample(records, min(30, len(records)))
    hidden = {url for url in replay.wanted if url_id(url) not in replay.queue and url_id(url) not in replay.fetched}

    def worth(record: UrlRecord) -> float:
        document = replay.web.documents.get(record.url)
        uncovered = sum(link.url in hidden for link in document.links) if document else 0
        return 1.0 if record.url in replay.wanted else min(1.0, HUB_CREDIT * uncovered)

    return Sample("link", ranker.describer.describe(records), np.array([worth(record) for record in records]), 1.0)


def collect(setup: Setup, task: Task, start: str) -> tuple[Figures, list[Sample]]:
    chance = random.Random(task["topic"] + start)
    links: list[Sample] = []
    pages: list[Sample] = []

    def take(replay: Replay) -> None:
        if replay.queue and chance.random() < 0.6:
            links.append(link_sample(replay, chance))
        if chance.random() < 0.15:
            pages.extend(judge_samples(replay, 0.05))

    replay = Replay(task, start, setup)
    figures = replay.run(take)
    pages += judge_samples(replay, 1.0)
    samples = [*pages, *(sample._replace(weight=1 / len(links)) for sample in links)]
    # Its two tasks have to speak for every site of webkb's sort.
    return figures, [s._replace(weight=s.weight * (4 if task["web"] == "webkb" else 1)) for s in samples]


def fit(samples: Sequence[Sample]) -> Weights:
    """Logistic regression with bounds on the signs, which scikit-learn does not offer."""
    names = list(samples[0].features)
    rows = np.vstack([np.column_stack([sample.features[name] for name in names]) for sample in samples])
    targets = np.concatenate([sample.targets for sample in samples])
    weights = np.concatenate([np.full(len(s.targets), s.weight / len(s.targets)) for s in samples])
    weights /= weights.sum()
    levels = np.zeros(len(rows))
    if samples[0].stage == "link":
        # Only the order within one queue matters, so each sample is held against its own mean.
        owner = np.repeat(np.arange(len(samples)), [len(sample.targets) for sample in samples])
        sizes = np.bincount(owner)
        rates = (np.bincount(owner, targets) + 0.1) / (sizes + 0.2)
        levels, whole = np.log(rates / (1 - rates))[owner], rows
        rows = rows - np.column_stack([np.bincount(owner, column) / sizes for column in rows.T])[owner]
        weights = weights / np.sqrt(rates[owner] + 0.01)
        weights /= weights.sum()
    centre, spread = rows.mean(axis=0), rows.std(axis=0) + 1e-2
    rows = np.column_stack([(rows - centre) / spread, np.ones(len(rows))])
    penalty = np.append(np.full(len(names), 2e-3), 0)

    def loss(coefficients: Floats) -> tuple[float, Floats]:
        log_odds = rows @ coefficients + levels
        value = weights @ (np.logaddexp(0, log_odds) - targets * log_odds) + penalty @ coefficients**2 / 2
        return value, rows.T @ (weights * (probability(log_odds) - targets)) + penalty * coefficients

    bounds = [(None if name.startswith(FREE_SIGN) else 0, None) for name in names] + [(None, None)]
    best = minimize(loss, np.zeros(len(names) + 1), jac=True, bounds=bounds, method="L-BFGS-B").x
    slopes = best[:-1] / spread
    if samples[0].stage == "link":
        best[-1] += np.average(levels - (whole - centre) @ slopes, weights=weights)
    return {
        name: round(float(w), 3) for name, w in [("bias", best[-1] - slopes @ centre), *zip(names, slopes, strict=True)]
    }


def halfway(current: Weights, fitted: Weights) -> Weights:
    """A fit sees only the crawls that the current weights made, and taken whole it overshoots.

    The weights for exploring stay as they are: what they buy comes many requests later, where this fit cannot see it.
    """
    return {
        name: weight if name.startswith("lost_") else round((weight + fitted[name]) / 2, 3)
        for name, weight in current.items()
    }


def gather(setup: Setup) -> dict[str, list[Sample]]:
    runs = each_run(partial(collect, setup), load_tasks("tuning"))
    print(summary([figures for figures, _ in runs]), flush=True)
    by_stage = defaultdict(list)
    for _, samples in runs:
        for sample in samples:
            by_stage[sample.stage].append(sample)
    return by_stage


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--semantic", action="store_true")
    parser.add_argument("--rounds", type=int, default=1)
    args = parser.parse_args()
    weights: Calibration = calibration(args.semantic)
    for _ in range(args.rounds):
        samples = gather(Setup("learned", args.semantic, weights))
        weights = {stage: halfway(current, fit(samples[stage])) for stage, current in weights.items()}
        tables = json.loads(PATH.read_text()) | {"semantic" if args.semantic else "default": weights}
        PATH.write_text(json.dumps(tables, indent=1) + "\n")


if __name__ == "__main__":
    main()
