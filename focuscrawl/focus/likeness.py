"""How much pages resemble the on-topic ones. A remembered page is always measured without its own vote."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from focuscrawl.focus.calibration import Features
from focuscrawl.focus.memory import term_matrix
from focuscrawl.records import Bag, Floats

_RIDGE = 1.0


class Space:
    """Pages as unit vectors, sparse or dense. `sharp` rows play down what all of the crawl's pages share."""

    def __init__(self, name: str, rows: Any, sharp: Any, trust: Floats) -> None:
        self.name, self.rows, self.sharp = name, rows, sharp
        kernel = sharp @ sharp.T
        kernel = kernel.toarray() if sparse.issparse(kernel) else kernel
        kernel[np.diag_indices_from(kernel)] += _RIDGE / trust
        self.inverse = np.linalg.inv(kernel.astype(np.float32))


class Centroid:
    """Cosine to a weighted mean. The slack keeps a mean of a few doubtful pages from counting in full."""

    _SLACK = 0.3

    def __init__(self, rows: Any, weights: Floats) -> None:
        self._total = weights @ rows
        square = float(self._total @ self._total)
        self._length = np.sqrt(square) + self._SLACK
        dots = rows @ self._total
        others = np.sqrt((square - 2 * weights * dots + weights**2).clip(0))
        self.held_out: Floats = (dots - weights * (dots > 0)) / (others + self._SLACK)

    def of(self, rows: Any) -> Floats:
        return np.asarray(rows @ self._total / self._length)


class Likeness:
    """Features from one space, given how likely each remembered page is to be on topic."""

    def __init__(self, space: Space, beliefs: Floats, trust: Floats) -> None:
        self._name = space.name
        sure = trust * beliefs**2
        self._near = Centroid(space.rows, sure)
        self._sharp = Centroid(space.sharp, sure)
        self._far = Centroid(space.sharp, trust * (1 - beliefs) ** 2)
        self._mean = float(beliefs.sum() / (len(beliefs) + 10))
        dual = space.inverse @ (beliefs - self._mean)
        self._direction = dual @ space.sharp
        ridge = beliefs - dual / space.inverse.diagonal()
        # Broad topics hang together less than narrow ones, so a page is also held against the usual on-topic page.
        self._usual_sharp = (sure @ self._sharp.held_out + 0.3) / (sure.sum() + 1)
        self._usual_ridge = (sure @ ridge.clip(0) + 0.5) / (sure.sum() + 1)
        self.held_out = self._features(self._near.held_out, self._sharp.held_out, self._far.held_out, ridge)

    def of(self, rows: Any, sharp: Any) -> Features:
        ridge = sharp @ self._direction + self._mean
        return self._features(self._near.of(rows), self._sharp.of(sharp), self._far.of(sharp), ridge)

    def _features(self, near: Floats, sharp: Floats, far: Floats, ridge: Floats) -> Features:
        near, sharp, far = near.clip(0), sharp.clip(0), far.clip(0)
        features = {
            "near": np.sqrt(near),
            "near_relative": np.sqrt((sharp / max(self._usual_sharp, 0.01)).clip(0, 2)),
            "contrast": (sharp - far) / (sharp + far + 0.05),
            "ridge": ridge.clip(-0.2, 1.1),
            "ridge_relative": np.sqrt((ridge / self._usual_ridge).clip(0, 1.5)),
        }
        return {f"{self._name}_{name}": values for name, values in features.items()}


class TermSpace(Space):
    def __init__(self, bags: Sequence[Bag], trust: Floats) -> None:
        rows, self.terms = term_matrix(bags)
        spread = np.bincount(rows.indices, minlength=len(self.terms))
        # The last entry serves terms that no remembered page has.
        self._rarity = np.sqrt(np.log((len(bags) + 20) / (np.append(spread, 0) + 3))).astype(np.float32)
        super().__init__("terms", rows, self._sharpen(rows.data, rows.indices, rows.indptr), trust)

    def project(self, bags: Sequence[Bag]) -> tuple[Any, Any]:
        """New pages as plain and as sharp rows."""
        ids = np.concatenate([bag.ids for bag in bags])
        weights = np.concatenate([bag.weights for bag in bags])
        offsets = np.cumsum([0, *(len(bag.ids) for bag in bags)])
        columns = np.searchsorted(self.terms, ids)
        columns[np.append(self.terms, -1)[columns] != ids] = len(self.terms)
        return self._known_part(weights, columns, offsets), self._sharpen(weights, columns, offsets)

    def _sharpen(self, weights: Floats, columns: Any, offsets: Any) -> Any:
        weights = weights * self._rarity[columns]
        row_of = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        lengths = np.sqrt(np.bincount(row_of, weights**2, len(offsets) - 1)).astype(np.float32)
        return self._known_part(weights / lengths[row_of], columns, offsets)

    def _known_part(self, weights: Floats, columns: Any, offsets: Any) -> Any:
        known = columns < len(self.terms)
        offsets = np.append(0, np.cumsum(known))[offsets]
        return sparse.csr_array((weights[known], columns[known], offsets), shape=(len(offsets) - 1, len(self.terms)))


class MeaningSpace(Space):
    def __init__(self, embeddings: Floats, trust: Floats) -> None:
        self._centre = embeddings.sum(axis=0) / (len(embeddings) + 10)
        super().__init__("meaning", *self.project(embeddings), trust)

    def project(self, embeddings: Floats) -> tuple[Floats, Floats]:
        centred = embeddings - self._centre
        return embeddings, centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9)
