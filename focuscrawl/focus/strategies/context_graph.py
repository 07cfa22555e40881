"""Context graphs (Diligenti et al.): naive Bayes guesses how far a page lies before a target. Nearest goes first."""

from collections.abc import Sequence

import numpy as np

from focuscrawl.core.records import Floats
from focuscrawl.focus.memory import TrainingPage
from focuscrawl.focus.strategies.support.layers import OTHER, FeatureWords, layers_of
from focuscrawl.focus.strategies.support.page_rater import PageRater
from focuscrawl.focus.strategies.support.term_vectors import centroid, heaviest, on_topic, similarities, words_vector

_FEATURE_WORDS = 100
_PAGE_LENGTH = 40  # Every page counts as this many words, so that a long one is not classified with false certainty.
_SMOOTHING = 0.02
_LEAST_CONFIDENCE = 0.3


class ContextGraph(PageRater):
    def fit(self, pages: Sequence[TrainingPage]) -> None:
        self._words = words_vector(self.context.queries, pages)
        targets = [page.vector for page in on_topic(pages)]
        self._classes = np.zeros(0, np.int64)
        if not targets:
            return
        self._features = FeatureWords(heaviest(centroid(targets) + self._words, _FEATURE_WORDS))
        rows, layers = _PAGE_LENGTH * self._features.distributions(pages), layers_of(pages)
        self._classes = np.unique(layers)
        from sklearn.naive_bayes import MultinomialNB

        self._bayes = MultinomialNB(alpha=_SMOOTHING, fit_prior=False).fit(rows, layers)

    def rate(self, pages: Sequence[TrainingPage]) -> Floats:
        """One band of scores for each layer, and within it the likelier to be near a target the higher."""
        if len(self._classes) < 2:  # There is nothing to tell apart yet, so the topic's words lead the way.
            return similarities([page.vector for page in pages], self._words)
        chances = self._bayes.predict_proba(_PAGE_LENGTH * self._features.distributions(pages))
        layers = np.where(chances.max(axis=1) >= _LEAST_CONFIDENCE, self._classes[chances.argmax(axis=1)], OTHER)
        nearness = chances @ (1 - self._classes / OTHER)
        return (OTHER - layers + nearness) / (OTHER + 1)
