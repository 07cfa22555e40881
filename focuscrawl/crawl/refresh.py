"""Plan a refresh, and estimate how fresh a stored collection is."""

from email.utils import parsedate_to_datetime
from typing import NamedTuple

import numpy as np

from focuscrawl.focus import revisit
from focuscrawl.focus.revisit import DAY, Standing
from focuscrawl.records import Errand, Floats, Ints, Tier
from focuscrawl.store import Store
from focuscrawl.store.revisits import checks_in

_SITEMAP_SHARE = 0.05
_ESTIMATE_SAMPLE = 3000
_GONE_WEIGHT = 0.02


class Survey(NamedTuple):
    ids: Ints
    standing: Standing
    collected: Floats
    watched: Floats


def survey(store: Store, collected_one_in: int = 0) -> Survey:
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
    standing = Standing(revisit.change_rates(histories, quiet_days), elapsed, weights, suspected)
    return Survey(np.array(ids, np.int64), standing, collected > 0, weights > _GONE_WEIGHT)


def plan_refresh(store: Store, policy: str, budget: int, sitemaps: bool) -> None:
    """Queue more revisits than the budget allows, since some will be refused or lie on closed hosts."""
    found = survey(store)
    runs = [run.started_at for run in store.history.latest_runs(30) if run.spider == "refresh"]
    days_between = float(np.median(-np.diff(runs))) / DAY if len(runs) > 2 else 1.0
    order: list[int] = []
    # Spare budget goes to pages that are gone, and then to those that never led anywhere.
    for group in (found.watched, ~found.watched):
        standing = Standing(*(values[group] for values in found.standing))
        urgency = revisit.urgency(
            policy, standing._replace(weights=standing.weights + 1e-3), budget / max(days_between, 1e-3)
        )
        order += found.ids[group][np.argsort(-urgency, kind="stable")].tolist()
    order, watched = order[: 3 * budget + 100], int(found.watched.sum())
    scores = [(identity, 1 - (rank + 1) / (len(order) + 2)) for rank, identity in enumerate(order)]

    def queue() -> None:
        store.leads.bring_forward(least_score=0.2, limit=budget // 4)
        store.leads.send_again(Errand.REVISIT, Tier.REVISIT, scores[:watched])
        store.leads.send_again(Errand.REVISIT, Tier.SPARE, [(i, score * 1e-6) for i, score in scores[watched:]])
        if sitemaps and budget >= 10:
            listings = store.revisits.sitemaps(max(1, int(budget * _SITEMAP_SHARE)))
            store.leads.send_again(Errand.SITEMAP, Tier.FRESH, [(identity, 0.5) for identity in listings])

    store.db.transact(queue)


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
