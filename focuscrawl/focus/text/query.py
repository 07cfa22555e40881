"""The topic's phrases as one language spells them, and how much a page or a link uses them."""

import math
from array import array
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from focuscrawl.core.records import Floats, Ints
from focuscrawl.focus.text.analysis import section_keys
from focuscrawl.focus.text.language import COMPOUNDING, language_of, without_accents
from focuscrawl.focus.text.lexicon import TermTable, reserve
from focuscrawl.focus.text.word_vectors import WordVectors, unit_rows, word_vectors

_OPENING_TERMS = 40
_LENGTH_SLACK = 150  # Terms, so that one mention does not fill a very short text.
_PARTS_OF_A_TEXT = 8
_PREFIX_STEM = 5  # From this length on, a stem speaks for the words that begin with it: "music" for "musician".
_LONG_STEM = 8  # A shorter one, less its ending, may be another word: "pottery" and "Potter".


class Mentions(NamedTuple):
    """How a page uses the topic's own words. Densities are per thousand terms, and the last four are shares."""

    mentions: float
    density: float
    rarest_word: float  # The density of a phrase's most telling word, with or without the others.
    every_word: float  # The density of its least used word.
    spread: float  # Over the parts of the text.
    in_title: float
    in_opening: float
    in_url: float


class SectionMatch(NamedTuple):
    """How the name of a tag or category compares with the topic's."""

    named: float
    initials: float
    contains: float  # The share of the name that is a phrase of the topic.
    part: float  # The share of a phrase that the name has.
    near: float  # In meaning.


class Query:
    def __init__(self, phrases: Sequence[str], code: str, sense: Floats | None = None) -> None:
        """`sense` is what the phrases mean in another language, for use where this one does not know them."""
        self.phrases, self.language, self._sense = phrases, language_of(code), sense
        spelt = dict.fromkeys(tuple(self.language.typed_terms(phrase)) for phrase in phrases)
        # Each term's part of its phrase's rarity.
        self.shares = [_shares(terms, code) for terms in spelt if terms]
        self.terms = list(dict.fromkeys(term for shares in self.shares for term in shares))
        reserve(self.terms)
        number_of = {term: number for number, term in enumerate(self.terms, 1)}
        self._numbered = [[number_of[term] for term in terms] for terms in spelt if terms]
        self._in_text = TermTable(_Matcher(number_of, code), np.int32)
        # URLs have neither accents nor capitals.
        plain = _Matcher({without_accents(term).lower(): number for term, number in number_of.items()}, code)
        self._in_links = TermTable(lambda term: plain(without_accents(term)), np.int32)
        best = [max(shares.get(term, 0) for shares in self.shares) for term in self.terms]
        self._best_share = np.array([0, *best], np.float32)
        keys = {max(shares, key=shares.__getitem__) for shares in self.shares}
        self._is_key = np.array([False, *(term in keys for term in self.terms)])
        self.section_match = lru_cache(20_000)(self._match_section)

    @cached_property
    def vectors(self) -> WordVectors:
        return word_vectors(self.language.code)

    @cached_property
    def meaning(self) -> Floats:
        """A unit vector, or zeros if no word of the topic is known."""
        rows = self.vectors.rows_of_words([word for phrase in self.phrases for word in self.language.words(phrase)])
        own = unit_rows(sum((self.vectors.of_terms(shares, rows) for shares in self.shares), self.vectors.of_terms({})))
        return own if own.any() or self._sense is None else self._sense

    def nearness(self, ids: Ints) -> Floats:
        """Each term's cosine to the topic."""
        return self._near_topic(ids)

    def shares_of(self, ids: Ints) -> Floats:
        """For each of a link's terms, how much of a phrase it is."""
        return np.asarray(self._best_share.take(self._in_links[ids]))

    def is_in_link(self, ids: Ints) -> bool:
        """Whether these terms hold all of some phrase."""
        return math.isclose(self._coverage(self._in_links[ids]), 1)

    def is_key_word(self, ids: Ints) -> Floats:
        """For each term, whether it is the most telling one of a phrase."""
        return np.asarray(self._is_key.take(self._in_links[ids]))

    def mentions(self, title: Ints, body: Ints, url: Ints) -> Mentions:
        numbers = self._in_text[body]
        counts, per_thousand = np.bincount(numbers, minlength=len(self.terms) + 1), 1000 / (len(body) + _LENGTH_SLACK)
        used = numbers.nonzero()[0]
        whole = every = 0
        for phrase in self._numbered if len(used) else ():
            least = counts[phrase].min()
            whole += least if len(phrase) == 1 or not least else numbers.tobytes().count(array("i", phrase).tobytes())
            every += least
        return Mentions(
            whole,
            whole * per_thousand,
            counts[self._is_key].sum() * per_thousand,
            every * per_thousand,
            len(set((used * _PARTS_OF_A_TEXT // max(len(body), 1)).tolist())) / _PARTS_OF_A_TEXT,
            self._coverage(self._in_text[title]),
            self._coverage(numbers[:_OPENING_TERMS]),
            self._coverage(self._in_links[url]),
        )

    @cached_property
    def _near_topic(self) -> Callable[[Ints], Floats]:
        return self.vectors.along(self.meaning)

    def _coverage(self, numbers: Ints) -> float:
        """The largest part of any one phrase that these numbered terms hold."""
        present = {self.terms[number - 1] for number in numbers[numbers > 0].tolist()}
        parts = (sum(shares.get(term, 0) for term in present) for shares in self.shares if present)
        return max(parts, default=0.0)

    @cached_property
    def _section_names(self) -> tuple[list[frozenset[str]], set[str], set[str]]:
        """The terms of each name that a section for the topic may have; those names run together; their initials."""
        names = [name for phrase in self.phrases for name in dict.fromkeys([phrase, *phrase.split(" and ")])]
        pairs = [words for words in map(str.split, self.phrases) if len(words) > 1 and all(map(str.isalpha, words))]

        def keys(texts: list[str]) -> list[str]:
            return [key for text in texts for key in section_keys([text], self.language.code)]

        return (
            [frozenset(key.split("_")) for key in keys(names)],
            set(keys(["".join(words) for words in pairs])),
            set(keys(["".join(word[0] for word in words) for words in pairs])),
        )

    def _match_section(self, key: str) -> SectionMatch:
        (names, joined, initials), terms = self._section_names, frozenset(key.split("_"))

        def rarity(some: frozenset[str]) -> float:
            return math.fsum(map(self.language.idf, some))

        return SectionMatch(
            terms in names or key in joined,
            key in initials,
            max((len(name) / len(terms) for name in names if name <= terms), default=0.0),
            max((rarity(name & terms) / rarity(name) for name in names), default=0.0),
            float(self.vectors.of_terms(dict.fromkeys(sorted(terms), 1.0)) @ self.meaning),
        )


class _Matcher:
    """Gives the number of the topic's term that a term speaks for, or 0."""

    def __init__(self, number_of: dict[str, int], code: str) -> None:
        self._number_of, self._compounds = number_of, code in COMPOUNDING
        self._stems = {_prefix(term, code): number for term, number in number_of.items() if len(term) >= _PREFIX_STEM}
        self._affixes = tuple(self._stems)

    def __call__(self, term: str) -> int:
        if term in self._number_of:
            return self._number_of[term]
        if term.startswith(self._affixes) or (self._compounds and term.endswith(self._affixes)):
            return self._stems[max((stem for stem in self._stems if stem in term), key=len)]
        return 0


def _shares(terms: Sequence[str], code: str) -> dict[str, float]:
    rarity = {term: language_of(code).idf(term) for term in terms}
    return {term: idf / math.fsum(rarity.values()) for term, idf in rarity.items()}


def _prefix(stem: str, code: str) -> str:
    """The English stemmer leaves "astronomi" of "astronomy", but "astronom" of "astronomer" and "astronomical"."""
    return stem.removesuffix("i") if code in ("en", "") and len(stem) >= _LONG_STEM else stem
