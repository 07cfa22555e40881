"""Give each term a number of its own, so that tables can be indexed by term."""

from collections.abc import Callable, Iterable
from typing import Any
from zlib import crc32

import numpy as np

from focuscrawl.core.records import Ints
from focuscrawl.focus.text.word_table import WordTable

TERM_SPACE = 2**20
_MOST_MET, _MOST_NAMED = 400_000, TERM_SPACE // 2
_terms = [""]


class _Lexicon(dict[str, int]):
    def __missing__(self, term: str) -> int:
        """Memory stays flat: the terms that a very long crawl meets late are rare ones, and get a token's number."""
        return _add(term) if len(_terms) < _MOST_MET else token_id(term)


_ids = _Lexicon({"": 0})
term_id: Callable[[str], int] = _ids.__getitem__
_table = WordTable(lambda term: _ids[term.decode()], np.int32)


def _add(term: str) -> int:
    _ids[term] = len(_terms)
    _terms.append(term)
    return _ids[term]


def reserve(terms: Iterable[str]) -> None:
    """Give these terms their own numbers, however many have been met."""
    for term in terms:
        if term not in _ids and len(_terms) < _MOST_NAMED:
            _add(term)
            if len(_terms) > _MOST_MET:  # It may have been met, and given a token's number.
                _table.clear()


def token_id(token: str) -> int:
    """A hashed number for what is only ever counted, such as a URL's folder. No term of the lexicon has it."""
    return _MOST_NAMED + crc32(token.encode("utf-8", "replace")) % (TERM_SPACE - _MOST_NAMED)


def term_of(identity: int) -> str:
    """'' for a hashed number."""
    return _terms[identity] if identity < len(_terms) else ""


def ids_of(terms: str) -> Ints:
    return _table[terms.encode()]


class TermTable:
    """A function of a term, worked out once for each term that is looked up."""

    def __init__(self, function: Callable[[str], float], dtype: Any = np.float32) -> None:
        self._function = function
        self._values, self._known = np.zeros(1, dtype), np.zeros(1, bool)  # The last place is for all hashed numbers.

    def __getitem__(self, ids: Ints) -> Any:
        if len(self._known) <= len(_terms):
            room = (0, len(_terms) * 5 // 4 + 2 - len(self._known))
            self._values, self._known = np.pad(self._values[:-1], room), np.pad(self._known[:-1], room)
        known = self._known.take(ids, mode="clip")
        if not known.all():
            new = list(set(np.minimum(ids[~known], len(self._known) - 1).tolist()))
            self._values[new] = list(map(self._function, map(term_of, new)))
            self._known[new] = True
        return self._values.take(ids, mode="clip")
