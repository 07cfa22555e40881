"""Look up all the words of a text at once with NumPy, which is quicker than asking a dictionary for each."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

_SLOT_BITS = 17
_LONGEST = 32  # Bytes. A longer word is worked out each time.
_MASKS = (np.tri(_LONGEST + 1, _LONGEST, -1, np.uint8) * np.uint8(255)).view("<u8")  # By the word's length.
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 0xD6E8FEB86659FD93], np.uint64)
_SHORT_TEXT = 400  # Bytes. Below this, NumPy's calls cost more than they save.
_WORDS_OF_SHORT_TEXTS = 10_000


class WordTable:
    """A function of a word, remembered under the word's hash. A new word takes the place of the one in its slot."""

    def __init__(self, work: Callable[[bytes], Any], dtype: Any) -> None:
        self._work, self._of_short_texts = work, lru_cache(_WORDS_OF_SHORT_TEXTS)(work)
        self._hashes, self._dtype = np.zeros(2**_SLOT_BITS, np.uint64), dtype

    @cached_property
    def _values(self) -> NDArray[Any]:
        return np.empty(2**_SLOT_BITS, self._dtype)

    def __getitem__(self, text: bytes) -> NDArray[Any]:
        """The value of each word. Spaces separate the words."""
        if len(text) < _SHORT_TEXT:
            return np.array(list(map(self._of_short_texts, text.split())), self._dtype)
        padded = b" " + text + b" " * _LONGEST
        is_space = np.frombuffer(padded, np.uint8) == ord(" ")
        edges = (is_space[1:] != is_space[:-1]).nonzero()[0] + 1
        starts, ends = edges[::2], edges[1::2]
        lengths = ends - starts
        windows = np.ndarray(len(text) + 1, f"V{_LONGEST}", padded, strides=(1,))
        mixed = windows[starts].view("<u8").reshape(-1, len(_MIXERS)) & _MASKS.take(lengths, 0, mode="clip")
        mixed *= _MIXERS[0]
        hashes = (mixed ^ (mixed >> 32)) @ _MIXERS
        slots = (hashes >> (64 - _SLOT_BITS)).view(np.int64)
        values, fits = self._values.take(slots), lengths < _LONGEST
        new = (~fits | (self._hashes.take(slots) != hashes)).nonzero()[0]
        if len(new):
            words = list(map(padded.__getitem__, map(slice, starts[new].tolist(), ends[new].tolist())))
            worked_out = {word: self._work(word) for word in dict.fromkeys(words)}
            values[new] = list(map(worked_out.__getitem__, words))
            new = new[fits[new]]
            self._hashes[slots[new]], self._values[slots[new]] = hashes[new], values[new]
        return values

    def clear(self) -> None:
        self._hashes.fill(0)
        self._of_short_texts.cache_clear()
