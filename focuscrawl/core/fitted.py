"""Run a shipped model: boosted trees over named features, which scikit-learn fitted and `make refit` stored as JSON."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from itertools import accumulate
from operator import length_hint
from typing import Any

import numpy as np

from focuscrawl.core.records import Floats, Ints

Features = Mapping[str, Any]  # A column, or one number for all rows, by name.


class FittedModel:
    """Each tree is complete: node n has the children 2n + 1 and 2n + 2, and every node has its mean log-odds."""

    def __init__(self, features: Sequence[str], bias: float, splits: Any, thresholds: Any, values: Any) -> None:
        self.features, self._bias = list(features), bias
        self._values = np.array(values, np.float32).ravel()
        trees, width = np.shape(values)
        padding = ((0, 0), (0, width - np.shape(splits)[1]))
        self._splits = np.pad(np.array(splits, np.intp), padding).ravel()
        self._thresholds = np.pad(np.array(thresholds, np.float32), padding).ravel()
        self._roots, self._depth = np.arange(trees) * width, width.bit_length() - 1
        self._left_children = (self._roots[:, None] + 2 * np.arange(width) + 1).ravel()

    def chances(self, features: Features) -> Floats:
        """The chance of the positive class for each row."""
        leaves = self._paths(features)[-1]
        return probability(self._values.take(leaves).sum(axis=1, dtype=float) + self._bias)

    def terms(self, features: Features) -> dict[str, float]:
        """What each feature adds to the first row's log-odds. With "bias", they add up to those."""
        path = np.array([nodes[0] for nodes in self._paths(features)])
        sums = np.bincount(
            self._splits[path[:-1]].ravel(), np.diff(self._values[path], axis=0).ravel(), len(self.features)
        )
        bias = self._bias + float(self._values[self._roots].sum())
        return {"bias": bias, **dict(zip(self.features, sums.tolist(), strict=True))}

    def _paths(self, features: Features) -> list[Ints]:
        """For each level, the node that each row reaches in each tree."""
        rows = matrix_of(features, self.features)
        levels = [self._roots[None]]
        if len(rows) == 1:  # Testing every node at once takes fewer of NumPy's calls.
            following = self._left_children + (rows.take(self._splits) > self._thresholds)
            return list(accumulate(range(self._depth), lambda nodes, _: following.take(nodes), initial=levels[0]))
        starts = np.arange(0, rows.size, rows.shape[1])[:, None]
        for _ in range(self._depth):
            nodes = levels[-1]
            right = rows.take(starts + self._splits.take(nodes)) > self._thresholds.take(nodes)
            levels.append(self._left_children.take(nodes) + right)
        return levels


def matrix_of(features: Features, names: Sequence[str]) -> Floats:
    columns = [features[name] for name in names]
    rows = np.empty((len(names), max(1, *map(length_hint, columns))), np.float32)
    for number, column in enumerate(columns):
        rows[number] = column
    return np.ascontiguousarray(rows.T)


def probability(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-np.maximum(np.minimum(log_odds, 30), -30))))


@cache
def fitted(name: str) -> FittedModel:
    return FittedModel(**json.loads((files("focuscrawl.core") / f"{name}.json").read_text())["model"])
