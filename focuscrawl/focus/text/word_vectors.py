"""Knowledge of words: a vector for each common stem, so that "python" is near "django" before any page is read.

A language that has none gets no opinion from here.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from focuscrawl.core.records import Floats, Ints, TermVector
from focuscrawl.focus.text.features import FeatureExtractor
from focuscrawl.focus.text.language import term_id
from focuscrawl.focus.text.word_table import WordTable, word_table


def unit_rows(rows: Floats) -> Floats:
    return np.asarray(rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-9), np.float32)


class LanguageVectors:
    """One language's words, and how near each is to the topic's."""

    def __init__(self, table: WordTable, phrases: Iterable[dict[str, float]]) -> None:
        self._row_of, self._rows, self._scales = table
        vectors = [self._of_terms(shares) for shares in phrases]
        self.topic = unit_rows(np.sum([self._rows[0], *vectors], axis=0))
        self.knows_topic = bool(self.topic.any())
        self.near_topic = self.along(self.topic)

    def of_vector(self, vector: TermVector) -> Floats:
        return self._of_ids(vector.ids, vector.weights)

    def closeness_of_terms(self, terms: Iterable[str]) -> float:
        return float(self._of_terms(dict.fromkeys(terms, 1.0)) @ self.topic)

    def along(self, direction: Floats) -> Floats:
        """Each word's product with a direction, as a table for `look_up`."""
        return np.asarray(np.einsum("ij,j->i", self._rows, direction.astype(np.float32)) * self._scales)

    def near_words(self, phrases: Sequence[dict[str, float]], least: float) -> Floats:
        """A table for `look_up`: 1 for each word that is near one of the phrases, other than their own words."""
        near = np.zeros(len(self._rows))
        for shares in phrases:
            near[self.along(self._of_terms(shares)) >= least] = 1
        near[self._row_of[[term_id(term) for shares in phrases for term in shares]]] = 0
        return near

    def look_up(self, table: Floats, ids: Ints) -> Floats:
        return np.asarray(table[self._row_of[ids]])

    def _of_terms(self, weights: dict[str, float]) -> Floats:
        return self._of_ids(np.array([term_id(term) for term in weights], np.int64), np.array(list(weights.values())))

    def _of_ids(self, ids: Ints, weights: Floats) -> Floats:
        rows = self._row_of[ids]
        return unit_rows((weights * self._scales[rows]).astype(np.float32) @ self._rows[rows])


class WordVectors:
    def __init__(self, extractor: FeatureExtractor) -> None:
        self._extractor = extractor
        self.of = lru_cache(maxsize=None)(self._load)

    def _load(self, language: str) -> LanguageVectors | None:
        table = word_table(language) if language else None
        return table and LanguageVectors(table, (phrase.shares for phrase in self._extractor.query(language).wanted))
