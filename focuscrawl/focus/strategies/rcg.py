"""The Relevancy Context Graph (Hsu and Wu): relevance decays by layer, and word distributions place a page."""

from collections.abc import Sequence

import numpy as np

from focuscrawl.core.records import Floats
from focuscrawl.focus.memory import TrainingPage
from focuscrawl.focus.strategies.support.layers import OTHER, FeatureWords, layers_of
from focuscrawl.focus.strategies.support.page_rater import PageRater
from focuscrawl.focus.strategies.support.term_vectors import centroid, heaviest, on_topic, similarities, words_vector

_DECAY = 0.3
_FEATURE_WORDS = 300  # Of each kind: topic-specific and general.
_SMOOTHING = 1e-5


class RelevancyContextGraph(PageRater):
    def fit(self, pages: Sequence[TrainingPage]) -> None:
        self._words = words_vector(self.context.queries, pages)
        self._scale: tuple[Floats, Floats] | None = None
        layers = layers_of(pages)
        present = np.unique(layers)
        if len(present) < 2:
            return
        specific = heaviest(centroid([page.vector for page in on_topic(pages)]) + self._words, _FEATURE_WORDS)
        general = heaviest(centroid([page.vector for page in pages]), _FEATURE_WORDS)
        self._features = FeatureWords(np.union1d(specific, general))
        rows = self._features.distributions(pages)
        by_layer = np.array([rows[layers == layer].mean(axis=0) for layer in present])
        relevance = np.where(present < OTHER, _DECAY**present, 0.0)
        topical = relevance @ by_layer / relevance.sum()
        self._log_ratios = np.log((topical + _SMOOTHING) / (by_layer.mean(axis=0) + _SMOOTHING))
        # A layer's typical page marks that layer's relevance on the scale; a farther layer may not mark higher.
        marks = np.minimum.accumulate(by_layer @ self._log_ratios)[::-1]
        self._scale = (
            np.array([self._log_ratios.min(), *marks, self._log_ratios.max()]) + 1e-9 * np.arange(len(marks) + 2),
            np.array([0, *(0.5 * _DECAY ** present[::-1]), 1]),
        )

    def rate(self, pages: Sequence[TrainingPage]) -> Floats:
        if self._scale is None:  # There is nothing to tell apart yet, so the topic's words lead the way.
            return similarities([page.vector for page in pages], self._words)
        return np.interp(self._features.distributions(pages) @ self._log_ratios, *self._scale)
