"""Decide what to ask for a topic, and in which language."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import zip_longest
from typing import NamedTuple, TypeVar

from focuscrawl.core.word_lists import listed_languages, word_frequencies
from focuscrawl.focus.text.language import words_of
from focuscrawl.focus.text.translation import translations
from focuscrawl.topics.topic import Topic
from focuscrawl.web.language import languages_by_letters

T = TypeVar("T")

_MAX_QUESTIONS = 3
_UNLISTED = 6e-9
_PLAINLY_ENGLISH = 3e-6
_ENGLISH_ADVANTAGE = 150  # For each word. Names and loan words are about as common in many languages.
_MAJOR = frozenset(("ar", "de", "es", "fr", "id", "it", "ja", "nl", "pl", "pt", "ru", "zh"))
_MAJOR_ADVANTAGE = 5  # Over their close relatives, whose Wikipedias are smaller.
_NOT_LATIN = frozenset(("ar", "bg", "bn", "el", "fa", "he", "hi", "ja", "ko", "mk", "ru", "ta", "uk", "ur", "zh"))


class Question(NamedTuple):
    phrase: str
    language: str


def questions_for(topic: Topic, language_of: Callable[[str], str] | None = None) -> list[Question]:
    """The topic's first phrases, taking its languages in turn. `language_of` names the language of bare words."""
    guess, languages = language_of or guess_language, topic.kept_languages
    if topic.conjunctions:
        whole = whole_phrases(topic)[:_MAX_QUESTIONS]
        return [Question(phrase, next(iter(languages), "") or guess(phrase)) for phrase in whole]
    lists = [[Question(phrase, code) for phrase in phrases] for code, phrases in topic.words.items() if code]
    if languages:
        lists = [questions for questions in lists if questions and questions[0].language in languages] or lists
    if loose := topic.words.get("", ())[:_MAX_QUESTIONS]:
        home = guess(" ".join(loose)) if not languages else ""
        lists += [[Question(_spelt_in(code, phrase), code) for phrase in loose] for code in languages]
        lists += [[Question(phrase, home) for phrase in loose]] if home else []
    return list(dict.fromkeys(in_turn(lists)))[:_MAX_QUESTIONS]


def _spelt_in(code: str, phrase: str) -> str:
    return next((words for found in translations([phrase], code, {}) for words in found.phrases), phrase)


def whole_phrases(topic: Topic) -> tuple[str, ...]:
    """Phrases that each name all of the topic, which one side of an AND does not."""
    return tuple(" ".join(group[0] for group in groups) for groups in topic.conjunctions) or topic.phrases


def in_turn(lists: Iterable[Iterable[T]]) -> Iterator[T]:
    """The first of each list, then the second of each, and so on."""
    return (entry for entries in zip_longest(*lists) for entry in entries if entry is not None)


def guess_language(text: str) -> str:
    return likely_languages(text)[0]


def likely_languages(text: str) -> list[str]:
    """The likeliest first. A detector needs a sentence, so a few words go by how common they are in each language."""
    words = words_of(text)
    english = _frequencies(words, "en", "large")
    if min(english, default=1) >= _PLAINLY_ENGLISH:
        return ["en"]
    scores = {"en": sum(math.log(frequency * _ENGLISH_ADVANTAGE) for frequency in english)}
    for code in listed_languages():
        if code != "en" and not (text.isascii() and code in _NOT_LATIN):
            advantage, frequencies = _MAJOR_ADVANTAGE if code in _MAJOR else 1, _frequencies(words, code, "small")
            if max(frequencies) > _UNLISTED:
                scores[{"sh": "hr"}.get(code, code)] = sum(math.log(value * advantage) for value in frequencies)
    by_frequency, by_letters = sorted(scores, key=lambda code: -scores[code]), languages_by_letters(text)
    if len(scores) == 1 and max(english) == _UNLISTED and not text.isascii():  # No list has it, so its letters tell.
        by_frequency = by_letters[:1]
    return list(dict.fromkeys([*in_turn([by_frequency[:3], by_letters]), "en"]))


def _frequencies(words: list[str], code: str, size: str) -> list[float]:
    listed = word_frequencies(code, size)
    return [max(listed.get(word, 0), _UNLISTED) for word in words]
