"""Count what a collection is made of, for the report and the data card."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from focuscrawl.collection.items import items_of, timestamp
from focuscrawl.collection.licences import licence_name
from focuscrawl.collection.selection import Selection
from focuscrawl.core.restrictions import is_reserved
from focuscrawl.learning.labelling import precision_interval
from focuscrawl.store import Store
from focuscrawl.web.locating.urls import host_of

NOT_STATED = "not stated"
_MOST_YEARS = 12


class Corpus:
    """Each counter holds numbers of pages."""

    def __init__(self) -> None:
        self.pages = self.words = self.reserved = 0
        self.languages: Counter[str] = Counter()
        self.years: Counter[str] = Counter()
        self.hosts: Counter[str] = Counter()
        self.licences: Counter[str] = Counter()
        self.restrictions: Counter[str] = Counter()
        self.days_fetched: Counter[str] = Counter()

    def add(self, item: Mapping[str, Any]) -> None:
        self.pages += 1
        self.words += item["words"]
        self.reserved += is_reserved(item["restrictions"])
        self.languages[item["language"] or "unknown"] += 1
        self.years[(item["published"] or "")[:4]] += 1
        self.hosts[host_of(item["url"])] += 1
        self.licences[licence_name(item["license"] or "") or item["license"] or NOT_STATED] += 1
        self.restrictions.update(item["restrictions"])
        self.days_fetched[item["fetched_at"][:10]] += 1

    def by_year(self) -> list[tuple[str, int]]:
        """Newest first, with the oldest of many as one row."""
        years = sorted(filter(None, self.years), reverse=True)
        shown = years if len(years) <= _MOST_YEARS else years[: _MOST_YEARS - 1]
        earlier = sum(self.years[year] for year in years[len(shown) :])
        rest = [("earlier", earlier), (NOT_STATED, self.years[""])]
        return [(year, self.years[year]) for year in shown] + [row for row in rest if row[1]]


def corpus_of(store: Store) -> Corpus:
    corpus = Corpus()
    for pages in Selection().batches(store):
        for item in items_of(store, pages, "plain"):
            corpus.add(item)
    return corpus


def commonest(counts: Counter[str], limit: int) -> list[tuple[str, int]]:
    """The rest share a last row, so that the rows add up."""
    rows = sorted(counts.items(), key=lambda row: (-row[1], row[0]))
    if len(rows) <= limit + 1:
        return rows
    return [*rows[:limit], (f"{len(rows) - limit:,} others", sum(count for _, count in rows[limit:]))]


def sampled_precision(store: Store) -> tuple[str, str] | None:
    """The figure and what it rests on, if a sample has been labelled."""
    sample = store.get("precision")
    if not sample or not sample["sampled"]:
        return None
    hits, total, day = sample["on_topic"], sample["sampled"], timestamp(sample["time"])[:10]
    low, high = precision_interval(hits, total)
    return f"{hits / total:.0%}", f"{hits:,} of {total:,} sampled on {day}; 95% interval {low:.0%} to {high:.0%}"
