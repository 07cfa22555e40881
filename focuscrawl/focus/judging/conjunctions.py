"""For a topic with AND: is each of its groups present in a page, in substance?

A group's own words say most, and so does a tag or category of that name. Words of a near meaning, and likeness to the
pages that have the group, say less.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from focuscrawl.core.records import Floats
from focuscrawl.focus.judging.similarity import TermSpace
from focuscrawl.focus.memory import TrainingPage
from focuscrawl.focus.text.features import FeatureExtractor
from focuscrawl.focus.text.word_vectors import WordVectors

_IN_SUBSTANCE = 1.1  # A strength of mention: about two uses of a rare word in a thousand.
_NEAR_IN_MEANING = 0.5
_FULL_WEIGHT_OF_NEAR_WORDS = 0.25  # Of a page's unit vector.
_MOST_BY_MEANING, _MOST_BY_LIKENESS = 0.5, 0.3
_LEAST_PAGES = 5


class Conjunctions:
    def __init__(self, extractor: FeatureExtractor, word_vectors: WordVectors) -> None:
        self._extractor, self._word_vectors = extractor, word_vectors
        sizes = [len(groups) for groups in extractor.topic.conjunctions]
        self._ways = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
        self._near: dict[str, list[Floats]] = {}
        self._section_names: dict[str, list[list[set[str]]]] = {}
        self._space: TermSpace | None = None
        self._directions: dict[int, tuple[Any, float]] = {}

    def fit(self, pages: Sequence[TrainingPage], space: TermSpace) -> None:
        """Learn which terms set the pages of each group apart from the rest."""
        self._space, self._directions = space, {}
        for group, strengths in enumerate(self._by_name(pages).T):
            has = strengths >= 1
            if min(has.sum(), (~has).sum()) >= _LEAST_PAGES:
                direction = (has / has.sum() - ~has / (~has).sum()) @ space.rows
                self._directions[group] = direction, float(np.median((space.rows @ direction)[has])) + 1e-3

    def presence(self, pages: Sequence[TrainingPage]) -> Floats:
        """From 0 to 1: how present the weakest group is, in the way of being on topic that suits each page best."""
        parts = self._by_name(pages)
        parts += _MOST_BY_MEANING * np.array([self._by_meaning(page) for page in pages]).clip(0, 1)
        if self._space and self._directions:
            rows = self._space.project([page.vector for page in pages])
            for group, (direction, usual) in self._directions.items():
                parts[:, group] += _MOST_BY_LIKENESS * (rows @ direction / usual).clip(0, 1)
        return np.asarray(np.max([parts[:, way].min(axis=1) for way in self._ways], axis=0).clip(0, 1))

    def _by_name(self, pages: Sequence[TrainingPage]) -> Floats:
        in_text = np.array([page.vector.mentions.groups for page in pages]) / _IN_SUBSTANCE
        return np.asarray(np.maximum(in_text, [self._filed_under(page) for page in pages]))

    def _filed_under(self, page: TrainingPage) -> list[bool]:
        if page.language not in self._section_names:
            groups = [group for groups in self._extractor.topic.conjunctions for group in groups]
            self._section_names[page.language] = [
                [set(key.split("_")) for key in self._extractor.section_keys(group, page.language)] for group in groups
            ]
        filed = [set(key.split("_")) for key in page.sections]
        return [any(name <= key for name in names for key in filed) for names in self._section_names[page.language]]

    def _by_meaning(self, page: TrainingPage) -> list[float]:
        vectors, groups = self._word_vectors.of(page.language), self._extractor.query(page.language).groups
        if vectors is None:
            return [0.0] * len(groups)
        if page.language not in self._near:
            self._near[page.language] = [
                vectors.near_words([phrase.shares for phrase in group], _NEAR_IN_MEANING) for group in groups
            ]
        ids, weights = page.vector.ids, page.vector.weights
        return [
            float(vectors.look_up(near, ids) @ weights) / _FULL_WEIGHT_OF_NEAR_WORDS
            for near in self._near[page.language]
        ]
