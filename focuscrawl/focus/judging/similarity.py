"""How much pages resemble the on-topic ones. A remembered page is always measured without its own vote."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from focuscrawl.core.records import Floats, Ints, TermVector
from focuscrawl.focus.calibration import Features
from focuscrawl.focus.memory import term_matrix

_RIDGE = 1.0
# Each slack is added to a denominator, so that little evidence gives a small value.
_PAGES_SLACK, _SPREAD_SLACK, _LENGTH_SLACK, _MEAN_SLACK = 20, 3, 0.1, 10
_NEAR_SLACK, _FAR_SLACK, _CONTRAST_SLACK = 0.05, 0.3, 0.05
_USUAL_NEAR_SLACK, _USUAL_RIDGE_SLACK = 0.02, 0.03
_NEAREST = 1.5  # Times the usual on-topic page's nearness.


class PageSpace:
    """Pages as rows of about unit length, sparse or dense."""

    def __init__(self, name: str, rows: Any, trust: Floats) -> None:
        self.name, self.rows = name, rows
        kernel = (rows @ rows.T).toarray() if sparse.issparse(rows) else rows @ rows.T
        self.squares = kernel.diagonal().copy()
        kernel[np.diag_indices_from(kernel)] += _RIDGE / trust
        # Cholesky in single precision takes a sixth of the time of a general inverse.
        upper = lapack.spotri(
            lapack.spotrf(kernel.astype(np.float32, copy=False).T, overwrite_a=True)[0], overwrite_c=True
        )[0]
        self.inverse = upper + np.triu(upper, 1).T


class TermSpace(PageSpace):
    """TF-IDF, reweighted by this crawl: terms that all of its pages share count little, and so do one-offs."""

    def __init__(self, vectors: Sequence[TermVector], trust: Floats) -> None:
        rows, terms = term_matrix(vectors)
        spread = np.bincount(rows.indices, minlength=len(terms))
        self._terms, self._terms_and_none = terms, np.append(terms, -1)

        def worth(pages: Ints) -> Floats:
            return np.sqrt(np.log((len(vectors) + _PAGES_SLACK) / (pages + _SPREAD_SLACK)) * np.log1p(pages)).astype(
                np.float32
            ) * (pages > 1)

        shared = rows.power(2) @ (spread > 1)
        self._usually_shared = float(np.median(shared)) + 1e-6
        self.familiarity = np.sqrt(shared / self._usually_shared).clip(0, 1)
        self._worth_when_new = np.append(worth(spread + 1), 0)
        super().__init__("terms", self._rows(rows.data * worth(spread)[rows.indices], rows.indices, rows.indptr), trust)

    def familiarity_of(self, vectors: Sequence[TermVector]) -> Floats:
        """How much of each page is in terms that other pages use too, against what is usual in this crawl."""
        shared = [(vector.weights[self._columns(vector.ids) < len(self._terms)] ** 2).sum() for vector in vectors]
        return np.asarray(np.sqrt(np.array(shared) / self._usually_shared).clip(0, 1))

    def project(self, vectors: Sequence[TermVector]) -> Any:
        columns = self._columns(np.concatenate([vector.ids for vector in vectors]))
        weights = np.concatenate([vector.weights for vector in vectors]) * self._worth_when_new[columns]
        return self._rows(weights, columns, np.cumsum([0, *(len(vector.ids) for vector in vectors)]))

    def _columns(self, ids: Ints) -> Ints:
        """A term that no remembered page has gets the column after the last."""
        columns = np.searchsorted(self._terms, ids)
        columns[self._terms_and_none[columns] != ids] = len(self._terms)
        return columns

    def _rows(self, weights: Floats, columns: Ints, offsets: Ints) -> Any:
        count, kept = len(offsets) - 1, weights > 0
        row_of = np.repeat(np.arange(count), np.diff(offsets))
        # The slack keeps a page that shares only a word or two with the crawl from looking just like them.
        lengths = np.sqrt(np.bincount(row_of, weights**2, count) + _LENGTH_SLACK).astype(np.float32)
        parts = ((weights / lengths[row_of])[kept], columns[kept], np.append(0, np.cumsum(kept))[offsets])
        return sparse.csr_array(parts, shape=(count, len(self._terms)))


class MeaningSpace(PageSpace):
    def __init__(self, embeddings: Floats, trust: Floats) -> None:
        self._centre = embeddings.sum(axis=0) / (len(embeddings) + _MEAN_SLACK)
        super().__init__("meaning", self.project(embeddings), trust)

    def project(self, embeddings: Floats) -> Floats:
        centred = embeddings - self._centre
        return np.asarray(centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9))


class Centroid:
    """Cosine to a weighted mean. The slack keeps a mean of a few doubtful pages from counting in full."""

    def __init__(self, space: PageSpace, weights: Floats, slack: float = _FAR_SLACK) -> None:
        self._total = weights @ space.rows
        square = float(self._total @ self._total)
        self._length = np.sqrt(square) + slack
        dots = space.rows @ self._total
        others = np.sqrt((square - 2 * weights * dots + weights**2 * space.squares).clip(0))
        self.held_out: Floats = ((dots - weights * space.squares) / (others + slack)).clip(0)

    def of(self, rows: Any) -> Floats:
        return np.asarray(rows @ self._total / self._length).clip(0)


class ExampleSimilarity:
    """How much more a page resembles some examples than it resembles the crawl's pages at large."""

    def __init__(self, space: PageSpace, members: Floats, crowd: Floats) -> None:
        weights = members / max(members.sum(), 1) - (members.sum() > 0) * crowd / (crowd.sum() + 1)
        self._direction = weights @ space.rows
        self.held_out: Floats = space.rows @ self._direction - weights * space.squares

    def of(self, rows: Any) -> Floats:
        return np.asarray(rows @ self._direction)


class FeedbackSimilarity:
    """Features from one space, given how likely each remembered page is to be on topic."""

    def __init__(self, space: PageSpace, beliefs: Floats, trust: Floats) -> None:
        self._name = space.name
        sure = trust * beliefs**2
        self._near = Centroid(space, sure, slack=_NEAR_SLACK)
        self._far = Centroid(space, trust * (1 - beliefs) ** 2)
        self._mean = float(beliefs.sum() / (len(beliefs) + _MEAN_SLACK))
        dual = space.inverse @ (beliefs - self._mean)
        self._direction = dual @ space.rows
        ridge = (beliefs - dual / space.inverse.diagonal()).clip(0)
        # Broad topics hang together less than narrow ones, so a page is held against the usual on-topic page.
        self._usual_near = sure @ self._near.held_out / (sure.sum() + 1e-9) + _USUAL_NEAR_SLACK
        self._usual_ridge = sure @ ridge / (sure.sum() + 1e-9) + _USUAL_RIDGE_SLACK
        self.held_out = self._features(self._near.held_out, self._far.held_out, ridge)

    def of(self, rows: Any) -> Features:
        return self._features(self._near.of(rows), self._far.of(rows), (rows @ self._direction + self._mean).clip(0))

    def _features(self, near: Floats, far: Floats, ridge: Floats) -> Features:
        return {
            f"{self._name}_near": (near / self._usual_near).clip(0, _NEAREST),
            f"{self._name}_contrast": (near - far) / (near + far + _CONTRAST_SLACK),
            f"{self._name}_ridge": np.sqrt(ridge / self._usual_ridge).clip(0, 1),
        }
