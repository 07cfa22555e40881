"""The Similarity Concept Context Graph: layers of formal concepts, by their WordNet similarity to the core ones."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from focuscrawl.core.records import Floats, Ints, UrlRecord
from focuscrawl.focus.context import FocusContext
from focuscrawl.focus.memory import TrainingPage
from focuscrawl.focus.ragged import RaggedGroups, term_groups
from focuscrawl.focus.strategies.support.lattice import concept_lattice
from focuscrawl.focus.strategies.support.page_rater import PageRater, ties_by_discovery
from focuscrawl.focus.strategies.support.term_vectors import key_terms, laid_out, on_topic, similarities, words_vector
from focuscrawl.focus.text.wordnet import WordNet, open_wordnet

_PAGES, _KEY_TERMS, _ATTRIBUTES, _CONCEPTS = 40, 30, 120, 300  # These bound the lattice.
_CORE_CONCEPTS = 5
_LAYERS = 5
_EXTENT_WEIGHT = 0.3
_LEAST_KINSHIP = 0.8  # Any two nouns have some Wu-Palmer similarity.
_LEAST_MATCH = 0.6


class SimilarityConceptGraph(PageRater):
    def __init__(self, context: FocusContext) -> None:
        super().__init__(context)
        self._wordnet = open_wordnet(context.wordnet_folder)
        self.fit([])

    def fit(self, pages: Sequence[TrainingPage]) -> None:
        self._words = words_vector(self.context.queries, pages)
        keys = [key_terms(page.vector, _KEY_TERMS).ids.tolist() for page in on_topic(pages)[:_PAGES]]
        support = Counter(term for terms in keys for term in terms)
        topic_terms = np.flatnonzero(self._words).tolist()[: _ATTRIBUTES // 2]
        attributes = list(dict.fromkeys([*topic_terms, *(term for term, _ in support.most_common())]))[:_ATTRIBUTES]
        self._kinship = _WordNetSimilarity(self._wordnet, attributes)
        self._importance = np.array([1.0 if term in topic_terms else support[term] / len(keys) for term in attributes])
        concepts = concept_lattice([frozenset(terms).intersection(attributes) for terms in keys], _CONCEPTS)
        self._intents = np.array([[term in c.intent for term in attributes] for c in concepts], np.float32)
        if concepts:
            extents = np.array([[number in c.extent for number in range(len(keys))] for c in concepts], np.float32)
            closeness = self._closeness_to_core(extents, np.array(attributes))
            self._bands = np.ceil(closeness.clip(0.01, 1) * _LAYERS - 1e-4)  # The innermost layer is the highest.

    def rate(self, pages: Sequence[TrainingPage]) -> Floats:
        """A page lies in the innermost layer that has a concept which it matches."""
        vectors = [page.vector for page in pages]
        if not len(self._intents):  # No page is on topic yet, so the topic's words lead the way.
            return similarities(vectors, self._words) / (_LAYERS + 1)
        ids, _, groups = laid_out([key_terms(vector, _KEY_TERMS) for vector in vectors])
        held = self._kinship.nearest(ids, groups)
        matches = held @ self._intents.T / (self._intents.sum(axis=1) + 1)  # One shared term alone is no match.
        bands = ((matches >= _LEAST_MATCH) * self._bands).max(axis=1)
        return (bands + 0.999 * held @ self._importance / self._importance.sum()) / (_LAYERS + 1)

    def score(self, records: Sequence[UrlRecord]) -> Floats:
        """Within a layer, a link's anchor counts as much as its page."""
        bands, within = np.divmod(self.inherited(records) * (_LAYERS + 1) + 1e-9, 1)
        anchors = self._kinship.nearest(*term_groups(record.anchor_terms for record in records)) * self._importance
        return ties_by_discovery((bands + (within + anchors.max(axis=1, initial=0)) / 2) / (_LAYERS + 1), records)

    def _closeness_to_core(self, extents: Floats, attributes: Ints) -> Floats:
        """The core concepts are the largest, pages times terms, of those that hold a topic word."""
        widths, sizes = extents.sum(axis=1), self._intents.sum(axis=1)
        named = self._intents @ self._words[attributes] > 0
        ranked = np.argsort(-widths * sizes, kind="stable")
        kinship = self._kinship.between(attributes)
        closeness = np.zeros(len(extents))
        for core in (ranked[named[ranked]] if named.any() else ranked)[:_CORE_CONCEPTS]:
            shared_pages = extents @ extents[core] / np.maximum(widths, widths[core])
            nearest = kinship[:, self._intents[core] > 0].max(axis=1)
            shared_meaning = self._intents @ nearest / np.maximum(sizes, sizes[core])
            closeness = np.maximum(closeness, _EXTENT_WEIGHT * shared_pages + (1 - _EXTENT_WEIGHT) * shared_meaning)
        return closeness


class _WordNetSimilarity:
    """Wu-Palmer similarity to the lattice's terms. A term that WordNet lacks is like itself alone."""

    def __init__(self, wordnet: WordNet, attributes: list[int]) -> None:
        self._wordnet, self._attributes = wordnet, np.array(attributes, np.int64)
        ancestors = dict.fromkeys(synset for term in attributes for synset in wordnet.path(term))
        self._column_of = {synset: column for column, synset in enumerate(ancestors)}
        ancestry, self._depths = self._ancestry(self._attributes)
        self._descendants = ancestry.toarray().T

    def between(self, terms: Ints) -> Floats:
        """One row a term, one column an attribute."""
        ancestry, depths = self._ancestry(terms)
        # Two paths to the root share as many synsets as their lowest common ancestor is deep.
        similarity = 2 * (ancestry @ self._descendants) / np.add.outer(depths, self._depths).clip(1)
        kinship = ((similarity - _LEAST_KINSHIP) / (1 - _LEAST_KINSHIP)).clip(0, 1)
        return np.maximum(kinship, np.equal.outer(terms, self._attributes))

    def nearest(self, ids: Ints, groups: RaggedGroups) -> Floats:
        """For each group of terms, how near it comes to each attribute."""
        terms, slots = np.unique(ids, return_inverse=True)
        nearest, filled = np.zeros((len(groups.counts), len(self._attributes))), groups.counts > 0
        if len(ids):
            starts = np.cumsum(groups.counts) - groups.counts
            nearest[filled] = np.maximum.reduceat(self.between(terms)[slots], starts[filled])
        return nearest

    def _ancestry(self, terms: Ints) -> tuple[sparse.csr_array, Floats]:
        paths = [self._wordnet.path(term) for term in terms.tolist()]
        rows = [[self._column_of[synset] for synset in path if synset in self._column_of] for path in paths]
        columns = np.array([column for row in rows for column in row], np.int64)
        entries = np.ones(len(columns), np.float32), columns, np.cumsum([0, *map(len, rows)])
        depths = np.array([len(path) for path in paths], np.float32)
        return sparse.csr_array(entries, shape=(len(paths), len(self._column_of))), depths
