"""How much each kind of evidence weighs before a crawl has learned anything of its own.

The weights name features, never words or sites. benchmarks/calibrate.py fits them.
"""

import json
import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import numpy as np

from focuscrawl.core.records import Floats

# The judge is surer than it is right. Of the factors tried on the tuning tasks, this one fits their labels best.
_CAUTION = 0.5

Features = dict[str, Floats]
Weights = dict[str, float]
Calibration = dict[str, Weights]


@cache
def calibration(semantic: bool) -> Calibration:
    tables: dict[str, Calibration] = json.loads((files("focuscrawl.focus") / "calibration.json").read_text())
    return tables["semantic" if semantic else "default"]


def weigh(features: Features, weights: Mapping[str, float]) -> Floats:
    """Log-odds. A feature with no weight counts for nothing."""
    return np.array([weights.get(name, 0.0) for name in features]) @ np.array(list(features.values())) + weights["bias"]


def probability(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.clip(log_odds, -30, 30)))


def stated_chance(score: float) -> float:
    """The score that users see. It keeps the order of pages, and the threshold of one half."""
    return score if score in (0, 1) else 1 / (1 + math.pow((1 - score) / score, _CAUTION))
