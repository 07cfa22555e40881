"""What the results of one transaction add up to."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from focuscrawl.core.records import FetchResult, PageScores, PatternYield, UrlRecord
from focuscrawl.focus.learner import PageLinks

T = TypeVar("T")


class Once:
    """A transaction may run again, and cannot take back what it did to memory. Such effects go through here."""

    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}

    def __call__(self, key: Hashable, effect: Callable[[], T]) -> T:
        if key not in self._values:
            self._values[key] = effect()
        value: T = self._values[key]
        return value


@dataclass
class Batch:
    once: Once = field(default_factory=Once)
    found_links: list[PageLinks] = field(default_factory=list)
    direct: list[UrlRecord] = field(default_factory=list)  # Redirect targets and sitemaps.
    offers: list[tuple[str, float]] = field(default_factory=list)  # For Urls.raise_host_priority.
    yields: list[tuple[str, PatternYield]] = field(default_factory=list)  # By URL pattern.
    doubtful: dict[int, FetchResult] = field(default_factory=dict)  # Revisits that have not been believed yet.
    scores: dict[int, PageScores] = field(default_factory=dict)  # By the id of the fetched URL.
