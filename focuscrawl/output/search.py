"""Ranked full-text search of a collection, with snippets."""

import re
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from focuscrawl.core.errors import FocusError
from focuscrawl.focus.text.language import Language
from focuscrawl.store import Store
from focuscrawl.store.pages import StoredPage

_INDEXED_CHARS = 200_000
_SNIPPET_WORDS = 30
_PIECE = re.compile(r"\S{1,24}")

_language = lru_cache(12)(lambda code: Language(code or "en"))
_token = lru_cache(100_000)(lambda term: f"t{crc32(term.encode())}")


class Match(NamedTuple):
    page: StoredPage
    snippet: list[tuple[str, bool]]  # Words, and whether each is one that was searched for.


def search(store: Store, words: str, limit: int) -> list[Match]:
    """Pages that have every word, in any inflection."""
    _update_index(store)
    languages = [_language(code) for code in store.pages.main_languages() or [""]]
    clauses: list[set[str]] = []
    for word in words.split():
        spellings = [language.phrase_terms(word) for language in languages]
        if spellings[0]:  # Not a function word of the collection's main language.
            clauses += [{t[n] for t in spellings if len(t) == len(spellings[0])} for n in range(len(spellings[0]))]
    if not clauses:
        raise FocusError(f"{words!r} has no word that can be searched for")
    ids = store.search.find([sorted(map(_token, clause)) for clause in clauses[:50]], limit)
    pages = {page.record.id: page for page in store.pages.among(ids)}
    return [Match(pages[identity], _snippet(pages[identity], set().union(*clauses))) for identity in ids]


def _update_index(store: Store) -> None:
    if next(store.pages.unindexed(), None):
        with store.db.caching() as possible:
            if not possible:
                raise FocusError("the search index is out of date; search once with the right to write")
            _index_new_pages(store)


def _index_new_pages(store: Store) -> None:
    for pages in store.pages.unindexed():
        entries = []
        for page in pages:
            record, document = page.record, page.reading
            terms = _language(document.language).terms
            texts = (document.title or record.anchor, document.text[:_INDEXED_CHARS])
            title, text = (" ".join(map(_token, terms(text))) for text in texts)
            entries.append((record.id, title, text))
        store.db.transact(lambda: store.search.add(entries))  # noqa: B023


def _snippet(page: StoredPage, wanted: set[str]) -> list[tuple[str, bool]]:
    """The stretch of text that has the most different search terms."""
    reading = page.reading
    words = _PIECE.findall(reading.text[:_INDEXED_CHARS].removeprefix(reading.title))
    hits = [wanted.intersection(_language(page.document.language).terms(word)) for word in words]
    starts = [max(0, position - 6) for position, hit in enumerate(hits) if hit][:500]
    start = max(starts, key=lambda first: len(set().union(*hits[first : first + _SNIPPET_WORDS])), default=0)
    end = start + _SNIPPET_WORDS
    stretch = [(word, bool(hit)) for word, hit in zip(words[start:end], hits[start:end], strict=True)]
    return [("…", False)] * (start > 0) + stretch + [("…", False)] * (end < len(words))
