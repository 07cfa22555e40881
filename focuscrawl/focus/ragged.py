"""Work on many URLs' terms at once, although each has another number of them."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from focuscrawl.core.records import Floats, Ints
from focuscrawl.focus.text.lexicon import pack_terms


class RaggedGroups:
    """Values that belong to URLs, several to each, laid end to end."""

    def __init__(self, counts: Ints) -> None:
        self.counts = counts
        self._owner = np.repeat(np.arange(len(counts)), counts)

    def total(self, values: Floats) -> Floats:
        return np.bincount(self._owner, values, len(self.counts))

    def mean(self, values: Floats) -> Floats:
        """Drawn toward 0, as if each had one more value."""
        return self.total(values) / (self.counts + 1)

    def best(self, values: Floats) -> Floats:
        best, filled = np.zeros(len(self.counts)), self.counts > 0
        if len(values):
            best[filled] = np.maximum.reduceat(values, (np.cumsum(self.counts) - self.counts)[filled])
        return best


def unpack(chunks: Iterable[bytes], dtype: np.dtype) -> tuple[np.ndarray, RaggedGroups]:
    chunks = list(chunks)
    counts = np.fromiter(map(len, chunks), np.int64, len(chunks)) // dtype.itemsize
    return np.frombuffer(b"".join(chunks), dtype), RaggedGroups(counts)


_PACKED_TERMS = lru_cache(30_000)(pack_terms)


def term_groups(texts: Iterable[str]) -> tuple[Ints, RaggedGroups]:
    """The term ids in each of these strings of terms."""
    return unpack(map(_PACKED_TERMS, texts), np.dtype("i"))
