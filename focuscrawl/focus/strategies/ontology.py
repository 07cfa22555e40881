"""Rate a page by its concepts: their similarity to the seed documents, to its source page and to its level."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from focuscrawl.focus.concepts import ConceptSpace, derived_concepts
from focuscrawl.focus.inheritance import PageRater
from focuscrawl.focus.memory import Visit
from focuscrawl.focus.ontology_file import topic_concepts
from focuscrawl.focus.ranker import Knowledge
from focuscrawl.focus.term_vectors import centroid, heaviest, on_topic, unit
from focuscrawl.focus.wordnet import open_wordnet
from focuscrawl.records import Document, Floats

_SEEDS_WEIGHT, _SOURCE_WEIGHT, _LEVEL_WEIGHT = 0.7, 0.15, 0.15
_SEED_DOCUMENTS = 20
_KEY_TERMS = 100


class OntologyGuided(PageRater):
    def __init__(self, knowledge: Knowledge) -> None:
        super().__init__(knowledge)
        analyst = knowledge.analyst
        concepts = topic_concepts(analyst.topic)
        self._wordnet = None if concepts else open_wordnet(knowledge.wordnet_folder)
        self._key_terms: list[int] | None = None
        self._words = Visit(0, analyst.bag(Document("", text=". ".join(analyst.topic.phrases))))
        if concepts:
            self._space = ConceptSpace(concepts, analyst)

    def fit(self, visits: Sequence[Visit]) -> None:
        seeds = on_topic(visits)[: max(_SEED_DOCUMENTS, sum(bool(visit.label) for visit in visits))]
        if self._wordnet:
            terms = sorted(heaviest(centroid([seed.bag for seed in seeds]), _KEY_TERMS).tolist())
            if terms != self._key_terms:
                analyst, self._key_terms = self.knowledge.analyst, terms
                self._space = ConceptSpace(derived_concepts(self._wordnet, analyst, terms), analyst)
        self._seeds = unit(self._space.vectors([self._words, *seeds]).sum(axis=0))
        fetched = [visit for visit in visits if visit.lead]
        self._counted = {visit.id for visit in fetched}
        self._levels: dict[int, tuple[sparse.csr_array, int]] = {}  # By depth: the sum of the vectors, and their count.
        if fetched:
            vectors, depths = self._space.vectors(fetched), _depths(fetched)
            for depth in np.unique(depths).tolist():
                members = sparse.csr_array(1.0 * (depths == depth)[None, :])
                self._levels[depth] = members @ vectors, members.nnz

    def rate(self, visits: Sequence[Visit]) -> Floats:
        sources = [self.memory.visits.get(visit.lead.parent) if visit.lead else None for visit in visits]
        known = np.array([source is not None for source in sources])
        both = self._space.vectors([*visits, *filter(None, sources)])
        vectors = both[: len(visits)]
        to_seeds = vectors @ self._seeds
        to_source = to_seeds.copy()  # The seed documents stand in for a missing source.
        to_source[known] = (vectors[known] * both[len(visits) :]).sum(axis=1)
        to_level = self._level_similarity(visits, vectors, to_seeds)
        return _SEEDS_WEIGHT * to_seeds + _SOURCE_WEIGHT * to_source + _LEVEL_WEIGHT * to_level

    def _level_similarity(self, visits: Sequence[Visit], vectors: sparse.csr_array, if_alone: Floats) -> Floats:
        """The mean similarity to the other pages at the same depth."""
        depths, counted = _depths(visits), np.array([visit.id in self._counted for visit in visits])
        total, others = -(vectors * vectors).sum(axis=1) * counted, -1.0 * counted
        for depth in self._levels.keys() & set(depths.tolist()):
            level, size = self._levels[depth]
            total += (depths == depth) * (vectors @ level.toarray()[0])
            others += (depths == depth) * size
        return np.where(others > 0, total / others.clip(1), if_alone)


def _depths(visits: Sequence[Visit]) -> Floats:
    return np.array([visit.lead.depth if visit.lead else 0 for visit in visits])
