"""Estimate how fresh a stored collection is."""

from email.utils import parsedate_to_datetime
from typing import NamedTuple

import numpy as np

from focuscrawl.core.records import Floats, Ints
from focuscrawl.focus.freshness import revisit
from focuscrawl.focus.freshness.revisit import DAY, RevisitState
from focuscrawl.store import Store
from focuscrawl.store.revisits import checks_in

_ESTIMATE_SAMPLE = 3000
_GONE_WEIGHT = 0.02


class FreshnessSurvey(NamedTuple):
    ids: Ints
    standing: RevisitState
    collected: Floats
    watched: Floats


def survey(store: Store, collected_one_in: int = 0) -> FreshnessSurvey:
    """Collected pages and the hubs that led to them are watched; a hub weighs more the more it has yielded."""
    for_visits = not collected_one_in
    now, hubs = store.db.now(), store.revisits.hubs() if for_visits else {}
    rows, histories, ids = [], [], []
    for page in store.revisits.watched(collected_one_in):
        led_to = hubs.get(page.id, 0)
        weight = max(page.collected * page.score, min(1.0, 0.4 * led_to), 0.3 * (page.depth == 0))
        last = max(page.checked_at, page.tried_at) if for_visits else page.checked_at
        quiet = (page.checked_at - _moment(page.modified)) / DAY
        ids.append(page.id)
        histories.append([(seconds / DAY, changed) for seconds, changed in checks_in(page.history)])
        rows.append((
            max(now - last, 0) / DAY,
            weight * (_GONE_WEIGHT if page.gone else 1),
            last < page.modified_hint <= now + DAY,
            page.collected and not page.gone,
            quiet if quiet > 0.001 else np.nan,  # Generated pages give the present moment, which says nothing.
        ))  # fmt: skip
    elapsed, weights, suspected, collected, quiet_days = np.array(rows, float).reshape(-1, 5).T
    standing = RevisitState(revisit.change_rates(histories, quiet_days), elapsed, weights, suspected)
    return FreshnessSurvey(np.array(ids, np.int64), standing, collected > 0, weights > _GONE_WEIGHT)


def freshness_and_age(store: Store, collected: int) -> tuple[float, float] | None:
    """The expected share of collected pages that are current, and their mean days out of date."""
    found = survey(store, collected // _ESTIMATE_SAMPLE + 1)
    if not found.collected.any():
        return None
    return (
        float(revisit.freshness(found.standing)[found.collected].mean()),
        float(revisit.age(found.standing)[found.collected].mean()),
    )


def _moment(http_date: str) -> float:
    try:
        return parsedate_to_datetime(http_date).timestamp() if http_date else np.nan
    except (ValueError, OverflowError):
        return np.nan
