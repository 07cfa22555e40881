"""Ranked full-text search of a collection, with snippets."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from focuscrawl.core.errors import FocusError
from focuscrawl.focus.text.language import Language, without_accents, words_of
from focuscrawl.store import Store
from focuscrawl.store.pages import StoredPage

_INDEXED_CHARS = 200_000
_SNIPPET_WORDS = 30
_MAX_CLAUSES, _MAX_CANDIDATES = 50, 20_000
_PIECE = re.compile(r"\S{1,24}")
_PHRASE_OR_WORD = re.compile(r'["\u201c\u201e]([^"\u201c\u201d]*)["\u201c\u201d]?|([^\s"\u201c\u201e]+)')
_language = lru_cache(12)(lambda code: Language(code or "en"))
_token = lru_cache(100_000)(lambda term: f"t{crc32(term.encode())}")


class Match(NamedTuple):
    page: StoredPage
    snippet: list[tuple[str, bool]]  # Words, and whether each is one that was searched for.


class _Wanted(NamedTuple):
    """A word or a phrase."""

    clauses: list[set[str]]  # A page needs one term of each.
    phrase: re.Pattern[str] | None

    def is_in(self, terms: set[str], folded: str) -> bool:
        return all(clause & terms for clause in self.clauses) and bool(not self.phrase or self.phrase.search(folded))


def search(store: Store, query: str, limit: int) -> list[Match]:
    """Pages that have every word, in any inflection, and every quoted phrase.

    OR joins its neighbours, and NOT leaves out the pages that have the next word or phrase.
    """
    _update_index(store)
    groups, unwanted = _groups(query, [_language(code) for code in store.pages.main_languages() or [""]])
    if not groups:
        raise FocusError(f"{query!r} has no word that can be searched for")
    # The index knows terms alone, so phrases and alternatives of several terms are checked on the text.
    clauses = [
        clause
        for group in groups
        for clause in (group[0].clauses if len(group) == 1 else [set().union(*(one.clauses[0] for one in group))])
    ]
    exact = not unwanted and all(
        not one.phrase and 1 in (len(group), len(one.clauses)) for group in groups for one in group
    )
    ids = store.search.find(
        [sorted(map(_token, c)) for c in clauses[:_MAX_CLAUSES]], limit if exact else _MAX_CANDIDATES
    )
    terms = {term for group in groups for one in group for clause in one.clauses for term in clause}
    matches: list[Match] = []
    while ids and len(matches) < limit:
        batch, ids = ids[:50], ids[50:]
        pages = sorted(store.pages.among(batch), key=lambda page: batch.index(page.record.id))
        found = [page for page in pages if exact or _fits(page, groups, unwanted)][: limit - len(matches)]
        matches += [Match(page, _snippet(page, terms)) for page in found]
    return matches


def _groups(query: str, languages: Sequence[Language]) -> tuple[list[list[_Wanted]], list[_Wanted]]:
    """Also what must be absent."""
    groups, unwanted, operator = list[list[_Wanted]](), list[_Wanted](), ""
    for phrase, word in _PHRASE_OR_WORD.findall(query):
        if word in ("OR", "AND", "NOT"):
            operator = word
        elif clauses := [clause for part in (phrase or word).split() for clause in _clauses(part, languages)]:
            wanted = _Wanted(clauses, _phrase_pattern(phrase) if phrase else None)
            if operator == "NOT":
                unwanted.append(wanted)
            elif operator == "OR" and groups:
                groups[-1].append(wanted)
            else:
                groups.append([wanted])
            operator = ""
    return groups, unwanted


def _clauses(word: str, languages: Sequence[Language]) -> list[set[str]]:
    """None for a function word of the collection's main language."""
    spellings = [language.phrase_terms(text) for language in languages for text in (word, _folded(word))]
    alike = [terms for terms in spellings if len(terms) == len(spellings[0])]
    return [{without_accents(terms[n]) for terms in alike} for n in range(len(spellings[0]))]


def _phrase_pattern(phrase: str) -> re.Pattern[str]:
    return re.compile(r"(?<![a-z\d])" + r"\W*".join(map(re.escape, words_of(_folded(phrase)))) + r"(?![a-z\d])")


def _folded(text: str) -> str:
    return without_accents(text).casefold()


def _terms(language: Language, text: str) -> list[str]:
    """A stemmer needs the accents, and a reader may leave them out, so both spellings are stemmed."""
    terms = without_accents(" ".join(language.terms(text))).split()
    return terms if text.isascii() else [*terms, *set(language.terms(_folded(text))).difference(terms)]


def _texts(page: StoredPage) -> tuple[str, str]:
    document = page.reading
    return document.title or page.record.anchor, document.text[:_INDEXED_CHARS]


def _fits(page: StoredPage, groups: list[list[_Wanted]], unwanted: list[_Wanted]) -> bool:
    text = " 0 ".join(_texts(page))  # No phrase runs from the title into the text.
    terms, folded = set(_terms(_language(page.document.language), text)), _folded(text)
    has_all = all(any(one.is_in(terms, folded) for one in group) for group in groups)
    return has_all and not any(one.is_in(terms, folded) for one in unwanted)


def _update_index(store: Store) -> None:
    if not next(store.pages.unindexed(), None):
        return
    with store.db.caching() as possible:
        if not possible:
            raise FocusError("the search index is out of date; search once with the right to write")
        for pages in store.pages.unindexed():
            entries = []
            for page in pages:
                language = _language(page.document.language)
                title, text = (" ".join(map(_token, _terms(language, text))) for text in _texts(page))
                entries.append((page.record.id, title, text))
            store.db.transact(lambda: store.search.add(entries))  # noqa: B023


def _snippet(page: StoredPage, wanted: set[str]) -> list[tuple[str, bool]]:
    """The stretch of text that has the most different search terms."""
    title, text = _texts(page)
    words = _PIECE.findall(text.removeprefix(title))
    hits = [wanted.intersection(_terms(_language(page.document.language), word)) for word in words]
    starts = [max(0, position - 6) for position, hit in enumerate(hits) if hit][:500]
    start = max(starts, key=lambda first: len(set().union(*hits[first : first + _SNIPPET_WORDS])), default=0)
    end = start + _SNIPPET_WORDS
    stretch = [(word, bool(hit)) for word, hit in zip(words[start:end], hits[start:end], strict=True)]
    return [("…", False)] * (start > 0) + stretch + [("…", False)] * (end < len(words))
