"""The topic's own linear classifiers, which a crawl fits again and again on its pages and links."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from focuscrawl.core.records import Floats, Ints, TermVector
from focuscrawl.focus.memory import by_term_id
from focuscrawl.focus.text.word_vectors import unit_rows

FIRST_LESSON = 8  # Fewer rows teach a classifier nothing.
_PAGES_SLACK, _SPREAD_SLACK, _MEAN_SLACK = 20, 3, 10
_COMMON_TERM = 1 / 20  # Of the rows.
_LENGTH_SLACK = 0.1  # Keeps a row that shares only a word or two with the others from looking just like them.


class Direction(NamedTuple):
    """A linear score. `held_out` is that of each row that it was fitted on, without the row's own vote."""

    weights: Floats
    held_out: Floats


class Space:
    """Rows of about unit length, sparse or dense."""

    def __init__(self, rows: Any) -> None:
        self.rows = rows
        self._squares = np.asarray((rows * rows).sum(axis=1))

    def mean_of(self, votes: Floats) -> Direction:
        """A weighted mean of the rows. Negative votes subtract."""
        weights = votes.astype(np.float32) @ self.rows
        return Direction(weights, self.rows @ weights - votes * self._squares)

    def classifier(self, targets: Floats, trust: Floats) -> Direction:
        """Ridge regression on the targets, less their mean, with its leave-one-out scores.

        scikit-learn's RidgeCV gives the same, but takes several times as long, and a second and 60 MiB to import.
        """
        if len(targets) < FIRST_LESSON or not self._squares.any():
            return self.mean_of(np.zeros(len(targets)))
        from scipy.linalg.lapack import spotrf, strtri

        products, centred = _products(self.rows), (targets - targets.mean()).astype(np.float32)
        products[np.diag_indices(len(targets))] += 1 / trust
        root = strtri(spotrf(products.T, overwrite_a=True)[0], overwrite_c=True)[0]  # Of the products' inverse.
        votes = root @ (centred @ root)
        return Direction(votes @ self.rows, centred - votes / np.einsum("ij,ij->i", root, root))


class TermSpace(Space):
    """TF-IDF, reweighted by these rows: terms that all of them share count little, and one-offs count nothing."""

    def __init__(self, vectors: Sequence[TermVector]) -> None:
        ids = np.concatenate([np.zeros(0, np.int32), *(vector.ids for vector in vectors)])
        terms, spread = np.unique(ids, return_counts=True)
        self.terms, spread = terms[spread > 1], spread[spread > 1]
        worth = np.sqrt(np.log((len(vectors) + _PAGES_SLACK) / (spread + _SPREAD_SLACK)) * np.log1p(spread))
        self.worth = by_term_id(self.terms, worth)
        self._column_of = by_term_id(self.terms, np.arange(len(self.terms)))
        super().__init__(self.project(vectors))

    def project(self, vectors: Sequence[TermVector]) -> Any:
        ids = np.concatenate([np.zeros(0, np.int32), *(vector.ids for vector in vectors)])
        weights = np.concatenate([np.zeros(0, np.float32), *(vector.weights for vector in vectors)]) * self.worth[ids]
        rows = np.repeat(np.arange(len(vectors)), [len(vector.ids) for vector in vectors])
        weights, ids, rows = weights[weights > 0], ids[weights > 0], rows[weights > 0]
        weights /= lengths_of(np.bincount(rows, weights**2, len(vectors)))[rows]
        offsets = np.searchsorted(rows, np.arange(len(vectors) + 1)).astype(np.int32)
        return sparse.csr_array(
            (weights, self._column_of[ids].astype(np.int32), offsets), shape=(len(vectors), len(self.terms))
        )

    def table_of(self, direction: Direction) -> Floats:
        """The weight of each term id in a vector that has not been projected, before its length is divided out."""
        return by_term_id(self.terms, direction.weights * self.worth[self.terms])


class MeaningSpace(Space):
    """What sets each row's meaning apart from that of the others."""

    def __init__(self, meanings: Floats) -> None:
        self._centre = meanings.sum(axis=0) / (len(meanings) + _MEAN_SLACK)
        super().__init__(self.project(meanings))

    def project(self, meanings: Floats) -> Floats:
        return unit_rows((meanings - self._centre) * meanings.any(axis=1, keepdims=True))


def _products(rows: Any) -> Floats:
    """Of each row with each. Dense products are quicker for common terms, and sparse ones for the rest."""
    if not sparse.issparse(rows):
        return np.asarray(rows @ rows.T)
    is_common = np.bincount(rows.indices, minlength=rows.shape[1]) > rows.shape[0] * _COMMON_TERM
    common, rare = rows[:, is_common].toarray(), rows[:, ~is_common]
    return np.asarray(common @ common.T + (rare @ rare.T).toarray())


def lengths_of(squares: Floats) -> Floats:
    return np.asarray(np.sqrt(squares + _LENGTH_SLACK), np.float32)


def contrast(members: Floats, others: Floats) -> Floats:
    """Votes for the mean of the members less the mean of the others; none at all if there are no members."""
    total = members.sum()
    return np.asarray(members / max(total, 1) - min(total, 1) * others / (others.sum() + 1))


def term_matrix(vectors: Sequence[TermVector]) -> tuple[sparse.csr_array, Ints]:
    """One row a vector, one column for each term that occurs, and the columns' term ids."""
    terms, columns = np.unique(np.concatenate([vector.ids for vector in vectors]), return_inverse=True)
    offsets = np.cumsum([0, *(len(vector.ids) for vector in vectors)], dtype=np.int32)
    weights = np.concatenate([vector.weights for vector in vectors])
    return sparse.csr_array((weights, columns.astype(np.int32), offsets), shape=(len(vectors), len(terms))), terms
