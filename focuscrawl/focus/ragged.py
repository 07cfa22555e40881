"""Work on many URLs' terms at once, although each has another number of them."""

from collections.abc import Iterable

import numpy as np

from focuscrawl.core.records import Floats, Ints
from focuscrawl.focus.text.lexicon import ids_of, term_id


class RaggedGroups:
    """Values that belong to URLs, several to each, laid end to end."""

    def __init__(self, counts: Ints) -> None:
        self.counts = counts
        self._owner, self._filled = np.arange(len(counts)).repeat(counts), counts.nonzero()[0]
        self._starts = (counts.cumsum() - counts)[self._filled]

    def total(self, values: Floats) -> Floats:
        return np.bincount(self._owner, values, len(self.counts))

    def mean(self, values: Floats) -> Floats:
        """Drawn toward 0, as if each had one more value."""
        return self.total(values) / (self.counts + 1)

    def best(self, values: Floats) -> Floats:
        best = np.zeros(len(self.counts))
        if len(values):
            best[self._filled] = np.maximum.reduceat(values, self._starts)
        return best


def unpack(chunks: Iterable[bytes], dtype: np.dtype) -> tuple[np.ndarray, RaggedGroups]:
    chunks = list(chunks)
    counts = np.fromiter(map(len, chunks), np.int64, len(chunks)) // dtype.itemsize
    return np.frombuffer(b"".join(chunks), dtype), RaggedGroups(counts)


def term_groups(texts: Iterable[str]) -> tuple[Ints, RaggedGroups]:
    """The term ids in each of these strings of terms."""
    ids = ids_of(" | ".join([*texts, ""]))
    is_end = ids == term_id("|")
    return ids[~is_end], RaggedGroups(np.diff(is_end.nonzero()[0], prepend=-1) - 1)
