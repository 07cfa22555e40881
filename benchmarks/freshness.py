"""Replay the change history in ../shared/cases/changes through the product's revisit policies.

python -m benchmarks.freshness

The documents first seen before 2022 start fresh on 2022-01-01. Each day to the end of 2025 the policy makes its
visits, and then the share of current copies and their mean age are taken.
"""

import csv
import lzma
from collections import defaultdict, deque
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime

import numpy as np

from benchmarks.webs import SHARED
from focuscrawl.config.arguments import POLICIES
from focuscrawl.focus.freshness import revisit
from focuscrawl.store.revisits import KEPT_CHECKS

START, END = (datetime(year, 1, 1, tzinfo=UTC).timestamp() for year in (2022, 2026))
BUDGETS = (7, 20, 60)


def change_days() -> list[np.ndarray]:
    """For each document, when it changed, in days from the start; infinity ends each list."""
    first_seen: dict[str, float] = {}
    changes = defaultdict(list)
    with lzma.open(SHARED / "cases/changes/changes.tsv.xz", "rt") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            at, document = float(row["unix_time"]), row["document"]
            if row["kind"] == "first":
                first_seen[document] = at
            elif row["kind"] == "change" and at > START:
                changes[document].append((at - START) / revisit.DAY)
    return [np.array([*sorted(changes[name]), np.inf]) for name, at in first_seen.items() if at < START]


def simulate(policy: str, budget: int) -> tuple[float, float]:
    changes = change_days()
    size = len(changes)
    histories: list[deque[tuple[float, bool]]] = [deque(maxlen=KEPT_CHECKS) for _ in changes]
    visited, stale_from = np.zeros(size), np.array([days[0] for days in changes])
    fresh, ages = [], []
    for day in range(1, int((END - START) / revisit.DAY) + 1):
        rates = revisit.change_rates(histories) if policy != "uniform" else np.ones(size)
        standing = revisit.RevisitState(rates, day - visited, np.ones(size), np.zeros(size))
        for page in np.argsort(-revisit.urgency(policy, standing, budget), kind="stable")[:budget]:
            histories[page].append((day - visited[page], stale_from[page] <= day))
            visited[page], stale_from[page] = day, changes[page][np.searchsorted(changes[page], day, "right")]
        fresh.append(np.mean(stale_from > day))
        ages.append(np.mean((day - stale_from).clip(0)))
    return float(np.mean(fresh)), float(np.mean(ages))


def main() -> None:
    print(f"{len(change_days())} documents")
    runs = [(policy, budget) for budget in BUDGETS for policy in POLICIES]
    with ProcessPoolExecutor() as pool:
        for (policy, budget), (fresh, age) in zip(runs, pool.map(simulate, *zip(*runs, strict=True)), strict=True):
            print(f"{budget:3} visits a day, {policy:13} freshness {fresh:.4f}  age {age:.2f} days")


if __name__ == "__main__":
    main()
