"""A vector for each common word, so that "python" is near "django" before any page is read.

All languages share the first SHARED_AXES axes, and English has more of its own. benchmarks/word_vectors.py builds them.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from importlib.resources import files

import numpy as np

from focuscrawl.core.records import Floats, Ints, TermVector
from focuscrawl.focus.text.language import language_of, without_accents
from focuscrawl.focus.text.lexicon import TermTable

SHARED_AXES, ALL_AXES = 112, 304
FOLDER = files("focuscrawl.focus.text") / "vectors"
_LEVELS = 8  # Each axis has four bits, which count from minus this.


def unit_rows(rows: Floats) -> Floats:
    lengths = np.sqrt((rows * rows).sum(axis=-1, keepdims=True))
    return np.asarray(rows / (lengths + (lengths == 0)), np.float32)


class WordVectors:
    """One language's words, the commonest first. Row 0 is all zeros, and stands for any other word."""

    def __init__(self, code: str, words: Sequence[str], levels: Floats) -> None:
        # The rows stay in whole numbers, which take a quarter of the memory. Their scales give them unit length.
        self.levels = np.pad(levels.astype(np.int8), ((1, 0), (0, 0)))
        self.words = np.array(["", *words], np.dtypes.StringDType())
        self._scales = np.einsum("ij,ij->i", self.levels, self.levels, dtype=np.float32).clip(1) ** -0.5
        spell, self._stem = language_of(code).phrase_terms, language_of(code).stem
        self.row_of_term = {term: row for row in range(len(words), 0, -1) for term in spell(words[row - 1])}
        for term in sorted(term for term in self.row_of_term if not term.isascii()):  # As URLs and sections spell it.
            self.row_of_term.setdefault(without_accents(term), self.row_of_term[term])
        self.row_of = TermTable(lambda term: self.row_of_term.get(term, 0), np.int32)

    def of_vector(self, vector: TermVector) -> Floats:
        return self._direction(self.row_of[vector.ids], vector.weights)

    def rows_of_words(self, words: Sequence[str]) -> dict[str, int]:
        """By stem, the rows of those words that have their own: "cycling" is not just a form of "cycle"."""
        rows = {word: np.flatnonzero(self.words == word) for word in sorted(set(words))}
        return {self._stem(word): int(found[0]) for word, found in rows.items() if len(found)}

    def of_terms(self, weights: Mapping[str, float], own_rows: Mapping[str, int] = {}) -> Floats:
        rows = [own_rows.get(term) or self.row_of_term.get(term, 0) for term in weights]
        return self._direction(np.array(rows, int), np.array(list(weights.values()), np.float32))

    def along(self, direction: Floats) -> Callable[[Ints], Floats]:
        """A function that gives each term's product with the direction. It works out only those that are asked for."""
        products, axes = np.full(len(self.levels), np.nan, np.float32), direction[: self.levels.shape[1]]

        def products_of(ids: Ints) -> Floats:
            rows = self.row_of[ids]
            if len(new := rows[np.isnan(products.take(rows))]):
                new = np.unique(new)
                products[new] = np.einsum("ij,j->i", self.levels[new], axes.astype(np.float32)) * self._scales[new]
            return products.take(rows)

        return products_of

    def _direction(self, rows: Ints, weights: Floats) -> Floats:
        total = np.zeros(ALL_AXES, np.float32)
        total[: self.levels.shape[1]] = (weights * self._scales[rows]) @ self.levels.take(rows, 0).astype(np.float32)
        return unit_rows(total)


@lru_cache(maxsize=1)
def languages_with_vectors() -> list[str]:
    return sorted(path.name.removesuffix(".npz") for path in FOLDER.iterdir() if path.name.endswith(".npz"))


@lru_cache(maxsize=12)
def word_vectors(code: str) -> WordVectors:
    """A language that has no table gets an empty one."""
    path = FOLDER / f"{code}.npz"
    if not path.is_file():
        return WordVectors(code, [], np.zeros((0, SHARED_AXES)))
    with path.open("rb") as file, np.load(file) as stored:
        words, packed = stored["words"].tobytes().decode().split("\n"), stored["levels"]
    return WordVectors(code, words, np.hstack([packed >> 4, packed & 15]).astype(np.int8) - _LEVELS)
