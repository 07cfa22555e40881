"""Rate a page by its concepts: their similarity to the seed documents, to its source page and to its level."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from focuscrawl.core.records import Document, Floats
from focuscrawl.focus.context import FocusContext
from focuscrawl.focus.memory import TrainingPage
from focuscrawl.focus.strategies.support.concepts import ConceptSpace, derived_concepts
from focuscrawl.focus.strategies.support.ontology_file import topic_concepts
from focuscrawl.focus.strategies.support.page_rater import PageRater
from focuscrawl.focus.strategies.support.term_vectors import centroid, heaviest, on_topic, unit
from focuscrawl.focus.text.wordnet import open_wordnet

_SEEDS_WEIGHT, _SOURCE_WEIGHT, _LEVEL_WEIGHT = 0.7, 0.15, 0.15
_SEED_DOCUMENTS = 20
_KEY_TERMS = 100


class OntologyGuided(PageRater):
    def __init__(self, context: FocusContext) -> None:
        super().__init__(context)
        queries = context.queries
        concepts = topic_concepts(context.topic)
        self._wordnet = None if concepts else open_wordnet(context.wordnet_folder)
        self._key_terms: list[int] | None = None
        self._words = TrainingPage(0).read(Document("", text=". ".join(queries.phrases)))
        if concepts:
            self._space = ConceptSpace(concepts, queries)

    def fit(self, pages: Sequence[TrainingPage]) -> None:
        seeds = on_topic(pages)[: max(_SEED_DOCUMENTS, sum(bool(page.label) for page in pages))]
        if self._wordnet:
            terms = sorted(heaviest(centroid([seed.vector for seed in seeds]), _KEY_TERMS).tolist())
            if terms != self._key_terms:
                queries, self._key_terms = self.context.queries, terms
                self._space = ConceptSpace(derived_concepts(self._wordnet, queries, terms), queries)
        self._seeds = unit(self._space.vectors([self._words, *seeds]).sum(axis=0))
        fetched = [page for page in pages if page.record]
        self._counted = {page.id for page in fetched}
        self._levels: dict[int, tuple[sparse.csr_array, int]] = {}  # By depth: the sum of the vectors, and their count.
        if fetched:
            vectors, depths = self._space.vectors(fetched), _depths(fetched)
            for depth in np.unique(depths).tolist():
                members = sparse.csr_array(1.0 * (depths == depth)[None, :])
                self._levels[depth] = members @ vectors, members.nnz

    def rate(self, pages: Sequence[TrainingPage]) -> Floats:
        sources = [self.memory.pages.get(page.record.parent) if page.record else None for page in pages]
        known = np.array([source is not None for source in sources])
        both = self._space.vectors([*pages, *filter(None, sources)])
        vectors = both[: len(pages)]
        to_seeds = vectors @ self._seeds
        to_source = to_seeds.copy()  # The seed documents stand in for a missing source.
        to_source[known] = (vectors[known] * both[len(pages) :]).sum(axis=1)
        to_level = self._level_similarity(pages, vectors, to_seeds)
        return _SEEDS_WEIGHT * to_seeds + _SOURCE_WEIGHT * to_source + _LEVEL_WEIGHT * to_level

    def _level_similarity(self, pages: Sequence[TrainingPage], vectors: sparse.csr_array, if_alone: Floats) -> Floats:
        """The mean similarity to the other pages at the same depth."""
        depths, counted = _depths(pages), np.array([page.id in self._counted for page in pages])
        total, others = -(vectors * vectors).sum(axis=1) * counted, -1.0 * counted
        for depth in self._levels.keys() & set(depths.tolist()):
            level, size = self._levels[depth]
            total += (depths == depth) * (vectors @ level.toarray()[0])
            others += (depths == depth) * size
        return np.where(others > 0, total / others.clip(1), if_alone)


def _depths(pages: Sequence[TrainingPage]) -> Floats:
    return np.array([page.record.depth if page.record else 0 for page in pages])
