"""The context graph: layers of pages by how many links they lie before an on-topic page."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from focuscrawl.core.records import Floats, Ints
from focuscrawl.focus.memory import ON_TOPIC, TrainingPage, adjacency
from focuscrawl.focus.strategies.support.term_vectors import laid_out
from focuscrawl.focus.text.lexicon import TERM_SPACE

DEPTH = 3
OTHER = DEPTH + 1  # The layer of pages with no short path to a target.


def layers_of(pages: Sequence[TrainingPage]) -> Ints:
    """0 for a target, 1 for a page that links to one, and so on, by the crawl's own links."""
    layers = np.array([0 if page.score >= ON_TOPIC else OTHER for page in pages], np.int64)
    links = adjacency(pages)
    for layer in range(1, OTHER):
        layers[(layers == OTHER) & (links @ (1.0 * (layers == layer - 1)) > 0)] = layer
    return layers


class FeatureWords:
    """A few feature words, and one more that stands for all the rest."""

    def __init__(self, terms: Ints) -> None:
        self._size = len(terms) + 1
        self._column = np.full(TERM_SPACE, len(terms), np.int32)
        self._column[terms] = np.arange(len(terms))

    def distributions(self, pages: Sequence[TrainingPage]) -> Floats:
        """One row a page: each word's share of its TF-IDF weight. An empty page holds only 'the rest'."""
        ids, weights, groups = laid_out([page.vector for page in pages])
        offsets = np.append(0, np.cumsum(groups.counts))
        rows = sparse.csr_array((weights, self._column[ids], offsets), shape=(len(pages), self._size)).toarray()
        rows[groups.counts == 0, -1] = 1
        return rows / rows.sum(axis=1, keepdims=True)
