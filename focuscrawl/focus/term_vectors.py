"""Term vectors of the topic and of pages, as the classic strategies use them."""

from collections.abc import Sequence

import numpy as np

from focuscrawl.focus.analysis import Analyst
from focuscrawl.focus.learner import ON_TOPIC
from focuscrawl.focus.link_features import Groups
from focuscrawl.focus.memory import Visit
from focuscrawl.focus.text import TERM_SPACE, term_id
from focuscrawl.records import Bag, Floats, Ints


def on_topic(visits: Sequence[Visit]) -> list[Visit]:
    """The surest first: the user's examples and labels, then the judge's verdicts."""
    return sorted((v for v in visits if v.score >= ON_TOPIC), key=lambda visit: (not visit.label, -visit.score))


def unit(vector: Floats) -> Floats:
    return vector / (float(np.sqrt(np.square(vector).sum())) or 1.0)


def words_vector(analyst: Analyst, visits: Sequence[Visit]) -> Floats:
    """The topic's own words by term id, as the languages of these pages stem them."""
    vector = np.zeros(TERM_SPACE, np.float32)
    for language in {"", *(visit.language for visit in visits)}:
        for phrase in analyst.query(language).wanted:
            for term, share in phrase.shares.items():
                vector[term_id(term)] = max(vector[term_id(term)], share)
    return unit(vector)


def centroid(bags: Sequence[Bag]) -> Floats:
    """The bags' mean direction by term id; all zero if there are none."""
    vector = np.zeros(TERM_SPACE, np.float32)
    for bag in bags:
        vector[bag.ids] += bag.weights
    return unit(vector)


def laid_out(bags: Sequence[Bag]) -> tuple[Ints, Floats, Groups]:
    """The ids and weights of all these bags, end to end."""
    ids = np.concatenate([np.zeros(0, np.int32), *(bag.ids for bag in bags)])
    weights = np.concatenate([np.zeros(0, np.float32), *(bag.weights for bag in bags)])
    return ids, weights, Groups(np.array([len(bag.ids) for bag in bags], np.int64))


def similarities(bags: Sequence[Bag], vector: Floats) -> Floats:
    ids, weights, groups = laid_out(bags)
    return groups.total(weights * vector[ids])


def key_terms(bag: Bag, count: int) -> Bag:
    """The heaviest terms, heaviest first, at unit length."""
    kept = np.argsort(-bag.weights, kind="stable")[:count]
    return bag._replace(ids=bag.ids[kept], weights=unit(bag.weights[kept]))


def heaviest(vector: Floats, count: int) -> Ints:
    ids = np.flatnonzero(vector > 0)
    return ids[np.argsort(-vector[ids], kind="stable")[:count]]
