"""The shipped tables of word vectors. benchmarks/word_vectors.py builds them."""

from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from focuscrawl.core.records import Floats, Ints
from focuscrawl.focus.text.language import TERM_SPACE, term_id


class WordTable(NamedTuple):
    row_of: Ints  # By term id. Row 0 is all zeros.
    rows: Floats  # Small integers.
    scales: Floats  # What brings each row to unit length.

    def cosine(self, first: str, second: str) -> float | None:
        """None unless both terms are known."""
        pair = self.row_of[[term_id(first), term_id(second)]]
        one, other = self.rows[pair] * self.scales[pair, None]
        return float(one @ other) if pair.all() else None


@lru_cache(maxsize=8)
def word_table(language: str) -> WordTable | None:
    path = files("focuscrawl.focus.text") / "vectors" / f"{language}.npz"
    if not path.is_file():
        return None
    with path.open("rb") as file, np.load(file) as stored:
        ids, rows = stored["ids"], np.pad(stored["rows"], ((1, 0), (0, 0)))
    row_of = np.zeros(TERM_SPACE, np.uint16)
    row_of[ids] = np.arange(1, len(ids) + 1)
    return WordTable(row_of, rows, (np.einsum("ij,ij->i", rows, rows, dtype=np.float32) + 1e-9) ** -0.5)
