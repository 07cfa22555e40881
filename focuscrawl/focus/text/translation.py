"""Find a phrase's words in another language, through the axes that all word vectors share."""

import math
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from focuscrawl.core.records import Floats
from focuscrawl.core.word_lists import word_frequencies
from focuscrawl.focus.text.language import language_of, words_of
from focuscrawl.focus.text.word_vectors import SHARED_AXES, languages_with_vectors, unit_rows, word_vectors

_PLAINLY_AT_HOME = 1e-5  # A word of this frequency belongs to its language, unless it is English.
_UNLISTED = 2e-7
_BORROWED = 5  # A word that is this many times as common in another language has only been borrowed from it.
_ENGLISH_ADVANTAGE = 20  # "War" is more likely typed for the English word than for the German one.
# A word and its translation are about equally common, so each factor of ten between them takes this off their cosine.
_COST_OF_TENFOLD = 0.1
_LEAST_MATCH, _MARGIN = 0.66, 0.06
_SPELT_ALIKE, _COGNATE_BONUS = 0.7, 0.1  # For "music" and "musikk", where the vectors alone are doubtful.
_CANDIDATES, _MOST_WORDS, _MOST_PHRASES, _MOST_CARRIED = 30, 3, 4, 30

_frequencies = lru_cache(maxsize=3)(word_frequencies)


class Translation(NamedTuple):
    phrases: list[str]  # Empty if every match is doubtful.
    sense: Floats  # What the phrase means, on the shared axes.


def translations(phrases: Sequence[str], target: str, sources: Mapping[str, str]) -> list[Translation]:
    """For the phrases that are foreign to the target. `sources` has the languages that the user has named for some."""
    if target not in languages_with_vectors():
        return []
    carried = tuple(phrase for phrase in phrases[:_MOST_CARRIED] if any(map(_is_word, phrase.split())))
    homes = {phrase: sources.get(phrase) or _home_of(phrase, target, carried) for phrase in carried}
    foreign = {phrase: home for phrase, home in homes.items() if home != target and home in languages_with_vectors()}
    if not foreign:
        return []
    rows = unit_rows(word_vectors(target).levels[:, :SHARED_AXES].astype(np.float32))
    found = [_translate(phrase, home, target, rows) for phrase, home in foreign.items()]
    _frequencies.cache_clear()  # The lists are large, and a language is translated into only once.
    return found


def _is_word(word: str) -> bool:
    """A number, a letter or an acronym is none, and stays as typed."""
    return not word.isascii() or (len(word) > 1 and word.isalpha() and not word.isupper())


def _home_of(phrase: str, target: str, all_phrases: tuple[str, ...]) -> str:
    language = language_of(target)
    stems = language.phrase_terms(phrase)  # None for a function word: "war" is no topic in German.
    listed, english = _frequencies(target), _frequencies("en")  # Every list holds the common English words too.
    if stems and all(
        listed.get(w, 0) >= max(_PLAINLY_AT_HOME, english.get(w, 0) / _BORROWED) for w in words_of(phrase)
    ):
        return target
    rarities = _rarities(all_phrases)[phrase]
    advantage = {"en": math.log(_ENGLISH_ADVANTAGE) * (rarities["en"] < -math.log(_PLAINLY_AT_HOME))}
    home = min(rarities, key=lambda code: rarities[code] - advantage.get(code, 0))
    here = rarities[target] if stems else -math.log(_UNLISTED)
    return home if here - rarities[home] > math.log(_BORROWED) else target


@lru_cache(maxsize=10)
def _rarities(phrases: tuple[str, ...]) -> dict[str, dict[str, float]]:
    """For each phrase and language, the mean of minus the logarithm of its words' frequencies."""
    rarities: dict[str, dict[str, float]] = {phrase: {} for phrase in phrases}
    for code in languages_with_vectors():
        listed = word_frequencies(code)
        for phrase in phrases:
            rarities[phrase][code] = -float(np.mean([math.log(listed.get(w, _UNLISTED)) for w in words_of(phrase)]))
    return rarities


def _translate(phrase: str, source: str, target: str, rows: Floats) -> Translation:
    """`rows` holds the target's words on the shared axes."""
    typed = [word for word in phrase.split() if language_of(source).typed_terms(word)]
    sense = unit_rows(sum((_vector_of(word, source) for word in typed), np.zeros(SHARED_AXES)))
    choices = [_matches(word, source, target, rows) if _is_word(word) else [word] for word in typed]
    phrases = [" ".join(chosen) for chosen in islice(product(*choices), _MOST_PHRASES) if chosen]
    if len(typed) == 2 and all(map(_is_word, typed)):  # Languages differ in which of a pair comes first.
        phrases += [" ".join(reversed(found.split())) for found in phrases]
    return Translation(phrases, sense)


def _vector_of(word: str, code: str) -> Floats:
    vectors, terms = word_vectors(code), language_of(code).phrase_terms(word)
    return unit_rows(
        vectors.of_terms(dict.fromkeys(terms, 1.0), vectors.rows_of_words([word.casefold()]))[:SHARED_AXES]
    )


def _matches(word: str, source: str, target: str, rows: Floats) -> list[str]:
    """The target's own words that match this one best, if they match well. The best comes first."""
    vectors, usual = word_vectors(target), _frequencies(source).get(word.casefold(), _UNLISTED)
    cosines = rows @ _vector_of(word, source)
    matches = {}
    for row in np.argsort(-cosines, kind="stable")[:_CANDIDATES].tolist():
        frequency = _frequencies(target).get(other := vectors.words[row], _UNLISTED)
        is_own = target == "en" or frequency > 2 * _frequencies("en").get(other, 0)  # Lists hold English words too.
        if other == word.casefold() or (is_own and language_of(target).phrase_terms(other)):
            matches[other] = cosines[row] - _COST_OF_TENFOLD * abs(math.log10(frequency / usual))
            matches[other] += _COGNATE_BONUS * (SequenceMatcher(a=word.casefold(), b=other).ratio() >= _SPELT_ALIKE)
    least = max(
        _LEAST_MATCH, max((match for other, match in matches.items() if other != word.casefold()), default=0) - _MARGIN
    )
    return sorted((other for other in matches if matches[other] >= least), key=lambda other: -matches[other])[
        :_MOST_WORDS
    ]
