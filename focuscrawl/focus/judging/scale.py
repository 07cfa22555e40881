"""Put the judge on an absolute scale.

Likeness only sorts a crawl's pages, and any crawl has an upper group. That group is on topic only where the user's
own words and examples vouch for it; and if they vouch for the lower group too, the whole site is on topic.
"""

from typing import NamedTuple

import numpy as np

from focuscrawl.core.records import Floats
from focuscrawl.focus.calibration import probability

_SHARPNESS = 5.0
_MARGIN = 0.11  # Of the gap between the groups.
_BANDWIDTH = 1.0
_OWN_VOICE = 4.0  # A page's own support counts as much as that of this many pages like it.
_LONE_GAP, _GAP_SLACK = 4.0, 0.5
_UPPER_SLACK, _LOWER_SLACK = 4.0, 0.5  # Pages with no support that each group starts with.
# The mean support at which pages like this one, the upper group and the whole site count as on topic.
_LOCAL_FLOOR, _GROUP_FLOOR, _WHOLE_SITE = 0.07, 0.09, 0.55
_OWN_IN_LOCAL, _OWN_IN_GROUP = 0.3, 0.2  # How far a page's own support adds to those means.
_NO_SUPPORT = 0.005
_LOG_SLOPE, _SITE_SLOPE = 2.5, 10.0
_STRAY = 0.3


class OtsuSplit(NamedTuple):
    """The two groups that scores fall into, by Otsu's method."""

    middle: float
    gap: float

    @classmethod
    def of(cls, scores: Floats) -> "OtsuSplit":
        ordered, count = np.sort(scores), len(scores)
        if count < 2:
            return cls(0.0, _LONE_GAP)
        sizes, sums = np.arange(1, count), np.cumsum(ordered)[:-1]
        low, high = sums / sizes, (ordered.sum() - sums) / (count - sizes)
        cut = np.argmax(sizes * (count - sizes) * (high - low) ** 2)
        return cls(float(low[cut] + high[cut]) / 2, float(high[cut] - low[cut]) + _GAP_SLACK)

    def log_odds(self, scores: Floats) -> Floats:
        """Of belonging to the upper group."""
        return _SHARPNESS * (scores - self.middle) / self.gap


class VerdictScale:
    """`scores` sort the pages, `likeness` is their part that ignores the page's own words, and `support` says
    from 0 to 1 how far the user's words, examples and labels speak for each page."""

    def __init__(self, scores: Floats, likeness: Floats, support: Floats, fetched: Floats) -> None:
        self._split = OtsuSplit.of(scores)
        self._likeness, self._support = likeness, support
        upper = probability(self._split.log_odds(scores))
        lower = (1 - upper) * fetched
        # One page that happens to be on topic does not vouch for a group, though one example does.
        self._upper_support = float(
            (upper @ support - (upper * support * fetched).max()) / (upper.sum() + _UPPER_SLACK)
        )
        self._lower_support = float(lower @ support / (lower.sum() + _LOWER_SLACK))

    def log_odds(self, scores: Floats, likeness: Floats, support: Floats, nearness: Floats, remembered: bool) -> Floats:
        kernel = np.exp(-0.5 * ((likeness[:, None] - self._likeness) / _BANDWIDTH).astype(np.float32) ** 2)
        own = _OWN_VOICE - remembered
        local = (kernel @ self._support.astype(np.float32) + own * support) / (kernel.sum(axis=1) + own)
        in_upper_group = self._split.log_odds(scores) - _SHARPNESS * _MARGIN
        like_supported_pages = _LOG_SLOPE * np.log((local + _OWN_IN_LOCAL * support + _NO_SUPPORT) / _LOCAL_FLOOR)
        group_is_supported = _LOG_SLOPE * np.log(
            (self._upper_support + _OWN_IN_GROUP * support**2 + _NO_SUPPORT) / _GROUP_FLOOR
        )
        whole_site = _SITE_SLOPE * (self._lower_support + _OWN_IN_GROUP * support - _WHOLE_SITE)
        whole_site = np.minimum(whole_site, _SITE_SLOPE * (np.maximum(nearness, support) - _STRAY))
        return np.asarray(
            np.maximum(np.minimum.reduce([in_upper_group, like_supported_pages, group_is_supported]), whole_site)
        )
