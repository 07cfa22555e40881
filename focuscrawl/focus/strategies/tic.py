"""The Topic-based Intelligent Crawler: follow the hubs around the seeds whose topic is like the seeds'.

Each refit is one cycle, and the pages found on topic are the next cycle's seeds. A page's bag is its cleaned text.
"""

from collections.abc import Sequence

import numpy as np

from focuscrawl.focus.inheritance import PageRater
from focuscrawl.focus.memory import Visit
from focuscrawl.focus.term_vectors import centroid, key_terms, on_topic, similarities, unit, words_vector
from focuscrawl.records import Bag, Floats

_TOPIC_TERMS = 30
_ALIKE = 0.5  # A hub must be this much like the seeds' topic, where the median seed is 1.


class TopicCycles(PageRater):
    def fit(self, visits: Sequence[Visit]) -> None:
        seeds = on_topic(visits)
        self._seeds = frozenset(seed.id for seed in seeds)
        self._cited = frozenset(target for seed in seeds for target in seed.outlinks.tolist())
        topics = _topics_of(seeds)
        self._topic = unit(centroid(topics) + words_vector(self.knowledge.analyst, visits))
        self._threshold = _ALIKE * float(np.median(similarities(topics, self._topic))) if seeds else 1.0

    def rate(self, visits: Sequence[Visit]) -> Floats:
        """Hubs on a like topic fill the upper half of the scale. The rest wait until those run out."""
        likeness = similarities(_topics_of(visits), self._topic)
        strength = np.array([self._hub_strength(visit) for visit in visits])
        followed = (strength > 0) & (likeness >= self._threshold)
        return np.where(followed, 1 + np.sqrt(likeness * strength), likeness) / 2

    def _hub_strength(self, visit: Visit) -> float:
        """The share of its links that lead to seeds. Being a seed, or linked from one, counts as one such link."""
        to_seeds = len(self._seeds.intersection(visit.outlinks.tolist()))
        return (to_seeds + (visit.id in self._seeds or visit.id in self._cited)) / (len(visit.outlinks) + 5)


def _topics_of(visits: Sequence[Visit]) -> list[Bag]:
    return [key_terms(visit.bag, _TOPIC_TERMS) for visit in visits]
