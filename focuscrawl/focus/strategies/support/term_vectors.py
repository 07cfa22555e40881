"""Term vectors of the topic and of pages, as the classic strategies use them."""

from collections.abc import Sequence

import numpy as np

from focuscrawl.core.records import Floats, Ints, TermVector
from focuscrawl.focus.memory import ON_TOPIC, TrainingPage
from focuscrawl.focus.ragged import RaggedGroups
from focuscrawl.focus.text.lexicon import TERM_SPACE, term_id
from focuscrawl.focus.text.queries import Queries


def on_topic(pages: Sequence[TrainingPage]) -> list[TrainingPage]:
    """The surest first: the user's examples and labels, then the judge's verdicts."""
    return sorted(
        (v for v in pages if v.score >= ON_TOPIC and v.teaches), key=lambda page: (not page.label, -page.score)
    )


def unit(vector: Floats) -> Floats:
    return vector / (float(np.sqrt(np.square(vector).sum())) or 1.0)


def words_vector(queries: Queries, pages: Sequence[TrainingPage]) -> Floats:
    """The topic's own words by term id, as the languages of these pages stem them."""
    vector = np.zeros(TERM_SPACE, np.float32)
    for language in dict.fromkeys(["", *(page.language for page in pages)]):
        for shares in queries.of(language).shares:
            for term, share in shares.items():
                vector[term_id(term)] = max(vector[term_id(term)], share)
    return unit(vector)


def centroid(vectors: Sequence[TermVector]) -> Floats:
    """The vectors' mean direction by term id; all zero if there are none."""
    total = np.zeros(TERM_SPACE, np.float32)
    for vector in vectors:
        total[vector.ids] += vector.weights
    return unit(total)


def laid_out(vectors: Sequence[TermVector]) -> tuple[Ints, Floats, RaggedGroups]:
    """The ids and weights of all these vectors, end to end."""
    ids = np.concatenate([np.zeros(0, np.int32), *(vector.ids for vector in vectors)])
    weights = np.concatenate([np.zeros(0, np.float32), *(vector.weights for vector in vectors)])
    return ids, weights, RaggedGroups(np.array([len(vector.ids) for vector in vectors], np.int64))


def similarities(vectors: Sequence[TermVector], vector: Floats) -> Floats:
    ids, weights, groups = laid_out(vectors)
    return groups.total(weights * vector[ids])


def key_terms(vector: TermVector, count: int) -> TermVector:
    """The heaviest terms, heaviest first, at unit length."""
    kept = np.argsort(-vector.weights, kind="stable")[:count]
    return vector._replace(ids=vector.ids[kept], weights=unit(vector.weights[kept]))


def heaviest(vector: Floats, count: int) -> Ints:
    ids = np.flatnonzero(vector > 0)
    return ids[np.argsort(-vector[ids], kind="stable")[:count]]
