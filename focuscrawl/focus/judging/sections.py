"""What a site's own tags and categories say about the topic."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from focuscrawl.core.records import Floats
from focuscrawl.focus.calibration import Features
from focuscrawl.focus.memory import TrainingPage
from focuscrawl.focus.text.features import FeatureExtractor
from focuscrawl.focus.text.word_vectors import WordVectors

NAMES_THE_TOPIC = 0.9  # A match from here up means that the section is the topic.
_WITH_ONE_MORE_WORD, _WITH_MORE_WORDS, _ONE_OF_A_PAIR = 0.6, 0.35, 0.9
_NEAR_MEANING, _NEAR_MEANING_SLOPE = 0.55, 1.5
_YIELD_SLACK = 4.0  # Pages. A section's yield starts from this many at the crawl's own rate.
_BACKGROUND_SLACK = 20.0
FEATURES = ("section_named", "section_partly", "section_missed", "section_examples", "section_best")


class SectionEvidence:
    def __init__(self, extractor: FeatureExtractor, word_vectors: WordVectors) -> None:
        self._extractor, self._word_vectors = extractor, word_vectors
        self._languages: set[str] = set()
        self._names: dict[frozenset[str], float] = {}
        self._avoided: set[frozenset[str]] = set()
        self._matches: dict[str, float] = {}
        self._tally: dict[
            tuple[str, str], tuple[float, float]
        ] = {}  # By host and key: pages, and the sum of their verdicts.
        self._of_examples: dict[tuple[str, str], float] = {}
        self._coverage: dict[str, float] = {}
        self._rate = 0.1
        self._described = lru_cache(5000)(self._describe)
        self.note_language("")

    def note_language(self, code: str) -> None:
        """Keys are stems, so the topic has to be spelt as each language would."""
        if code in self._languages:
            return
        self._languages.add(code)
        self._matches.clear()
        self._described.cache_clear()
        topic = self._extractor.topic
        for phrase in topic.phrases:
            words = phrase.split()
            # "SF" is the usual tag for science fiction, and "business and economics" names two sections.
            initials = ["".join(word[0] for word in words)] if len(words) > 1 and all(map(str.isalpha, words)) else []
            others = [*initials, "".join(words), *phrase.split(" and ")]
            for names, match in ((others, _ONE_OF_A_PAIR), ([phrase], 1.0)):
                for terms in self._terms_of(names, code):
                    self._names[terms] = max(match, self._names.get(terms, 0.0))
        self._avoided.update(self._terms_of((phrase for phrases in topic.avoid.values() for phrase in phrases), code))

    def match(self, keys: Iterable[str]) -> float:
        """From 0 to 1: how far the best of these sections' names is the topic's."""
        return max(map(self._match, keys), default=0.0)

    def of_examples(self, host: str, keys: Iterable[str]) -> float:
        """From 0 to 1: how far the user's examples single out one of these sections."""
        return max((self._of_examples.get((host, key), 0.0) for key in keys), default=0.0)

    def lift(self, host: str, keys: Sequence[str]) -> float:
        """How much more often the best of these sections' pages are on topic than the crawl's pages at large."""
        return self._described(host, tuple(keys), None)[FEATURES.index("section_best")] if keys else 0.0

    def fit(self, pages: Sequence[TrainingPage], beliefs: Floats, listings: Sequence[TrainingPage] = ()) -> None:
        """`beliefs` say how likely each page is to be on topic, without regard to its filing."""
        tally: dict[tuple[str, str], tuple[float, float]] = {}
        filed, supported, named = (defaultdict[str, float](float) for _ in range(3))
        for page, belief in zip(pages, beliefs.tolist(), strict=True):
            self.note_language(page.language)
            for key in page.sections:
                count, found = tally.get((page.host, key), (0.0, 0.0))
                tally[page.host, key] = count + 1, found + belief
            is_named = self.match(page.sections) >= NAMES_THE_TOPIC
            named[page.host] += is_named
            filed[page.host] += is_named * belief
            supported[page.host] += bool(page.sections) * belief
        self._described.cache_clear()
        self._tally, self._rate = dict(tally), float((beliefs.sum() + 0.3) / (len(beliefs) + 3))
        # A section that holds few of the pages that read as on topic says little about those outside it.
        self._coverage = {
            host: min(1.0, count / 3) * (filed[host] + 1) / (supported[host] + 1) for host, count in named.items()
        }
        self._of_examples = self._singled_out(pages, listings)

    def describe(self, filings: Sequence[tuple[str, Sequence[str]]], own_beliefs: Floats | None = None) -> Features:
        """Features for each host and its keys. `own_beliefs` are those that `fit` had, and are left out here."""
        rows = np.zeros((len(filings), len(FEATURES)))
        for number, (host, keys) in enumerate(filings):
            if keys:
                rows[number] = self._described(host, tuple(keys), None if own_beliefs is None else own_beliefs[number])
        return dict(zip(FEATURES, rows.T, strict=True))

    def _describe(self, host: str, keys: tuple[str, ...], own_belief: float | None) -> tuple[float, ...]:
        match = self.match(keys)
        named = match >= NAMES_THE_TOPIC
        lifts = []
        for key in keys:
            count, found = self._tally.get((host, key), (0.0, 0.0))
            if own_belief is not None:
                count, found = count - 1, found - own_belief
            lifts.append((found + _YIELD_SLACK * self._rate) / (count + _YIELD_SLACK) - self._rate)
        missed = 0.0 if named else self._coverage.get(host, 0.0)
        return named, 0.0 if named else match, missed, self.of_examples(host, keys), max(lifts)

    def _singled_out(
        self, pages: Sequence[TrainingPage], listings: Sequence[TrainingPage]
    ) -> dict[tuple[str, str], float]:
        """The sections that most pages labelled on topic share, and that are small enough for this to be no chance."""
        wanted = [page for page in pages if page.label and page.sections]
        shared = Counter((page.host, key) for page in wanted for key in page.sections)
        refuted = Counter((page.host, key) for page in pages if page.label is False for key in page.sections)
        per_host = Counter(page.host for page in wanted)
        # What listings of no section show is a fair sample of the site.
        entries = [record for page in listings if not page.sections for record in page.uncovered if record.sections]
        sampled = Counter(record.host for record in entries)
        usual = Counter((record.host, key) for record in entries for key in record.sections.split())
        by_name = {host for (host, key), count in shared.items() if self._match(key) >= NAMES_THE_TOPIC}
        return {
            (host, key): (count / (per_host[host] + refuted[host, key])) ** 2
            * (1 - min(1.0, 3 * (usual[host, key] + 1) / (sampled[host] + _BACKGROUND_SLACK)))
            for (host, key), count in shared.items()
            if count >= 2 and host not in by_name
        }

    def _terms_of(self, names: Iterable[str], language: str) -> list[frozenset[str]]:
        return [frozenset(key.split("_")) for name in names for key in self._extractor.section_keys([name], language)]

    def _match(self, key: str) -> float:
        if key not in self._matches:
            self._matches[key] = self._work_out_match(frozenset(key.split("_")))
        return self._matches[key]

    def _work_out_match(self, terms: frozenset[str]) -> float:
        if terms in self._names:
            return self._names[terms]
        if any(avoided <= terms for avoided in self._avoided):
            return 0.0
        extra_words = [len(terms - name) for name, match in self._names.items() if match == 1 and name < terms]
        match = 0.0 if not extra_words else _WITH_ONE_MORE_WORD if min(extra_words) == 1 else _WITH_MORE_WORDS
        if not any(terms < name for name in self._names):  # A part of the topic's name is a wider subject.
            for vectors in filter(None, map(self._word_vectors.of, self._languages)):
                nearness = _NEAR_MEANING_SLOPE * (vectors.closeness_of_terms(terms) - _NEAR_MEANING)
                match = max(match, min(nearness, _WITH_ONE_MORE_WORD))
        return match
