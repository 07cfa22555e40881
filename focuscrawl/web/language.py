"""Name the language of a text."""

import re
from functools import cache
from typing import Any

import numpy as np

from focuscrawl.core.records import Floats, Ints
from focuscrawl.core.word_lists import listed_languages, word_frequencies
from focuscrawl.web.language_tags import language_code

# Detectors confuse these, so the page's own declaration settles it.
_CLOSE_RELATIVES = ({"id", "ms"}, {"no", "da"}, {"bs", "hr", "sr"}, {"cs", "sk"}, {"gl", "pt"}, {"gl", "es"})
_LIKE_LISTS_OF_NAMES = ("la", "lb", "an", "oc", "wa", "vo")  # The detector takes lists of names for these.
_UNSPACED = ("ja", "ko", "zh")
_SHORT_CHARS, _GLANCE_CHARS, _SAMPLE_CHARS, _PIECES = 40, 300, 1500, 5
_SURE = 0.99
_LEAST_KNOWN = 0.4  # Of a text's words, for a language's list of common words to confirm that language.


def detect_language(text: str, declared: str = "") -> str:
    """An ISO 639 code, or '' if unknown. Templates often declare the wrong language, so the text comes first."""
    declared = language_code(declared)
    if len(text[:_SHORT_CHARS].encode("utf-8", "replace")) < _SHORT_CHARS:
        return declared
    glance = _classify(_pieces(text, _GLANCE_CHARS)) if declared else ("", 0.0)
    if glance[0] == declared and glance[1] >= _SURE:
        return declared
    sample = _pieces(text, _SAMPLE_CHARS)
    found, chance = _classify(sample)
    if found == declared or any({found, declared} <= group for group in _CLOSE_RELATIVES):
        return declared
    # A language that the detector lacks is taken for the nearest one that it has.
    can_be_told = declared in map(language_code, _identifier().nb_classes)
    if not found or not _uses_words_of(found, sample, unlisted=can_be_told or not declared):
        return declared
    return found if chance >= (_SURE if declared else 0.5) else declared


def languages_by_letters(words: str) -> list[str]:
    """The languages whose spelling a few words most resemble, among those that have a list of common words."""
    ranked = (language_code(code) for code, _ in _identifier().rank(f" {words.casefold()} "))
    return [code for code in dict.fromkeys(ranked) if code in listed_languages() or not words.isascii()][:4]


def _pieces(text: str, length: int) -> str:
    """From all over the text, so that an abstract or a quotation in another language does not decide."""
    if len(text) <= length:
        return text
    step, size = len(text) // _PIECES, length // _PIECES
    return " ".join(text[start : start + size] for start in range((step - size) // 2, _PIECES * step, step))


def _classify(text: str) -> tuple[str, float]:
    """The detector's own `classify` gives the same, and takes four times as long."""
    identifier, state = _identifier(), 0
    moves = identifier.tk_nextmove
    states = [state := moves[state << 8 | byte] for byte in text.encode("utf-8", "surrogatepass")]
    scores = _votes_of_states().take(states, 0).sum(axis=0) + identifier.nb_pc
    code, chance = identifier.nb_classes[scores.argmax()], 1 / np.exp(scores - scores.max()).sum()
    return "" if code in _LIKE_LISTS_OF_NAMES else language_code(code), chance


def _uses_words_of(code: str, text: str, unlisted: bool) -> bool:
    """`unlisted` is the answer for a language that has no list of words."""
    if code in _UNSPACED or not len(known := _common_words(code)):
        return unlisted or code in _UNSPACED
    words = [word for word in re.split(r"[\s!-@\[-`{-~«»“”„’،؟।]+", text.casefold()) if word]
    hashes = np.array(list(map(hash, words)), np.int64)
    return bool((known.take(known.searchsorted(hashes), mode="clip") == hashes).sum() >= _LEAST_KNOWN * len(words))


@cache
def _common_words(code: str) -> Ints:
    """Their hashes, in order. The words themselves would take ten times the memory."""
    return np.sort(np.array(list(map(hash, word_frequencies(code))), np.int64))


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_pickled_model(MODEL_FILE)


@cache
def _votes_of_states() -> Floats:
    """What each state of the detector's automaton adds to each language's score."""
    identifier = _identifier()
    votes = np.zeros((len(identifier.tk_nextmove) >> 8, len(identifier.nb_classes)), np.float32)
    for state, features in identifier.tk_output.items():
        for feature in features:
            votes[state] += identifier.nb_ptc[feature]
    return votes
