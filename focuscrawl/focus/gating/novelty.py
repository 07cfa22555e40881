"""Tell whether a page says anything new."""

import numpy as np

_MEMORY_BITS = 23
_MIN_NEW_SHARE = 0.12
_ENOUGH_NEW = 30  # Shingles, about one a word. So many are new text even above a long standard notice.


class NoveltyFilter:
    """Remembers recent word shingles in fixed memory."""

    def __init__(self) -> None:
        self._seen = np.zeros(2**_MEMORY_BITS, np.uint8)
        self._added = 0

    def is_new(self, shingles: bytes, host: str) -> bool:
        salt = np.uint32(hash(host) & 0xFFFFFFFF)
        sample = np.frombuffer(shingles, "<u4")
        slots = ((sample ^ salt) * np.uint32(0x9E3779B1)) >> np.uint32(32 - _MEMORY_BITS)
        new = len(slots) - int(np.count_nonzero(self._seen[slots]))
        self._seen[slots] = 3
        self._added += new
        if self._added > len(self._seen) / 10:  # Forget what has not recurred lately.
            self._seen >>= 1
            self._added = 0
        # The sample holds the page's lowest hashes, so its highest tells what part of the page it is.
        part = (int(sample[-1]) + 1) / 2**32 if len(sample) > 100 else 1.0
        return new >= max(2, min(_MIN_NEW_SHARE * len(slots), max(_ENOUGH_NEW * part, 0.05 * len(slots))))
