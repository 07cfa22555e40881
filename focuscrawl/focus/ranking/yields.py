"""What fetches have given so far: by host, folder, shape of URL, place of link, listing and kind of source."""

import re
from array import array
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from focuscrawl.core.fitted import Features
from focuscrawl.core.records import Ints, UrlRecord
from focuscrawl.focus.memory import ON_TOPIC, TrainingPage
from focuscrawl.focus.text.lexicon import token_id
from focuscrawl.web.locating.listing_urls import listing_url
from focuscrawl.web.locating.urls import path_of

GROUPS = ("host", "folder", "shape", "place", "series", "source", "any_source")
_SLOTS = 2**16
_FADING, _FADING_IN_THE_CRAWL = 0.85, 0.96  # What each fetch leaves of the earlier ones.
_PRIOR_TRIES = 1.5
_DIGITS, _WORDS = re.compile(r"\d+"), re.compile(r"[^/?=&0]+")


class Visit(NamedTuple):
    """One fetch. A sitemap or a failure has no page."""

    record: UrlRecord
    page: TrainingPage | None
    uncovered: dict[int, float]  # The chances of the best URLs that it was the first to tell of.
    titled: int = 0  # How many of all its new URLs came with an anchor, and how many without.
    untitled: int = 0
    new_hosts: int = 0


def harvest_rate(chances: Sequence[float]) -> float:
    """The most finds a request that one listing and some of its links can give."""
    finds = accumulate(sorted(chances, reverse=True))
    return max((found / requests for requests, found in enumerate(finds, 2)), default=0.0)


class Yields:
    def __init__(self) -> None:
        # For each group: fetches, pages that teach, finds, sure finds, titled and untitled URLs, and seeds.
        self._totals = np.zeros((_SLOTS, 7), np.float32)
        # Of late: fetches, pages that teach, finds, new hosts and gains.
        self._recent, self._of_crawl = np.zeros((_SLOTS, 5), np.float32), np.zeros(5)

    def add(self, visit: Visit) -> None:
        page, slots = visit.page, _slots_of([visit.record])[0]
        teaches, reward = (page.teaches, page.reward) if page else (False, 0.0)
        outcome = np.array([1, teaches, reward, visit.new_hosts, 0], np.float32)
        is_seed = not visit.record.depth
        self._totals[slots] += (1, teaches, reward, reward >= ON_TOPIC, visit.titled, visit.untitled, is_seed)
        self._recent[slots] = _FADING * self._recent[slots] + outcome
        if not (page and page.example):
            self._of_crawl = _FADING_IN_THE_CRAWL * self._of_crawl + outcome

    def add_gain(self, visit: Visit, pages: Mapping[int, TrainingPage]) -> None:
        """Credit a visit with what it uncovered. A URL counts by its verdict once it has been fetched."""
        gain = harvest_rate([pages[i].reward if i in pages else chance for i, chance in visit.uncovered.items()])
        self._recent[_slots_of([visit.record])[0], -1] += gain
        self._of_crawl[-1] += gain

    def visit_of(self, record: UrlRecord, page: TrainingPage | None, uncovered: Sequence[UrlRecord]) -> Visit:
        others = {found.host for found in uncovered} - {record.host}
        titled = sum(bool(found.anchor_terms) for found in uncovered)
        new_hosts = sum(not self._totals[_slot(GROUPS.index("host"), host), 0] for host in others)
        return Visit(record, page, {}, titled, len(uncovered) - titled, new_hosts)

    def describe(self, records: Sequence[UrlRecord]) -> Features:
        slots = _slots_of(records).T
        tries, pages, finds, hits, titled, untitled, given = self._totals[slots].transpose(2, 0, 1)
        recent = self._recent[slots].transpose(2, 0, 1)
        rate, of_late = self._of_crawl[2] / (self._of_crawl[0] + _PRIOR_TRIES), np.maximum(recent[0], 1)
        by_kind = {
            "tries": tries,
            "finds": finds,
            "hits": hits,
            "misses": pages - hits,
            "titled": titled,
            "untitled": untitled,
            "novelty": np.where(tries, (titled + untitled) / np.maximum(tries, 1), -1),
            "given": given,
            "yield": (finds + _PRIOR_TRIES * rate) / (pages + _PRIOR_TRIES),
            "lately": (recent[2] + _PRIOR_TRIES * rate) / (recent[0] + _PRIOR_TRIES),
            # -1 stands for a group that has not been tried.
            "hosts": np.where(tries, recent[3] / of_late, -1),
            "listings": np.where(tries, 1 - recent[1] / of_late, -1),
        }
        features = {name: row for kind, rows in by_kind.items() for name, row in zip(_names(kind), rows, strict=True)}
        is_dry = (hits[0] == 0) & (given[0] == 0)  # A host that the user did not name, and that has given nothing.
        dry = {"dry_tries": is_dry * tries[0], "dry_known": is_dry * (titled[0] + untitled[0])}
        return features | dry | {"crawl_lately": rate}

    def gains(self, records: Sequence[UrlRecord]) -> Features:
        """What the fetches of each group have uncovered of late."""
        slots = _slots_of(records).T
        recent = self._recent[slots]
        gains = np.where(self._totals[slots, 0], recent[..., 4] / np.maximum(recent[..., 0], 1), -1)
        of_crawl = self._of_crawl[4] / (self._of_crawl[0] + _PRIOR_TRIES)
        return dict(zip(_names("gain"), gains, strict=True), crawl_gain=of_crawl)


@cache
def _names(kind: str) -> list[str]:
    return [f"{group}_{kind}" for group in GROUPS]


def _slots_of(records: Sequence[UrlRecord]) -> Ints:
    packed = b"".join([_packed_slots(record.url, record.host, record.place, record.relation) for record in records])
    return np.frombuffer(packed, np.uint16).reshape(-1, len(GROUPS))


@lru_cache(maxsize=20_000)
def _packed_slots(url: str, host: str, place: str, relation: str) -> bytes:
    address, path = listing_url(url), path_of(url)
    top, slash, rest = _DIGITS.sub("0", path)[1:].partition("/")
    # The URL with its numbers masked, and its words too below the top folder.
    masked = f"{top}/{_WORDS.sub('x', rest)}" if slash and rest else _WORDS.sub("x", top)
    shape = f"{host} {re.sub('[x0]*x[x0]*', 'x', masked)} {address.shape.name}"
    folder = path.partition("&")[0] if "&" in path else path.partition("?")[0].rstrip("/").rpartition("/")[0]
    source = relation or ("front" if path == "/" else address.shape.name)
    keys = (host, f"{host} {folder}", shape, f"{shape} {place}", address.series, f"{host} {source}", source)
    return array("H", [_slot(group, key) for group, key in enumerate(keys)]).tobytes()


def _slot(group: int, key: str) -> int:
    return token_id(f"{group} {key}") % _SLOTS
