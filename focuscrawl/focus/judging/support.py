"""What the user's words, examples and model say of a page, without the crawl's other verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from focuscrawl.core.records import Floats
from focuscrawl.focus.calibration import Features, probability, weigh
from focuscrawl.focus.judging.conjunctions import Conjunctions
from focuscrawl.focus.judging.sections import NAMES_THE_TOPIC, SectionEvidence
from focuscrawl.focus.memory import TrainingPage, meanings
from focuscrawl.focus.model import Model
from focuscrawl.focus.text.word_vectors import WordVectors

if TYPE_CHECKING:
    from focuscrawl.focus.semantic import Embedder

# Shares of a full support.
_SUPPORT_OF_WORDS = {"bias": 0.0, "full_body": 0.55, "words_opening": 0.3, "words_title": 0.15}
_FILED_SUPPORT, _MOST_BY_EXAMPLES, _MOST_BY_MEANING = 0.9, 0.8, 0.5
# Log-odds from the topic's words alone, which are positive only for a page that is full of them.
_WORDS_ALONE = {"bias": -7.4, "body": 2.0, "opening": 0.8, "title": 0.8}
_FULL_MENTION, _STRONGEST_MENTION = 1.2, 3.5
# Each pair is the closeness at which support begins, and the span over which it grows to 1.
_BY_EXAMPLES, _BY_MEANING, _BY_EMBEDDING = (0.03, 0.1), (0.05, 0.3), (0.3, 0.5)
# How far the words of a phrase count apart, if it is loose and if it is a set phrase.
_APART_IF_LOOSE, _APART_IF_SET = 0.7, 0.15
_STRICTNESS_IF_SET = 2.5  # The power to which a part of a set phrase is raised.
_TOGETHER_PRIOR, _APART_PRIOR = 0.3, 3.0
_SET_PHRASE = (0.075, 0.25)  # Of the share of mentions that are side by side.
_ENOUGH_PAGES = 8
_STRANGER_SUPPORT, _STRANGER_SLOPE = 0.7, 8.0
_USUAL_CLOSENESS = 0.25
# Log-odds against a page.
_AVOID_WEIGHT, _MISSING_GROUP_WEIGHT, _COUNTER_EXAMPLE_WEIGHT = 9.0, 14.0, 30.0
_COUNTER_EXAMPLE_MARGIN = 0.02
_MODEL_WEIGHT, _MODEL_RANGE = 0.5, (-3.0, 4.0)


@dataclass
class OwnEvidence:
    features: Features
    support: Floats
    words_alone: Floats  # Log-odds.
    model: Floats
    vetoes: Features  # Log-odds, never positive.

    @property
    def veto(self) -> Floats:
        return np.asarray(sum(self.vetoes.values()))


class SupportReader:
    def __init__(
        self,
        sections: SectionEvidence,
        word_vectors: WordVectors,
        model: Model | None,
        embedder: "Embedder | None",
        conjunctions: Conjunctions | None,
    ) -> None:
        self._sections, self._word_vectors = sections, word_vectors
        self._model, self._embedder, self._conjunctions = model, embedder, conjunctions
        # From 0 to 1: how far the topic's words go together in this crawl, as "file system" does.
        self._set_phrase = 0.0
        self._main_language: str | None = None  # None until there are enough pages to compare.
        self._usual_closeness = _USUAL_CLOSENESS

    def fit(self, pages: Sequence[TrainingPage]) -> None:
        languages = [page.language for page in pages]
        language = max(dict.fromkeys(languages), key=languages.count)
        self._main_language = language if languages.count(language) >= _ENOUGH_PAGES else None
        together, apart = np.array([page.vector.mentions[:2] for page in pages]).sum(axis=0)
        self._set_phrase = float(_ramp((together + _TOGETHER_PRIOR) / (apart + _APART_PRIOR), *_SET_PHRASE))
        # The topic's name may be a poor guide to its meaning, and then the user's own pages show it.
        wanted = [page for page in pages if page.label]
        shown = [c for vectors, _, rows in meanings(wanted, self._word_vectors) for c in rows @ vectors.topic]
        self._usual_closeness = min(_USUAL_CLOSENESS, float(np.mean(shown))) if shown else _USUAL_CLOSENESS

    def read(self, pages: Sequence[TrainingPage], examples: Floats, counter_examples: Floats) -> OwnEvidence:
        """The last two are each page's closeness to the user's documents."""
        body, apart, *coverage, avoided = np.array([page.vector.mentions[:6] for page in pages]).T
        body = body + np.interp(self._set_phrase, (0, 1), (_APART_IF_LOOSE, _APART_IF_SET)) * (apart - body)
        title, opening, url = np.array(coverage) ** np.interp(self._set_phrase, (0, 1), (1, _STRICTNESS_IF_SET))
        features = {"words_body": body.clip(0, 1), "words_opening": opening, "words_title": np.maximum(title, url)}
        support = np.maximum.reduce(
            [
                weigh(features | {"full_body": _ramp(body, 0, _FULL_MENTION)}, _SUPPORT_OF_WORDS),
                _ramp(examples, *_BY_EXAMPLES).clip(0, _MOST_BY_EXAMPLES),
                _FILED_SUPPORT * self._filed_under_topic(pages),
            ]
        )
        features["meaning"] = self._meaning(pages)
        if self._embedder:
            features["meaning_words"] = self._embedder.topic_closeness(self._embedder.pages(pages))
            by_meaning = _ramp(features["meaning_words"], *_BY_EMBEDDING)
        else:
            by_meaning = _MOST_BY_MEANING * _ramp(features["meaning"], *_BY_MEANING)
        support = 1 - (1 - support) * (1 - by_meaning)
        model = np.zeros(len(pages))
        if self._model:
            model = np.array([self._model.log_odds(page.vector) for page in pages])
            support = np.maximum(support, 2 * probability(model) - 1)
        nearer_the_wrong = (counter_examples - examples.clip(0) - _COUNTER_EXAMPLE_MARGIN).clip(0)
        vetoes = {"avoided": -_AVOID_WEIGHT * avoided, "counter_examples": -_COUNTER_EXAMPLE_WEIGHT * nearer_the_wrong}
        if self._conjunctions:
            presence = self._conjunctions.presence(pages)
            vetoes["missing_group"] = -_MISSING_GROUP_WEIGHT * (1 - presence)
            support = np.maximum(support, _FILED_SUPPORT * presence**4)
        alone = weigh({"body": body.clip(0, _STRONGEST_MENTION), "opening": opening, "title": title}, _WORDS_ALONE)
        # Likeness says little about a page with few others in its language, so its own support speaks for it.
        stranger = np.array([page.language != self._main_language for page in pages])
        alone = np.where(stranger, np.maximum(alone, _STRANGER_SLOPE * (support - _STRANGER_SUPPORT)), alone)
        support = support * np.exp(sum(vetoes.values()) / 2)
        return OwnEvidence(features, support, alone, _MODEL_WEIGHT * model.clip(*_MODEL_RANGE), vetoes)

    def _filed_under_topic(self, pages: Sequence[TrainingPage]) -> Floats:
        for page in pages:
            self._sections.note_language(page.language)
        return np.array([not page.listing and self._sections.match(page.sections) >= NAMES_THE_TOPIC for page in pages])

    def _meaning(self, pages: Sequence[TrainingPage]) -> Floats:
        """How near each page's words are to the topic's. 0 is no opinion."""
        closeness = np.zeros(len(pages))
        for vectors, positions, rows in meanings(pages, self._word_vectors):
            closeness[positions] = (rows @ vectors.topic - self._usual_closeness) * vectors.knows_topic
        return closeness


def _ramp(values: Floats, start: float, span: float) -> Floats:
    return np.asarray(np.clip((values - start) / span, 0, 1))
