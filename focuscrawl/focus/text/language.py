"""Reduce text in any language to terms, and say how telling each term is."""

import math
import random
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache

import Stemmer

from focuscrawl.core.word_lists import word_frequencies, wordfreq_data
from focuscrawl.focus.text.word_table import WordTable

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_WORD = re.compile(f"[{_UNSPACED}]+|[\\w{_MARKS}](?:[^\\W{_UNSPACED}]|[{_MARKS}])*(?:\\+\\+|#)?")
_SPACED_WORD = re.compile(r"\w+(?:\+\+|#)?")
_OTHER_SCRIPTS = re.compile(f"[{_UNSPACED}{_MARKS}]")
_UNSPACED_START = re.compile(f"[{_UNSPACED}]")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u065f]")
_STROKED = str.maketrans("\u0131øØłŁđĐ", "ioOlLdD")
_HAN = re.compile("[\u3400-\u9fff]")
# Splitting bytes at ASCII punctuation is several times as fast as a regular expression over the whole text.
_CHUNKS = bytes(byte if byte > 127 or chr(byte) in "+#" or chr(byte).isalnum() else 32 for byte in range(256))

COMPOUNDING = frozenset(("no", "da", "sv", "de", "nl", "fi", "is", "hu"))
_DOTLESS_I = frozenset(("tr", "az"))
_STEMMER = {"ms": "id", "hr": "sr", "bs": "sr"}
_FUNCTION_WORD = 2.5e-3
_RAREST = 2e-6
_MAX_WORD_LENGTH = 40
_EVERYDAY_WORD = 5e-5  # From this frequency on, a word in capitals may be another word: "AIDS", "IT", "WHO".
_LONGEST_ACRONYM = 4
_STRADDLING_PAIR = 5e-5  # Stands for the frequency of an unknown pair of characters, which mostly straddles two words.
_LEAST_IDF = 0.2
_RAREST_COMPOUND, _COMMON_PART = 1e-6, 1e-4


def words_of(text: str) -> list[str]:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\u00ad", "").replace("\u0130", "i")
        if _OTHER_SCRIPTS.search(text):
            return _WORD.findall(text.casefold().replace("_", " "))
    return _SPACED_WORD.findall(text.casefold().replace("_", " "))


class Language:
    """Stemming, compound splitting and background frequencies for one language."""

    def __init__(self, code: str) -> None:
        self.code, self.stem = code, _stemmer(code)
        self._function_words, self._frequency = _background(code)
        self._table = WordTable(self._analyse_chunk, object)

    def words(self, text: str) -> list[str]:
        return words_of(self._with_own_capitals(text))

    def terms(self, text: str) -> list[str]:
        """Stems in text order. A compound is followed by its parts, and an acronym that is also a word by itself."""
        return self.terms_of_each([text])[0].split()

    def terms_of_each(self, texts: Iterable[str]) -> list[str]:
        """`terms` for many or long texts. Each text's are one string, with one or more spaces between them."""
        return " ".join(self._table[b" | ".join(map(self._chunks, texts))].tolist()).split("|")

    def phrase_terms(self, phrase: str) -> list[str]:
        """The terms that must all appear for a phrase to be present: compounds stay whole."""
        terms: list[str] = []
        for word in self.words(phrase):
            if _UNSPACED_START.match(word):
                terms += _pairs(word) or [word]
            elif word not in self._function_words and len(word) <= _MAX_WORD_LENGTH:
                terms.append(self.stem(word))
        return terms

    def typed_terms(self, phrase: str) -> list[str]:
        """Like `phrase_terms`, but a letter or an acronym that is also an everyday word keeps its capitals."""
        words = phrase.split()
        if len(words) > 1 and len(words[-1]) == 1:
            words[-1] = words[-1].upper()
        return [term for word in words for term in ([word] if self.is_acronym(word) else self.phrase_terms(word))]

    def frequency(self, term: str) -> float:
        """The list for Chinese is in simplified characters."""
        return self._frequency.get(term.translate(_simplified()) if self.code == "zh" else term, 0.0)

    def idf(self, term: str) -> float:
        """Rarity in the language at large, which does not shift with what a crawl happens to have fetched."""
        if term.isdecimal() or term.isupper() or (len(term) == 1 and not _HAN.match(term)):
            return 1.0
        if not self._frequency:  # Where no list says better, short words are the common ones.
            return min(len(term), math.log(_FUNCTION_WORD / _RAREST))
        frequency = self.frequency(term) or (_STRADDLING_PAIR if _UNSPACED_START.match(term) else _RAREST)
        return max(_LEAST_IDF, math.log(_FUNCTION_WORD / max(frequency, _RAREST)))

    def _chunks(self, text: str) -> bytes:
        return self._with_own_capitals(text).encode("utf-8", "replace").translate(_CHUNKS)

    def _with_own_capitals(self, text: str) -> str:
        return text.replace("I\u0307", "i").replace("I", "\u0131") if self.code in _DOTLESS_I else text

    def is_acronym(self, word: str) -> bool:
        """Whether it is in capitals, and an everyday word without them."""
        if not (len(word) <= _LONGEST_ACRONYM and word.isupper() and word.isascii() and word.isalpha()):
            return False
        small = word.lower()
        return small in self._function_words or (len(word) > 1 and self.frequency(self.stem(small)) > _EVERYDAY_WORD)

    def _analyse_chunk(self, chunk: bytes) -> str:
        text = chunk.decode()
        if chunk.isalnum():
            terms = self._analyse(text.lower())
            return f"{terms} {text}" if chunk.isupper() and self.is_acronym(text) else terms
        return text if text == "|" else " ".join(map(self._analyse, words_of(text)))

    def _analyse(self, word: str) -> str:
        if not word.isascii() and _UNSPACED_START.match(word):
            return " ".join([*(_pairs(word) or [word]), *(_HAN.findall(word) if len(word) > 1 else ())])
        if word in self._function_words or len(word) > _MAX_WORD_LENGTH:
            return ""
        stem = self.stem(word)
        return " ".join(dict.fromkeys([stem, *self._split(word)])) if self.code in COMPOUNDING else stem

    def _split(self, word: str) -> list[str]:
        """The two known words that a compound is made of, if they are likelier than the whole."""
        best, parts = max(self.frequency(self.stem(word)), _RAREST_COMPOUND), []
        for cut in range(4, len(word) - 3):
            head, tail = self.stem(word[:cut]), self.stem(word[cut:])
            likelihood = math.sqrt(min(self.frequency(head), _COMMON_PART) * min(self.frequency(tail), _COMMON_PART))
            if likelihood > best:
                best, parts = likelihood, [head, tail]
        return parts


@lru_cache(maxsize=12)
def language_of(code: str) -> Language:
    """Text in an unknown language is read as English."""
    return Language(code) if code else language_of("en")


@lru_cache(maxsize=1)
def _simplified() -> dict[int, str]:
    return dict(wordfreq_data("_chinese_mapping"))


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text))).translate(_STROKED)


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


def _stemmer(code: str) -> Callable[[str], str]:
    try:
        stem: Callable[[str], str] = Stemmer.Stemmer(_STEMMER.get(code, code), 0).stemWord
    except KeyError:
        return str
    return lambda word: found if (found := stem(word)) and found != word else word  # Equal strings share their memory.


def everyday_texts(code: str, count: int) -> list[str]:
    """Words drawn at their everyday frequencies: texts about nothing. They are English if the language has no list."""
    words, weights = zip(*(word_frequencies(code) or word_frequencies("en")).items(), strict=True)
    chance = random.Random(0)
    return [" ".join(chance.choices(words, weights, k=200)) for _ in range(count)]


def _background(code: str) -> tuple[frozenset[str], dict[str, float]]:
    """A language's function words, and the frequency of each stem."""
    stem, listed = _stemmer(code), word_frequencies(code)
    frequencies: dict[str, float] = defaultdict(float)
    for word, frequency in listed.items():
        if not word.isascii() and _UNSPACED_START.match(word):
            for term in {*_pairs(word), *word}:
                frequencies[term] += frequency
        else:
            frequencies[stem(word)] += frequency
    return frozenset(word for word, frequency in listed.items() if frequency > _FUNCTION_WORD), dict(frequencies)
