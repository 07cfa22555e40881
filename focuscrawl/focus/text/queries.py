"""Some of a topic's phrases, in each language that a crawl meets."""

from collections.abc import Container, Sequence
from functools import lru_cache

import numpy as np

from focuscrawl.focus.text.query import Query
from focuscrawl.focus.text.translation import translations
from focuscrawl.focus.text.word_vectors import ALL_AXES, SHARED_AXES, unit_rows
from focuscrawl.topics.topic import ANY_LANGUAGE, Topic

_TWIN = {"id": "ms", "ms": "id"}  # Indonesian and Malay share most words, and one is often taken for the other.


class Queries:
    def __init__(self, topic: Topic, phrases: Sequence[str], given_languages: Container[str] = ()) -> None:
        """The phrases are carried into the topic's languages, and into those of the user's seeds and examples."""
        self.phrases, self._topic, self._given = tuple(phrases), topic, given_languages
        self.carried: dict[str, list[str]] = {}  # The words that have been found, by language.
        self._of = lru_cache(24)(self._build)

    def of(self, language: str = "") -> Query:
        named = self._topic.languages
        carries = language in self._given or language in named or ANY_LANGUAGE in named
        return self._of(language or "en", bool(language) and carries and not self._topic.takes_anything)

    def _build(self, code: str, carries: bool) -> Query:
        lists = [*self._topic.words.items(), *self._topic.avoid.items()]
        sources = {phrase: source for source, phrases in lists for phrase in phrases if source}
        # The user's own words for a language take the place of any that could be found.
        if not carries or {code, _TWIN.get(code, code)} & set(map(sources.get, self.phrases)):
            return Query(self.phrases, code)
        found = translations(self.phrases, code, sources)
        if not found:
            return Query(self.phrases, code)
        words = [phrase for translation in found for phrase in translation.phrases if phrase not in self.phrases]
        self.carried[code] = list(dict.fromkeys(words))
        sense = np.pad(
            unit_rows(np.sum([translation.sense for translation in found], axis=0)), (0, ALL_AXES - SHARED_AXES)
        )
        return Query((*self.phrases, *self.carried[code]), code, sense)
