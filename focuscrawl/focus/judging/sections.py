"""What a site's own tags and categories say about the topic."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from focuscrawl.core.fitted import Features
from focuscrawl.core.records import Floats
from focuscrawl.focus.memory import PageMemory, TrainingPage
from focuscrawl.focus.text.queries import Queries
from focuscrawl.focus.text.query import Mentions, SectionMatch

Filing = tuple[str, tuple[str, ...]]  # A host, and the keys of some of its sections.
_NAMES = ("filed", "section_named", "section_contains", "section_part", "section_near", "section_missed")
_NAMES_BY_EXAMPLES = ("section_examples", "section_examples_missed")
_YIELD_SLACK = 4  # Pages. A section's yield starts from this many at the crawl's own rate.
_SAMPLE_SLACK = 20


def mentions_of(page: TrainingPage, queries: Queries) -> Mentions:
    query = queries.of(page.language)
    if query not in page.cache:
        page.cache[query] = query.mentions(page.title, page.body, page.url)
    mentions: Mentions = page.cache[query]
    return mentions


class SectionEvidence:
    def __init__(self, queries: Queries, memory: PageMemory) -> None:
        self._queries, self._memory = queries, memory
        self._described = lru_cache(5000)(self._describe)
        self.fit([])

    def fit(self, pages: Sequence[TrainingPage]) -> None:
        """Learn which hosts have a section for the topic, by its name or by the user's examples."""
        self._described.cache_clear()
        filed = [page for page in pages if page.sections and page.teaches]
        mentioning = [page for page in filed if page.label or mentions_of(page, self._queries).mentions]
        # "SF" may stand for science fiction or for San Francisco. The pages under it tell which.
        confirmed = {(page.host, key) for page in mentioning for key in page.sections}
        sizes = Counter((page.host, key) for page in filed for key in page.sections)
        self._refuted = sizes.keys() - confirmed
        # "Sourdough" may be all of "sourdough baking", but "baking" is wider: its pages seldom have the other word.
        worded = [page for page in filed if page.label or mentions_of(page, self._queries).every_word]
        counts = Counter((page.host, key) for page in worded for key in page.sections)
        self._worded_share = {section: (counts[section] + 1) / (size + 1) for section, size in sizes.items()}
        named = Counter(page.host for page in pages if self._is_named(page.host, page.sections))
        inside = Counter(page.host for page in mentioning if self._is_named(page.host, page.sections))
        anywhere = Counter(page.host for page in mentioning)
        # A section that holds few of the pages with the topic's words says little about those outside it.
        self.coverage = {host: (inside[host] + 1) / (anywhere[host] + 2) for host in named}
        self._of_examples = _singled_out(pages)
        self._best_of_examples: defaultdict[str, float] = defaultdict(float)
        for (host, _), value in self._of_examples.items():
            self._best_of_examples[host] = max(value, self._best_of_examples[host])

    def describe(self, filings: Sequence[Filing]) -> Features:
        rows = np.zeros((len(filings), len(_NAMES) + len(_NAMES_BY_EXAMPLES)))
        for row, (host, keys) in enumerate(filings):
            if keys:
                rows[row] = self._described(host, keys, self._memory.language_of(host))
        return dict(zip((*_NAMES, *_NAMES_BY_EXAMPLES), rows.T, strict=True))

    def _is_named(self, host: str, keys: Sequence[str]) -> bool:
        matches = map(self._queries.of(self._memory.language_of(host)).section_match, keys)
        return any(
            match.named or (match.initials and (host, key) not in self._refuted)
            for key, match in zip(keys, matches, strict=True)
        )

    def _match(self, host: str, key: str, language: str) -> SectionMatch:
        """A name that is a part of the topic's is bound to be near it in meaning, so only its pages speak for it."""
        match = self._queries.of(language).section_match(key)
        if 0 < match.part < 1:
            return match._replace(part=match.part * self._worded_share.get((host, key), 1), near=0)
        return match

    def _describe(self, host: str, keys: tuple[str, ...], language: str) -> tuple[float, ...]:
        _, _, contains, part, near = map(max, zip(*(self._match(host, key, language) for key in keys), strict=True))
        named, shared = self._is_named(host, keys), max(self._of_examples.get((host, key), 0.0) for key in keys)
        missed = 0.0 if named else self.coverage.get(host, 0.0)
        return len(keys), named, contains, part, near, missed, shared, self._best_of_examples.get(host, 0.0) - shared


class SectionYield:
    """How often the pages of each section are on topic."""

    def __init__(self, pages: Sequence[TrainingPage], beliefs: Floats) -> None:
        self._rate = float(beliefs.sum() / (len(beliefs) + 1))
        self._tally: dict[tuple[str, str], tuple[int, float]] = {}
        for page, belief in zip(pages, beliefs.tolist(), strict=True):
            for key in page.sections:
                count, found = self._tally.get((page.host, key), (0, 0.0))
                self._tally[page.host, key] = count + 1, found + belief

    def lift(self, filing: Filing, own: float | None = None) -> float:
        """By how much the best of these sections beats the crawl's rate. `own` is a vote to leave out."""
        host, keys = filing
        tallies = [self._tally.get((host, key), (0, 0.0)) for key in keys]
        if own is not None:
            tallies = [(count - 1, found - own) for count, found in tallies]
        return max(((found - count * self._rate) / (count + _YIELD_SLACK) for count, found in tallies), default=0.0)


def _singled_out(pages: Sequence[TrainingPage]) -> dict[tuple[str, str], float]:
    """From 0 to 1 for each section: many pages labelled on topic share it, and few of the site's pages at large."""
    wanted = [page for page in pages if page.label and page.sections]
    shared = Counter((page.host, key) for page in wanted for key in page.sections)
    refuted = Counter((page.host, key) for page in pages if page.label is False for key in page.sections)
    per_host = Counter(page.host for page in wanted)
    # What listings of no section show is a fair sample of the site.
    entries = [record for page in pages if not page.sections for record in page.shown if record.sections]
    sampled = Counter(record.host for record in entries)
    usual = Counter((record.host, key) for record in entries for key in record.sections.split())
    return {
        (host, key): count**2
        / (per_host[host] + refuted[host, key] + 1) ** 2
        * (1 - usual[host, key] / (sampled[host] + _SAMPLE_SLACK)) ** 3
        for (host, key), count in shared.items()
    }
