"""A listing is worth what it uncovers. That is learned for each listing's pages, each URL shape and each host.

The worth is a harvest rate: of fetching the listing and then the best of the new links that it shows. So it compares
directly with a page's chance of being on topic.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from focuscrawl.core.records import Floats, Relation, UrlRecord
from focuscrawl.focus.calibration import Weights
from focuscrawl.focus.judging.sections import NAMES_THE_TOPIC, SectionEvidence
from focuscrawl.focus.memory import TrainingPage
from focuscrawl.web.locating.listing_urls import Shape, listing_url
from focuscrawl.web.locating.urls import path_of

_NAMED_WORTH = 0.9
_SLOW_MEMORY = 0.9  # How much of a running mean each new page leaves, for roles and new hosts.
_ENOUGH_ENTRIES, _ENOUGH_NEW_LINKS = 3, 4
_NOVELTY_PRIOR_PAGES, _NEW_HOST_PRIOR_PAGES = 3.0, 6.0
_LISTING_CHANCE = {Shape.SECTION: 0.95, Shape.ARCHIVE: 0.9, Shape.INDEX: 0.8, Shape.OTHER: 0.0}
_DIGITS, _WORDS = re.compile(r"\d+"), re.compile(r"[^/?=&0]+")


class _RecentMean:
    def __init__(self) -> None:
        self.total = self.count = 0.0

    def add(self, value: float, memory: float) -> None:
        self.total, self.count = memory * self.total + value, memory * self.count + 1

    def starting_from(self, prior: float, weight: float) -> float:
        return (self.total + weight * prior) / (self.count + weight)


class ListingWorth:
    def __init__(self, sections: SectionEvidence, weights: Weights) -> None:
        self._sections, self._weights = sections, weights
        self.hosts_with_entries: set[str] = set()
        self.forget()

    def forget(self) -> None:
        self._gains: defaultdict[object, _RecentMean] = defaultdict(_RecentMean)
        self._novelty: defaultdict[object, _RecentMean] = defaultdict(_RecentMean)
        self._roles: defaultdict[object, _RecentMean] = defaultdict(_RecentMean)
        self._hosts: set[str] = set()
        self._named_hosts: set[str] = set()

    def observe(self, page: TrainingPage, chances: Floats) -> None:
        """`chances` are those of the content pages that it uncovered. Pages must come in the order of their fetches."""
        record, memory = page.record, self._weights["memory"]
        if record is None:
            return
        self._roles[_shape(record.url)].add(page.listing, _SLOW_MEMORY)
        if record.host not in self._hosts and record.inlinks:
            self._gains["new host"].add(max(harvest_rate(chances), page.score * page.teaches), _SLOW_MEMORY)
        self._hosts.add(record.host)
        if page.listing:
            if sum(found.relation == Relation.ENTRY for found in page.uncovered) >= _ENOUGH_ENTRIES:
                self.hosts_with_entries.add(record.host)
            if self._sections.match(page.sections) >= NAMES_THE_TOPIC:
                self._named_hosts.add(record.host)
            else:
                for key in (_group(record), record.host):
                    self._gains[key].add(harvest_rate(chances), memory)
            self._gains[listing_url(record.url).series].add(harvest_rate(chances), memory)
            self._novelty[_group(record)].add(min(1.0, len(chances) / _ENOUGH_NEW_LINKS), memory)

    def chance_of_listing(self, record: UrlRecord) -> float:
        if record.relation == Relation.ENTRY:
            return 0.0
        prior = _LISTING_CHANCE[Shape.SECTION if record.relation else listing_url(record.url).shape]
        seen = self._roles.get(_shape(record.url))
        return seen.starting_from(prior, 1.0) if seen else prior

    def worth(self, record: UrlRecord) -> float:
        weights, url, keys = self._weights, listing_url(record.url), record.sections.split()
        match = self._sections.match(keys)
        if match >= NAMES_THE_TOPIC:
            return _NAMED_WORTH
        if url.shape == Shape.INDEX and not url.number and record.host not in self._named_hosts:
            return weights["index"]  # It may name a section for the topic.
        on_host = self._mean(self._gains, record.host, weights["prior"], weights["prior_weight"])
        in_group = self._mean(self._gains, _group(record), on_host, weights["group_weight"])
        sign = max(
            weights["match"] * match,
            weights["examples"] * self._sections.of_examples(record.host, keys),
            weights["yield"] * self._sections.lift(record.host, keys),
        )
        hoped = max(in_group, sign * self._mean(self._novelty, _group(record), 1.0, _NOVELTY_PRIOR_PAGES))
        return weights["optimism"] * self._mean(self._gains, url.series, hoped, weights["series_weight"])

    def new_host_worth(self, record: UrlRecord) -> float:
        """A front page that has not been seen may lead anywhere."""
        if record.host in self._hosts or path_of(record.url) != "/":
            return 0.0
        return self._mean(self._gains, "new host", self._weights["new_host"], _NEW_HOST_PRIOR_PAGES)

    def _mean(self, table: dict[object, _RecentMean], key: object, prior: float, weight: float) -> float:
        return table[key].starting_from(prior, weight) if key in table else prior


def harvest_rate(chances: Sequence[float] | Floats) -> float:
    """The most finds a request that one listing and some of its links can give."""
    best_first = np.sort(chances)[::-1]
    return float((np.cumsum(best_first) / np.arange(2, len(best_first) + 2)).max(initial=0.0))


@lru_cache(maxsize=20_000)
def _shape(url: str) -> str:
    """The URL with its numbers masked, and its words too below the top folder."""
    origin, path = url[: -len(path_of(url))], _DIGITS.sub("0", path_of(url))
    top, slash, rest = path[1:].partition("/")
    masked = f"{top}/{_WORDS.sub('x', rest)}" if slash and rest else _WORDS.sub("x", top)
    return f"{origin} {re.sub('[x0]*x[x0]*', 'x', masked)} {listing_url(url).shape.name}"


def _group(record: UrlRecord) -> tuple[str, str]:
    """Listings of one shape that are linked from one kind of place tend to be alike."""
    return _shape(record.url), "" if record.relation == Relation.NEXT else record.place
