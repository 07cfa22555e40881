"""Reduce text in any language to terms, and say how telling each term is."""

import gzip
import math
import random
import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar
from zlib import crc32

import msgpack
import numpy as np
import Stemmer

from focuscrawl.core.records import Ints

TERM_SPACE = 2**20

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
_CHUNKS = bytes(byte if byte > 127 or chr(byte) in "+#" or chr(byte).isalnum() else 32 for byte in range(256)).lower()

_COMPOUNDING = frozenset(("no", "da", "sv", "de", "nl", "fi", "is", "hu"))
_DOTLESS_I = frozenset(("tr", "az"))
_FREQUENCY_LIST = {"no": "nb", "hr": "sh", "sr": "sh", "bs": "sh", "tl": "fil"}
_STEMMER = {"ms": "id", "hr": "sr", "bs": "sr"}
_REMEMBERED_CHUNKS = 100_000
_FUNCTION_WORD = 2.5e-3
_RAREST = 2e-6
_MAX_WORD_LENGTH = 40
_LONG_STEM = 8  # A shorter one, less its ending, may be another word: "pottery" and "Potter".


def term_id(term: str) -> int:
    return crc32(term.encode("utf-8", "replace")) % TERM_SPACE


def words_of(text: str) -> list[str]:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\u00ad", "").replace("\u0130", "i")
        if _OTHER_SCRIPTS.search(text):
            return _WORD.findall(text.casefold().replace("_", " "))
    return _SPACED_WORD.findall(text.casefold().replace("_", " "))


T = TypeVar("T")


class _Memo(dict[bytes, T]):
    """It is asked once for every word of every page, and a hit takes half the time that it does in lru_cache."""

    def __init__(self, work: Callable[[bytes], T]) -> None:
        self._work = work

    def __missing__(self, chunk: bytes) -> T:
        if len(self) >= _REMEMBERED_CHUNKS:
            self.clear()
        value = self._work(chunk)
        if len(chunk) <= _MAX_WORD_LENGTH:  # A run of unspaced text never recurs.
            self[chunk] = value
        return value


class Language:
    """Stemming, compound splitting and background frequencies for one language."""

    def __init__(self, code: str, topic_phrases: Iterable[str] = (), avoided: Iterable[str] = ()) -> None:
        self._stem = _stemmer(code)
        self._compounds = code in _COMPOUNDING
        self._dotless, self._simplifies = code in _DOTLESS_I, code == "zh"
        self._function_words, self._frequency = _background(code)
        words = [word for phrase in topic_phrases for word in self.words(phrase) if word not in self._function_words]
        unwanted = [word for phrase in avoided for word in self.words(phrase)]
        self._unstemmed = _other_senses(words, unwanted, self._stem)
        self._avoided_stems = frozenset(map(self._stem, unwanted))
        self._topic_stems = frozenset(self._unstemmed.get(word) or self._stem(word) for word in words)
        self._stem_of_prefix = {_prefix(stem, code): stem for stem in sorted(self._topic_stems) if len(stem) >= 5}
        self._topic_prefixes = tuple(self._stem_of_prefix)
        self._terms_of_chunk = _Memo(self._analyse_chunk).__getitem__
        self._ids_of_chunk = _Memo(self._pack_chunk).__getitem__
        self.idf_by_id = np.zeros(TERM_SPACE, np.float32)  # For the terms that `term_ids` has met.
        self.cached_idf = lru_cache(50_000)(self.idf)
        self._id_of = lru_cache(50_000)(self._register)

    def words(self, text: str) -> list[str]:
        return words_of(self._with_own_capitals(text))

    def terms(self, text: str) -> list[str]:
        """Stems in text order; a compound is followed by its parts."""
        return " ".join(map(self._terms_of_chunk, self._chunks(text))).split()

    def term_ids(self, text: str) -> Ints:
        """The ids of the same terms."""
        return np.frombuffer(b"".join(map(self._ids_of_chunk, self._chunks(text))), np.int32)

    def phrase_terms(self, phrase: str) -> list[str]:
        """The terms that must all appear for a phrase to be present: compounds stay whole."""
        terms: list[str] = []
        for word in self.words(phrase):
            parts = self._analyse(word).split()
            terms += [p for p in parts if len(p) == min(2, len(word))] if _UNSPACED_START.match(word) else parts[:1]
        return terms

    def frequency(self, term: str) -> float:
        """The list for Chinese is in simplified characters."""
        return self._frequency.get(term.translate(_simplified()) if self._simplifies else term, 0.0)

    def idf(self, term: str) -> float:
        """Rarity in the language at large, which does not shift with what a crawl happens to have fetched."""
        if term.isdecimal() or (len(term) == 1 and not _HAN.match(term)):
            return 1.0
        # An unknown pair of characters mostly straddles two words.
        frequency = self.frequency(term) or (5e-5 if _UNSPACED_START.match(term) else _RAREST)
        return max(0.2, math.log(_FUNCTION_WORD / max(frequency, _RAREST)))

    def _chunks(self, text: str) -> list[bytes]:
        return self._with_own_capitals(text).encode("utf-8", "replace").translate(_CHUNKS).split()

    def _pack_chunk(self, chunk: bytes) -> bytes:
        return array("i", map(self._id_of, self._analyse_chunk(chunk).split())).tobytes()

    def _register(self, term: str) -> int:
        identity = term_id(term)
        self.idf_by_id[identity] = self.idf(term)
        return identity

    def _with_own_capitals(self, text: str) -> str:
        return text.replace("I\u0307", "i").replace("I", "\u0131") if self._dotless else text

    def _analyse_chunk(self, chunk: bytes) -> str:
        if chunk.isalnum():
            return self._analyse(chunk.decode())
        return " ".join(map(self._analyse, words_of(chunk.decode())))

    def _analyse(self, word: str) -> str:
        if _UNSPACED_START.match(word):
            return " ".join([*(_pairs(word) or [word]), *(_HAN.findall(word) if len(word) > 1 else ())])
        if word in self._function_words or len(word) > _MAX_WORD_LENGTH:
            return ""
        if word in self._unstemmed:
            return self._unstemmed[word]
        stem = self._stem(word)
        parts = self._split(word) if self._compounds and len(word) >= 7 else []
        if stem.startswith(self._topic_prefixes) and stem not in self._avoided_stems:
            # "musician" speaks of "music".
            parts += [whole for prefix, whole in self._stem_of_prefix.items() if stem.startswith(prefix)]
        return " ".join(dict.fromkeys([stem, *parts]))

    def _split(self, word: str) -> list[str]:
        """The two known words that a compound is made of, if they are likelier than the whole."""
        best, parts = max(self.frequency(self._stem(word)), 1e-6), []
        for cut in range(3, len(word) - 3):
            head, tail = self._stem(word[:cut]), self._stem(word[cut:])
            likelihood = math.sqrt(self._familiarity(head, cut) * self._familiarity(tail, len(word) - cut))
            if likelihood > best:
                best, parts = likelihood, [head, tail]
        return parts

    def _familiarity(self, stem: str, length: int) -> float:
        if stem in self._topic_stems:
            return 1.0 if length >= 5 else 1e-3
        return min(self.frequency(stem), 1e-4) + 1e-9 if length >= 4 else 0.0


def _prefix(stem: str, code: str) -> str:
    """The English stemmer leaves "astronomi" of "astronomy", but "astronom" of "astronomer" and "astronomical"."""
    return stem.removesuffix("i") if code == "en" and len(stem) >= _LONG_STEM else stem


def _other_senses(wanted: list[str], avoided: list[str], stem: Callable[[str], str]) -> dict[str, str]:
    """Words that stay as they are, as the user wants one and avoids another of the same stem: "cycling", "cycle"."""
    unstemmed: dict[str, str] = {}
    others = {stem(word): word for word in avoided if word not in wanted}
    for word in wanted:
        other = others.get(stem(word), word)
        if other.rstrip("s") != word.rstrip("s"):
            kept = other if word == stem(word) else word
            unstemmed |= {kept: kept, f"{kept}s": kept}
    return unstemmed


@lru_cache(maxsize=1)
def _simplified() -> dict[int, str]:
    return dict(_wordfreq_data("_chinese_mapping"))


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
    return lambda word: stem(word) or word


def everyday_texts(code: str, count: int) -> list[str]:
    """Words drawn at their everyday frequencies: texts about nothing."""
    buckets = list(enumerate(_words_by_frequency(code)))
    words = [word for _, bucket in buckets for word in bucket]
    weights = [10 ** (-centibels / 100) for centibels, bucket in buckets for _ in bucket]
    chance = random.Random(0)
    return [" ".join(chance.choices(words, weights, k=200)) for _ in range(count)]


def _words_by_frequency(code: str) -> list[list[str]]:
    """Entry n holds the words whose frequency is n centibels below 1. Unlisted languages borrow English."""
    name = f"small_{_FREQUENCY_LIST.get(code, code)}"
    buckets: list[list[str]] = (_wordfreq_data(name) or _wordfreq_data("small_en"))[1:]
    return buckets


def _wordfreq_data(name: str) -> Any:
    """Importing wordfreq would load its tokenisers, which takes longer than reading a list."""
    spec = find_spec("wordfreq")
    assert spec and spec.origin
    path = Path(spec.origin).with_name("data") / f"{name}.msgpack.gz"
    return msgpack.loads(gzip.decompress(path.read_bytes()), strict_map_key=False) if path.is_file() else None


@lru_cache(maxsize=8)
def _background(code: str) -> tuple[frozenset[str], dict[str, float]]:
    """A language's function words, and the frequency of each stem."""
    stem = _stemmer(code)
    function_words: set[str] = set()
    frequencies: dict[str, float] = defaultdict(float)
    for centibels, words in enumerate(_words_by_frequency(code)):
        frequency = 10 ** (-centibels / 100)
        if frequency > _FUNCTION_WORD:
            function_words.update(words)
        for word in words:
            if not word.isascii() and _UNSPACED_START.match(word):
                for term in {*_pairs(word), *word}:
                    frequencies[term] += frequency
            else:
                frequencies[stem(word)] += frequency
    return frozenset(function_words), dict(frequencies)
