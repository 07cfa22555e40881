"""A link takes its page's TF-IDF similarity to the topic: the user's words and examples, with no feedback."""

from collections.abc import Sequence

from focuscrawl.core.records import Floats
from focuscrawl.focus.memory import TrainingPage
from focuscrawl.focus.strategies.support.page_rater import PageRater
from focuscrawl.focus.strategies.support.term_vectors import centroid, similarities, unit, words_vector


class BestFirst(PageRater):
    def fit(self, pages: Sequence[TrainingPage]) -> None:
        examples = centroid([page.vector for page in pages if page.label])
        self._topic = unit(words_vector(self.context.queries, pages) + examples)

    def rate(self, pages: Sequence[TrainingPage]) -> Floats:
        return similarities([page.vector for page in pages], self._topic)
