"""How often pages change, and which of them are most worth a visit now. Times are in days."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from focuscrawl.core.records import Floats

DAY = 86400.0

_TYPICAL_INTERVAL = 60.0  # Assumed between changes until revisits say otherwise.
_PRIOR_CHANGES = 0.7
_HALF_LIFE = 400.0  # Pages change their habits, so old visits count less.
_FLOOR_ROUNDS = 6  # No page waits longer than this many rounds of visiting every page once.

Checks = Sequence[tuple[float, bool]]  # Oldest first: the time since the visit before, and whether it had changed.


class RevisitState(NamedTuple):
    """One entry for each page."""

    rates: Floats
    elapsed: Floats
    weights: Floats
    suspected: Floats  # 1 where a sitemap says that the page has changed since the last visit.


def change_rates(histories: Sequence[Checks], quiet: Floats | None = None, half_life: float = _HALF_LIFE) -> Floats:
    """Poisson rates, by maximum likelihood under a prior that is drawn from the whole collection.

    A visit shows only whether a page changed at least once. Dividing changes by time would therefore understate fast
    pages; the likelihood of 'changed', 1 - exp(-rate * interval), does not (Cho and Garcia-Molina). `quiet` is
    how long each page had gone unmodified by its Last-Modified header, or NaN.
    """
    size = len(histories)
    counts = np.fromiter(map(len, histories), np.int64, size)
    owner = np.repeat(np.arange(size), counts)
    intervals, changed = np.array([check for checks in histories for check in checks], float).reshape(-1, 2).T
    ends = np.cumsum(intervals)
    weights = 0.5 ** ((np.append(0, ends)[np.cumsum(counts)][owner] - ends) / half_life)
    typical = (weights @ intervals + 3 * _TYPICAL_INTERVAL) / (weights @ changed + 3)
    prior_time = np.full(size, _PRIOR_CHANGES * typical)
    if quiet is not None:
        prior_time = np.where(np.isnan(quiet), prior_time, np.sqrt(prior_time * _PRIOR_CHANGES * quiet.clip(0.5)))
    unchanged_time = np.bincount(owner, weights * intervals * (1 - changed), size) + prior_time
    hit = changed > 0
    owner, intervals, weights = owner[hit], intervals[hit], weights[hit]
    low, high = np.full(size, 1e-6), np.full(size, 1e3)
    for _ in range(24):  # The score function falls as the rate grows, so bisection finds its zero.
        rates = np.sqrt(low * high)
        pull = np.bincount(owner, weights * intervals / np.expm1((rates[owner] * intervals).clip(1e-12, 500)), size)
        too_low = pull + _PRIOR_CHANGES / rates > unchanged_time
        low, high = np.where(too_low, rates, low), np.where(too_low, high, rates)
    return np.asarray(np.sqrt(low * high))


def freshness(standing: RevisitState) -> Floats:
    """The chance that each stored copy is still current."""
    return np.asarray(np.exp(-standing.rates * standing.elapsed) * (1 - 0.9 * standing.suspected))


def age(standing: RevisitState) -> Floats:
    """How long each copy is expected to have been out of date."""
    return np.asarray(standing.elapsed + np.expm1(-standing.rates * standing.elapsed) / standing.rates)


def urgency(policy: str, standing: RevisitState, visits_a_day: float) -> Floats:
    """Pages are visited in descending order of this."""
    round_length = len(standing.rates) / max(visits_a_day, 1e-9)
    return _POLICIES[policy](standing, round_length)


def _uniform(standing: RevisitState, round_length: float) -> Floats:
    return standing.elapsed


def _proportional(standing: RevisitState, round_length: float) -> Floats:
    # A page that changes again before the next run cannot be kept fresh, however often it is visited.
    hopeless = standing.rates / max(1.0, 1 / round_length)
    return np.asarray(standing.rates / (1 + hopeless**2) * standing.elapsed * (1 + 9 * standing.suspected))


def _optimal(standing: RevisitState, round_length: float) -> Floats:
    """The freshness that one more visit buys. At the optimum it is the same for every page when it is visited."""
    expected = standing.rates * standing.elapsed
    gain = (-np.expm1(-expected) - expected * np.exp(-expected)) / standing.rates
    gain = standing.weights * np.maximum(gain, 0.5 * standing.suspected / standing.rates)
    overdue = standing.elapsed > _FLOOR_ROUNDS * max(round_length, 1.0)
    return np.asarray(gain + overdue * (gain.max(initial=0) + standing.elapsed) + 1e-9 * standing.elapsed)


_POLICIES: dict[str, Callable[[RevisitState, float], Floats]] = {
    "optimal": _optimal,
    "uniform": _uniform,
    "proportional": _proportional,
}
