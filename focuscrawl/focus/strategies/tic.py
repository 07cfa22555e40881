"""The Topic-based Intelligent Crawler: follow the hubs around the seeds whose topic is like the seeds'.

Each refit is one cycle, and the pages found on topic are the next cycle's seeds. A page's vector is its cleaned text.
"""

from collections.abc import Sequence

import numpy as np

from focuscrawl.core.records import Floats, TermVector
from focuscrawl.focus.memory import TrainingPage
from focuscrawl.focus.strategies.support.page_rater import PageRater
from focuscrawl.focus.strategies.support.term_vectors import (
    centroid,
    key_terms,
    on_topic,
    similarities,
    unit,
    words_vector,
)

_TOPIC_TERMS = 30
_ALIKE = 0.5  # A hub must be this much like the seeds' topic, where the median seed is 1.


class TopicCycles(PageRater):
    def fit(self, pages: Sequence[TrainingPage]) -> None:
        seeds = on_topic(pages)
        self._seeds = frozenset(seed.id for seed in seeds)
        self._cited = frozenset(target for seed in seeds for target in seed.outlinks.tolist())
        topics = _topics_of(seeds)
        self._topic = unit(centroid(topics) + words_vector(self.context.queries, pages))
        self._threshold = _ALIKE * float(np.median(similarities(topics, self._topic))) if seeds else 1.0

    def rate(self, pages: Sequence[TrainingPage]) -> Floats:
        """Hubs on a like topic fill the upper half of the scale. The rest wait until those run out."""
        likeness = similarities(_topics_of(pages), self._topic)
        strength = np.array([self._hub_strength(page) for page in pages])
        followed = (strength > 0) & (likeness >= self._threshold)
        return np.where(followed, 1 + np.sqrt(likeness * strength), likeness) / 2

    def _hub_strength(self, page: TrainingPage) -> float:
        """The share of its links that lead to seeds. Being a seed, or linked from one, counts as one such link."""
        to_seeds = len(self._seeds.intersection(page.outlinks.tolist()))
        return (to_seeds + (page.id in self._seeds or page.id in self._cited)) / (len(page.outlinks) + 5)


def _topics_of(pages: Sequence[TrainingPage]) -> list[TermVector]:
    return [key_terms(page.vector, _TOPIC_TERMS) for page in pages]
