"""Fit the weights for ordinary sites in focuscrawl/focus/calibration.json, and test them on sites left out.

    python -m benchmarks.calibrate               # fit on the tuning tasks, and write the file
    python -m benchmarks.calibrate --leave-out   # score each site's tasks with weights fitted on the other sites

The tuning crawls are replayed with the current weights. Each link is sampled when it is found, and each page at the
end. Few features are used, and all have a fixed sign, because a freer model learns its sites.
"""

import argparse
import json
import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from benchmarks.replay import Figures, Replay, Setup, each_run, measure, summary
from benchmarks.webs import ROOT, Task, load_tasks
from focuscrawl.core.records import Floats, UrlRecord
from focuscrawl.focus.calibration import Calibration, Weights, calibration, probability
from focuscrawl.focus.judging.judge import FINAL
from focuscrawl.focus.strategies.learned import Learned

PATH = ROOT / "focuscrawl" / "focus" / "calibration.json"
_OF_ANY_LINK = [
    "anchor_words",
    "context_words",
    "anchor_profile",
    "context_profile",
    "anchor_nearest",
    "neighbours_best",
]
_OF_SECTIONS = ["section_named", "section_partly", "section_missed", "section_examples", "section_best"]
FEATURES = {
    "entry": [*_OF_ANY_LINK, "context_mentions", "context_meaning", "context_nearest", *_OF_SECTIONS],
    "site_link": [*_OF_ANY_LINK, "url_words", "url_profile", "sources_support"],
    FINAL: ["text", "support", "meaning", *_OF_SECTIONS],
}
AGAINST = ("section_missed",)
# A link's weights are drawn toward this many log-odds for each standard deviation of a feature.
USUAL_WEIGHT, LINK_PENALTY, JUDGE_PENALTY = 0.2, 5e-2, 2e-3
LEAST_WEIGHT = {"section_named": 6.0, "text": 0.5}  # These carry the verdicts that the tuning tasks seldom test.
LINKS_A_PAGE = 40


class Sample(NamedTuple):
    """One stage's examples from one crawl."""

    site: str
    stage: str
    rows: Floats
    targets: Floats


def collect(task: Task, start: str) -> list[Sample]:
    chance, replay = random.Random(task["topic"] + start), Replay(task, start, Setup())
    wanted, ranker = replay.web.wanted(task), replay.learner.ranker
    assert isinstance(ranker, Learned)
    rows, targets = defaultdict[str, list[Floats]](list), defaultdict[str, list[bool]](list)

    def take(found: Sequence[UrlRecord]) -> None:
        for stage in ("entry", "site_link"):
            records = [r for r in found if ranker.kind_of(r) == stage and ranker.listings.chance_of_listing(r) < 0.5]
            if records := chance.sample(records, min(LINKS_A_PAGE, len(records))):
                features = ranker.describer.describe(records)
                rows[stage].append(np.column_stack([features[name] for name in FEATURES[stage]]))
                targets[stage] += [record.url in wanted for record in records]

    replay.run(take)
    pages = replay.learner.memory.teaching()
    unlabelled = [page.label is None for page in pages]
    if any(unlabelled):
        rows[FINAL].append(
            np.column_stack([replay.learner.judge.features[name] for name in FEATURES[FINAL]])[unlabelled]
        )
        targets[FINAL] = [page.record.url in wanted for page in pages if page.record and page.label is None]
    return [Sample(task["web"], stage, np.vstack(rows[stage]), np.array(targets[stage], float)) for stage in rows]


def fit(samples: Sequence[Sample]) -> Weights:
    """Links need true chances, so they are fitted by likelihood. The judge is fitted for each crawl's F1."""
    stage = samples[0].stage
    names, targets = FEATURES[stage], np.concatenate([sample.targets for sample in samples])
    signs = np.array([-1 if name in AGAINST else 1 for name in names])
    rows = np.vstack([sample.rows for sample in samples]) * signs
    crawl = np.repeat(np.arange(len(samples)), [len(sample.targets) for sample in samples])
    shares = 1 / np.bincount(crawl)[crawl] / len(samples)
    spread = np.append(np.sqrt(shares @ (rows - shares @ rows) ** 2) + 1e-2, 0)
    rows = np.column_stack([rows, np.ones(len(rows))])

    def likelihood(weights: Floats) -> tuple[float, Floats]:
        log_odds, excess = rows @ weights, (spread * weights - USUAL_WEIGHT) * (spread > 0)
        value = shares @ (np.logaddexp(0, log_odds) - targets * log_odds) + LINK_PENALTY * excess @ excess
        return value, rows.T @ (shares * (probability(log_odds) - targets)) + 2 * LINK_PENALTY * spread * excess

    def soft_f1(weights: Floats) -> tuple[float, Floats]:
        chances, size = probability(1.5 * rows @ weights), spread * weights
        hits, total = np.bincount(crawl, chances * targets), np.bincount(crawl, chances + targets) + 0.5
        slopes = (2 * targets / total[crawl] - (2 * hits / total**2)[crawl]) * 1.5 * chances * (1 - chances)
        value = JUDGE_PENALTY * size @ size - np.mean(2 * hits / total)
        return value, 2 * JUDGE_PENALTY * spread * size - rows.T @ slopes / len(samples)

    loss: Callable[[Floats], tuple[float, Floats]] = soft_f1 if stage == FINAL else likelihood
    bounds = [*((LEAST_WEIGHT.get(name, 0.0), None) for name in names), (None, None)]
    *slopes, bias = minimize(loss, np.zeros(len(names) + 1), jac=True, bounds=bounds, method="L-BFGS-B").x
    return {name: round(float(w), 2) for name, w in [("bias", bias), *zip(names, signs * slopes, strict=True)]}


def fitted(samples: Sequence[Sample]) -> Calibration:
    return {stage: fit([sample for sample in samples if sample.stage == stage]) for stage in FEATURES}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--leave-out", action="store_true")
    leave_out = parser.parse_args().leave_out
    runs = each_run(collect, load_tasks("site-tuning"))
    samples = [sample for run in runs for sample in run]
    if leave_out:
        figures: list[Figures] = []
        for site in sorted({task["web"] for task in load_tasks("site-tuning")}):
            weights = calibration(False) | fitted([sample for sample in samples if sample.site != site])
            figures += measure(
                [t for t in load_tasks("sites") if t["web"].removesuffix("-bare") == site], Setup(weights=weights)
            )
        print(summary(figures))
    else:
        tables = {name: table | fitted(samples) for name, table in json.loads(PATH.read_text()).items()}
        PATH.write_text(json.dumps(tables, indent=1) + "\n")


if __name__ == "__main__":
    main()
