"""A link takes its page's TF-IDF similarity to the topic: the user's words and examples, with no feedback."""

from collections.abc import Sequence

from focuscrawl.focus.inheritance import PageRater
from focuscrawl.focus.memory import Visit
from focuscrawl.focus.term_vectors import centroid, similarities, unit, words_vector
from focuscrawl.records import Floats


class BestFirst(PageRater):
    def fit(self, visits: Sequence[Visit]) -> None:
        examples = centroid([visit.bag for visit in visits if visit.label])
        self._topic = unit(words_vector(self.knowledge.analyst, visits) + examples)

    def rate(self, visits: Sequence[Visit]) -> Floats:
        return similarities([visit.bag for visit in visits], self._topic)
