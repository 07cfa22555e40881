"""Context graphs (Diligenti et al.): naive Bayes guesses how far a page lies before a target. Nearest goes first."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from focuscrawl.focus.inheritance import PageRater
from focuscrawl.focus.layers import OTHER, FeatureWords, layers_of
from focuscrawl.focus.memory import Visit
from focuscrawl.focus.term_vectors import centroid, heaviest, on_topic, similarities, words_vector
from focuscrawl.records import Floats

_FEATURE_WORDS = 100
_PAGE_LENGTH = 40  # Every page counts as this many words, so that a long one is not classified with false certainty.
_SMOOTHING = 0.02
_LEAST_CONFIDENCE = 0.3


class ContextGraph(PageRater):
    def fit(self, visits: Sequence[Visit]) -> None:
        self._words = words_vector(self.knowledge.analyst, visits)
        targets = [visit.bag for visit in on_topic(visits)]
        self._classes = np.zeros(0, np.int64)
        if not targets:
            return
        self._features = FeatureWords(heaviest(centroid(targets) + self._words, _FEATURE_WORDS))
        pages, layers = _PAGE_LENGTH * self._features.distributions(visits), layers_of(visits)
        self._classes = np.unique(layers)
        counts = np.array([pages[layers == layer].sum(axis=0) for layer in self._classes]) + _SMOOTHING
        self._log_likelihoods = np.log(counts / counts.sum(axis=1, keepdims=True))

    def rate(self, visits: Sequence[Visit]) -> Floats:
        """One band of scores for each layer, and within it the likelier to be near a target the higher."""
        if len(self._classes) < 2:  # There is nothing to tell apart yet, so the topic's words lead the way.
            return similarities([visit.bag for visit in visits], self._words)
        chances = softmax(_PAGE_LENGTH * self._features.distributions(visits) @ self._log_likelihoods.T, axis=1)
        layers = np.where(chances.max(axis=1) >= _LEAST_CONFIDENCE, self._classes[chances.argmax(axis=1)], OTHER)
        nearness = chances @ (1 - self._classes / OTHER)
        return (OTHER - layers + nearness) / (OTHER + 1)
