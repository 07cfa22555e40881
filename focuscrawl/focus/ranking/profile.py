"""Which terms mark the on-topic pages of a crawl."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from focuscrawl.core.records import Floats
from focuscrawl.focus.memory import TrainingPage, by_term_id, term_matrix

_PRIOR_FINDS, _PRIOR_PAGES = 0.3, 3.0
_ON_TOPIC_SLACK, _OFF_TOPIC_SLACK = 0.3, 2.0  # Pages.
_WEIGHT_SCALE = 10


class Profile(NamedTuple):
    """Tables by term id."""

    weights: Floats  # A term's mean TF-IDF on topic, less its mean off topic, on a square-root scale.
    lifts: Floats  # How a term's presence moves a page's log-odds.


def profile_of(pages: Sequence[TrainingPage]) -> Profile:
    rows, terms = term_matrix([page.vector for page in pages])
    # A listing shows what the site usually writes, which the fetched pages cannot, as they were chosen.
    scores = np.array([page.score * page.teaches for page in pages])
    contrast = contrast_of(rows, scores)
    present = rows.sign()
    lifts = lift(scores @ present, present.sum(axis=0), find_rate(scores.sum(), len(scores)), _PRIOR_PAGES)
    return Profile(
        by_term_id(terms, np.sign(contrast) * np.sqrt(_WEIGHT_SCALE * np.abs(contrast))), by_term_id(terms, lifts)
    )


def contrast_of(rows: Any, scores: Floats) -> Floats:
    sure, unlikely = scores**2, (1 - scores) ** 2
    return np.asarray(
        (sure @ rows) / (sure.sum() + _ON_TOPIC_SLACK) - (unlikely @ rows) / (unlikely.sum() + _OFF_TOPIC_SLACK)
    )


def find_rate(finds: float, pages: float) -> float:
    return float((finds + _PRIOR_FINDS) / (pages + _PRIOR_PAGES))


def lift(finds: Floats, tries: Floats, rate: float, slack: float) -> Floats:
    """Log-odds of a find, less those of the overall rate."""
    return np.asarray(
        np.log((finds + slack * rate) / ((tries - finds).clip(0) + slack * (1 - rate)) * (1 - rate) / rate)
    )
