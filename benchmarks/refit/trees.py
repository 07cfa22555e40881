"""Fit boosted trees with scikit-learn, and write them as focuscrawl.core.fitted reads them."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from focuscrawl.core.records import Floats


class Recipe(NamedTuple):
    """More of a feature can only raise the chance if it is in `rising`, and only lower it if it is in `falling`."""

    rising: str
    falling: str
    free: str
    trees: int
    depth: int
    least_leaf: int
    shrinkage: float = 15  # The L2 penalty on a leaf's value.

    @property
    def features(self) -> list[str]:
        return f"{self.rising} {self.falling} {self.free}".split()


class Samples(NamedTuple):
    web: str
    rows: Floats
    targets: Floats  # From 0 to 1.
    weights: Floats


def stacked(samples: Sequence[Samples]) -> list[Floats]:
    """The rows, targets and weights of all."""
    return [np.concatenate(column) for column in list(zip(*samples, strict=True))[1:]]


def as_classes(rows: Floats, targets: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """A target between 0 and 1 is a positive row and a negative one, which share its weight."""
    shares = np.concatenate([weights * targets, weights * (1 - targets)]) / weights.mean()
    return np.vstack([rows, rows])[shares > 0], np.repeat([1, 0], len(rows))[shares > 0], shares[shares > 0]


def fit(recipe: Recipe, samples: Sequence[Samples]) -> dict[str, Any]:
    signs = [sign for sign, names in zip((1, -1, 0), recipe, strict=False) for _ in str(names).split()]
    estimator = HistGradientBoostingClassifier(
        learning_rate=10 / recipe.trees,
        max_iter=recipe.trees,
        max_depth=recipe.depth,
        min_samples_leaf=recipe.least_leaf,
        l2_regularization=recipe.shrinkage,
        max_features=0.3,
        monotonic_cst=signs,
        early_stopping=False,
        random_state=0,
    )
    estimator.fit(*as_classes(*stacked(samples)))
    trees = [_complete(tree.nodes, recipe.depth) for (tree,) in estimator._predictors]
    return {
        "features": recipe.features,
        "bias": round(float(estimator._baseline_prediction[0, 0]), 4),
        **dict(zip(("splits", "thresholds", "values"), map(list, zip(*trees, strict=True)), strict=True)),
    }


def blank(recipe: Recipe) -> dict[str, Any]:
    """A model that knows nothing yet."""
    return {"features": recipe.features, "bias": 0, "splits": [[0]], "thresholds": [[0]], "values": [[0, 0, 0]]}


def save(model: dict[str, Any], path: Path, rows: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps({"written_by": "make refit", "rows": rows, "model": model}, separators=(",", ":"))
    path.write_text(text.replace("],", "],\n") + "\n")


def _complete(nodes: Any, depth: int) -> tuple[list[int], list[float], list[float]]:
    """A leaf above the last level is repeated down to it. An inner node gets the mean of its rows' values."""
    splits, thresholds, values = [0] * (2**depth - 1), [0.0] * (2**depth - 1), [0.0] * (2 ** (depth + 1) - 1)

    def fill(place: int, node: Any) -> float:
        value = float(node["value"])
        if place < len(splits):
            left, right = (node, node) if node["is_leaf"] else (nodes[node["left"]], nodes[node["right"]])
            if not node["is_leaf"]:
                splits[place], thresholds[place] = int(node["feature_idx"]), float(f"{node['num_threshold']:.6g}")
            below = [fill(2 * place + 1, left), fill(2 * place + 2, right)]
            value = float(np.average(below, weights=[left["count"], right["count"]]))
        values[place] = round(value, 4)
        return value

    fill(0, nodes[0])
    return splits, thresholds, values
