"""The user's own logic, which stands outside the fitted models: labels, AND and NOT.

Each side of an AND has a judge of its own, and a page gets the lowest of their scores. No judge hears of NOT. So both
can only take pages away.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import permutations

import numpy as np

from focuscrawl.core.fitted import Features
from focuscrawl.core.records import Document, Floats
from focuscrawl.focus.context import FocusContext
from focuscrawl.focus.judging.judge import Judge, PageSpaces
from focuscrawl.focus.judging.sections import mentions_of
from focuscrawl.focus.memory import TrainingPage
from focuscrawl.focus.text.analysis import JUDGED_CHARS
from focuscrawl.focus.text.lexicon import ids_of
from focuscrawl.focus.text.queries import Queries

AVOIDED = "it has too many words to avoid"
SIBLING = "it has the topic's words only with another letter or number"
_TITLE_WEIGHT = 3


class TopicJudge:
    def __init__(self, context: FocusContext) -> None:
        self._context, topic, given = context, context.topic, context.memory.given_languages
        plain = tuple(phrase for way in topic.conjunctions if len(way) == 1 for phrase in way[0])
        ways = [way for way in topic.conjunctions if len(way) > 1] + [(plain,)] * bool(plain)
        self.ways = [[Judge(context, Queries(topic, group, given)) for group in way] for way in ways]
        self.ways = self.ways or [[Judge(context, context.queries)]]
        self.avoided = Queries(topic, [phrase for phrases in topic.avoid.values() for phrase in phrases], given)
        self._siblings = _siblings_of(topic.phrases)
        self.pages: Sequence[TrainingPage] = []
        for _ in self.fit([]):
            pass

    def fit(self, pages: Sequence[TrainingPage]) -> Iterator[None]:
        """Judge the pages that teach afresh, pausing between steps."""
        spaces = PageSpaces(pages, self._context)
        yield
        self.spaces, self.pages = spaces, pages
        for page, score in zip(pages, self._combined(pages, lambda judge: judge.fit(pages, spaces)), strict=True):
            page.score = score

    def scores(self, pages: Sequence[TrainingPage]) -> list[float]:
        """For pages that the last fit has not seen."""
        return self._combined(pages, lambda judge: judge.scores(pages, self.spaces)) if pages else []

    def features_of(self, page: TrainingPage, judge: Judge) -> Features:
        """Those from which one of the judges scores a page."""
        if page not in self.pages:
            return judge.describe([page], self.spaces)
        row = self.pages.index(page)
        return {name: values[row] if np.ndim(values) else values for name, values in judge.features.items()}

    def reason_against(self, page: TrainingPage, document: Document) -> str:
        """Why the topic as it was typed rules the page out, or ''."""
        if (
            self._siblings
            and not mentions_of(page, self._context.queries).mentions
            and self._siblings.search(document.text[:JUDGED_CHARS])
        ):
            return SIBLING
        return AVOIDED if self.avoided.phrases and self._is_avoided(page, document) else ""

    def _is_avoided(self, page: TrainingPage, document: Document) -> bool:
        """That takes two words to avoid, and one for every two of the topic's."""
        wanted, unwanted = self._context.queries.of(page.language), self.avoided.of(page.language)
        found, mentions = mentions_of(page, self.avoided), mentions_of(page, self._context.queries).mentions
        count = found.mentions + _TITLE_WEIGHT * math.isclose(found.in_title, 1)
        if any(one.shares_of(ids_of(" ".join(other.terms))).any() for one, other in permutations((wanted, unwanted))):
            # Stems cannot tell "cycling" from "cycle", so the words count as they are spelt.
            spelt = re.compile(rf"\b(?:{'|'.join(map(re.escape, unwanted.phrases))})s?\b", re.I).findall
            count = len(spelt(document.text[:JUDGED_CHARS])) + _TITLE_WEIGHT * len(spelt(document.title))
            mentions -= count
        return bool(count >= 2 and 2 * count >= mentions)

    def _combined(self, pages: Sequence[TrainingPage], scores_by: Callable[[Judge], Floats]) -> list[float]:
        scores = np.max([np.min(list(map(scores_by, way)), axis=0) for way in self.ways], axis=0)
        scores = np.ones(len(pages)) if self._context.topic.takes_anything else scores
        return [
            float(page.label) if page.label is not None else 0.0 if page.ruled_out else score
            for page, score in zip(pages, scores.tolist(), strict=True)
        ]


def _siblings_of(phrases: Sequence[str]) -> re.Pattern[str] | None:
    """Matches "vitamin C" for "vitamin D", and "type 1 diabetes" for "type 2 diabetes"."""
    patterns = []
    for words in map(str.split, phrases):
        marks = [word.isdecimal() or (len(word) == 1 and word.isascii() and word.isalpha()) for word in words]
        if any(marks) and not all(marks):
            others = (r"\d+" if word.isdecimal() else r"(?-i:[A-Z])\d*" for word in words)
            parts = [
                f"(?!{word}){other}" if is_mark else re.escape(word)
                for word, other, is_mark in zip(words, others, marks, strict=True)
            ]
            patterns.append(r"[\s-]".join(parts))
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b", re.I) if patterns else None
