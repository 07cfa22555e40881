"""Decide what to ask for a topic, and in which language."""

import math
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import NamedTuple, TypeVar

from focuscrawl.focus.text.language import words_of
from focuscrawl.topics.topic import Topic
from focuscrawl.web.language import detect_language, language_code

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


def questions_for(topic: Topic) -> list[Question]:
    """The topic's first phrases, taking its languages in turn."""
    if topic.conjunctions:
        whole = whole_phrases(topic)[:_MAX_QUESTIONS]
        return [Question(phrase, next(iter(topic.languages), "") or guess_language(phrase)) for phrase in whole]
    lists = [[Question(phrase, code) for phrase in phrases] for code, phrases in topic.words.items() if code]
    if topic.languages:
        lists = [questions for questions in lists if questions and questions[0].language in topic.languages] or lists
    if loose := topic.words.get("", ())[:_MAX_QUESTIONS]:
        codes = topic.languages or [guess_language(" ".join(loose))]
        lists += [[Question(phrase, code) for phrase in loose] for code in codes]
    return list(dict.fromkeys(in_turn(lists)))[:_MAX_QUESTIONS]


def whole_phrases(topic: Topic) -> tuple[str, ...]:
    """Phrases that each name all of the topic, which one side of an AND does not."""
    return tuple(" ".join(group[0] for group in groups) for groups in topic.conjunctions) or topic.phrases


def in_turn(lists: Iterable[Iterable[T]]) -> Iterator[T]:
    """The first of each list, then the second of each, and so on."""
    return (entry for entries in zip_longest(*lists) for entry in entries if entry is not None)


def guess_language(text: str) -> str:
    """A detector needs a sentence, so a few words go by how common they are in each language."""
    import wordfreq

    words = set(words_of(text))
    english = _frequencies(words, wordfreq.available_languages("large")["en"])
    if all(frequency >= _PLAINLY_ENGLISH for frequency in english):
        return "en"
    best, record = "", sum(math.log(frequency * _ENGLISH_ADVANTAGE) for frequency in english)
    for code, path in sorted(wordfreq.available_languages("small").items()):
        if text.isascii() and code in _NOT_LATIN:
            continue
        advantage = _MAJOR_ADVANTAGE if code in _MAJOR else 1
        if (likelihood := sum(math.log(frequency * advantage) for frequency in _frequencies(words, path))) > record:
            best, record = code, likelihood
    if not best and not any(character.isascii() and character.isalpha() for character in text):
        best = detect_language(f"{text} " * 20)  # The script alone tells much.
    return {"fil": "tl"}.get(best, language_code(best)) or "en"


def _frequencies(words: set[str], path: str) -> list[float]:
    import wordfreq

    buckets = enumerate(wordfreq.read_cBpack(path))
    listed = {word: 10 ** (-centibels / 100) for centibels, bucket in buckets for word in words.intersection(bucket)}
    return [max(listed.get(word, 0), _UNLISTED) for word in words]
