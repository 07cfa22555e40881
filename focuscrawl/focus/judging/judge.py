"""Is this page on topic?

The user's words, examples and labels give each page its support. Two rounds of feedback then sort the pages by their
likeness to the supported ones, and judging.scale turns that order into a verdict on the text. The last step weighs
that with the meaning of the page's words and with the site's own filing. Every refit starts again from the support, so
feedback cannot drift.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from focuscrawl.core.records import Floats
from focuscrawl.focus.calibration import Calibration, Features, probability, weigh
from focuscrawl.focus.judging.conjunctions import Conjunctions
from focuscrawl.focus.judging.scale import OtsuSplit, VerdictScale
from focuscrawl.focus.judging.sections import NAMES_THE_TOPIC, SectionEvidence
from focuscrawl.focus.judging.similarity import (
    ExampleSimilarity,
    FeedbackSimilarity,
    MeaningSpace,
    PageSpace,
    TermSpace,
)
from focuscrawl.focus.memory import TrainingPage, meanings
from focuscrawl.focus.model import Model
from focuscrawl.focus.text.word_vectors import WordVectors

if TYPE_CHECKING:
    from focuscrawl.focus.semantic import Embedder

ROUNDS = ("feedback", "verdict")
FINAL = "final"
_TEXT_LIMIT = 4.0  # Log-odds. Past this, the text could not be outweighed by the site's filing.
_FILED_SUPPORT = 0.9
_USUAL_CLOSENESS = 0.25

_ENOUGH_PAGES = 8
_MEANING_FLOOR, _MEANING_SPAN = 0.3, 0.5
_FULL_MENTION = 1.2
_LABEL_TRUST = 4.0
_AVOID_WEIGHT = 9.0
_MISSING_GROUP_WEIGHT = 14.0
_COUNTER_EXAMPLE_WEIGHT = 30.0
_MODEL_WEIGHT = 0.5


@dataclass
class _Own:
    """What can be said of pages without the crawl's other verdicts."""

    features: Features
    support: Floats
    plain_speech: Floats  # Log-odds from the topic's words alone; a page full of them needs no company.
    model: Floats
    veto: Floats


@dataclass
class _Fit:
    """All that is needed to judge a page that arrives before the next refit."""

    terms: TermSpace
    meaning: MeaningSpace | None
    examples: ExampleSimilarity
    counter_examples: ExampleSimilarity
    likenesses: list[FeedbackSimilarity]
    scale: VerdictScale
    shift: float


class Judge:
    def __init__(
        self,
        weights: Calibration,
        sections: SectionEvidence,
        word_vectors: WordVectors,
        model: Model | None = None,
        embedder: "Embedder | None" = None,
        conjunctions: Conjunctions | None = None,
    ) -> None:
        self._conjunctions = conjunctions
        self.weights, self.model, self.embedder = weights, model, embedder
        self._sections, self._word_vectors = sections, word_vectors
        # From 0 to 1: how far the topic's words go together in this crawl, as "file system" does.
        self._set_phrase = 0.0
        self._main_language: str | None = None  # None until there are enough pages to compare.
        self._fit: _Fit | None = None
        self._usual_closeness = _USUAL_CLOSENESS

        self.features: Features = {}  # Those of the last fit's final verdicts.
        self._rows: dict[int, int] = {}
        self._vetoes: Floats = np.zeros(0)

    def fit(self, pages: Sequence[TrainingPage], listings: Sequence[TrainingPage] = ()) -> Iterator[None]:
        """Judge the remembered pages afresh, pausing between steps."""
        if not pages:
            return
        labels = np.array([np.nan if page.label is None else page.label for page in pages], float)
        labelled, given = ~np.isnan(labels), np.array([page.example for page in pages])
        trust = np.where(labelled, _LABEL_TRUST, 1.0)
        terms = TermSpace([page.vector for page in pages], trust)
        meaning = MeaningSpace(self.embedder.pages(pages), trust) if self.embedder else None
        spaces: list[PageSpace] = [terms, meaning] if meaning else [terms]
        yield
        examples, counter_examples = (
            ExampleSimilarity(terms, 1.0 * (given & (labels == side)), 1.0 * ~given) for side in (1, 0)
        )
        language, count = Counter(page.language for page in pages).most_common(1)[0]
        self._main_language = language if count >= _ENOUGH_PAGES else None
        together, apart = np.array([page.vector.mentions[:2] for page in pages]).sum(axis=0)
        self._set_phrase = float(np.clip(4 * (together + 0.3) / (apart + 3) - 0.3, 0, 1))
        # The topic's name may be a poor guide to its meaning, and then the user's own pages show it.
        wanted = [page for page in pages if page.label]
        shown = [c for vectors, _, rows in meanings(wanted, self._word_vectors) for c in rows @ vectors.topic]
        self._usual_closeness = min(_USUAL_CLOSENESS, float(np.mean(shown))) if shown else _USUAL_CLOSENESS
        if self._conjunctions:
            self._conjunctions.fit(pages, terms)
        own = self._own(pages, examples.held_out, counter_examples.held_out)
        support = np.where(labelled, labels, own.support)
        peak = np.sort(support)[-max(3, len(pages) // 12) :].mean()
        beliefs = (support / (peak + 0.1)).clip(0, 1)
        for name in ROUNDS:
            likenesses = [FeedbackSimilarity(space, np.where(labelled, labels, beliefs), trust) for space in spaces]
            alike = {key: values for likeness in likenesses for key, values in likeness.held_out.items()}
            scores = weigh(own.features | alike, self.weights[name]) + own.model + own.veto
            beliefs = probability(1.6 * OtsuSplit.of(scores).log_odds(scores))
            yield
        resemblance = weigh(alike, self.weights[ROUNDS[-1]])
        scale = VerdictScale(scores, resemblance, support, 1.0 * ~given)
        scaled = scale.log_odds(scores, resemblance, own.support, alike["terms_near"], remembered=True)
        by_text = _verdicts(scaled, own, terms.familiarity)
        beliefs = np.where(labelled, labels, probability(by_text))
        self._sections.fit(pages, beliefs, listings)
        self.features = self._final_features(pages, by_text, own, beliefs)
        self._rows, self._vetoes = {page.id: row for row, page in enumerate(pages)}, own.veto
        log_odds = weigh(self.features, self.weights[FINAL]) + own.veto
        shift = _shift(log_odds[labelled & ~given], labels[labelled & ~given])
        verdicts = np.where(labelled, labels, probability(log_odds + shift))
        for page, verdict, backing in zip(pages, verdicts.tolist(), support.tolist(), strict=True):
            page.score, page.support = verdict, backing
        self._fit = _Fit(terms, meaning, examples, counter_examples, likenesses, scale, shift)

    def scores(self, pages: Sequence[TrainingPage]) -> Floats:
        """The chance that each page, which the last fit has not seen, is on topic."""
        fit, vectors = self._fit, [page.vector for page in pages]
        views = [fit.terms.project(vectors)] if fit else []
        closeness = (
            (fit.examples.of(views[0]), fit.counter_examples.of(views[0])) if fit else np.zeros((2, len(vectors)))
        )
        own = self._own(pages, *closeness)
        for page, support in zip(pages, own.support.tolist(), strict=True):
            page.support = support
        if fit is None:
            return self._with_listings(pages, probability(own.plain_speech + own.model.clip(None, 0) + own.veto))
        if fit.meaning and self.embedder:
            views.append(fit.meaning.project(self.embedder.pages(pages)))
        alike = {
            k: v for likeness, rows in zip(fit.likenesses, views, strict=True) for k, v in likeness.of(rows).items()
        }
        weights = self.weights[ROUNDS[-1]]
        scores = weigh(own.features | alike, weights) + own.model + own.veto
        log_odds = fit.scale.log_odds(scores, weigh(alike, weights), own.support, alike["terms_near"], remembered=False)
        by_text = _verdicts(log_odds, own, fit.terms.familiarity_of(vectors))
        features = self._final_features(pages, by_text, own)
        return self._with_listings(pages, probability(weigh(features, self.weights[FINAL]) + own.veto + fit.shift))

    def evidence(self, identity: int) -> dict[str, float]:
        """The terms of the sum that the last fit turned into this page's score, in log-odds."""
        if self._fit is None or (row := self._rows.get(identity)) is None:
            return {}
        weights = self.weights[FINAL]
        terms = {name: weights.get(name, 0.0) * float(values[row]) for name, values in self.features.items()}
        return terms | {"veto": float(self._vetoes[row]), "shift": self._fit.shift, "bias": weights["bias"]}

    def _with_listings(self, pages: Sequence[TrainingPage], scores: Floats) -> Floats:
        """A section's own page is as much on topic as its name."""
        return np.maximum(scores, [page.listing * self._sections.match(page.sections) ** 2 * 0.99 for page in pages])

    def _final_features(
        self, pages: Sequence[TrainingPage], by_text: Floats, own: _Own, beliefs: Floats | None = None
    ) -> Features:
        sections = self._sections.describe(
            [(page.host, () if page.listing else page.sections) for page in pages], beliefs
        )
        return {
            "text": by_text.clip(-_TEXT_LIMIT, _TEXT_LIMIT),
            "support": own.support,
            "meaning": own.features["meaning"],
            **sections,
        }

    def _own(self, pages: Sequence[TrainingPage], examples: Floats, counter_examples: Floats) -> _Own:
        body, apart, *coverage, avoided = np.array([page.vector.mentions[:6] for page in pages]).T
        body = body + (0.7 - 0.55 * self._set_phrase) * (apart - body)
        title, opening, url = np.array(coverage) ** (1 + 1.5 * self._set_phrase)
        features = {"words_body": body.clip(0, 1), "words_opening": opening, "words_title": np.maximum(title, url)}
        support = 0.55 * (body / _FULL_MENTION).clip(0, 1) + 0.3 * opening + 0.15 * features["words_title"]
        support = np.maximum(support, ((examples - 0.03) / 0.1).clip(0, 0.8))
        for page in pages:
            self._sections.note_language(page.language)
        named = np.array(
            [not page.listing and self._sections.match(page.sections) >= NAMES_THE_TOPIC for page in pages]
        )
        support = np.maximum(support, _FILED_SUPPORT * named)
        features |= self._meaning_features(pages)
        if self.embedder:
            features["meaning_words"] = self.embedder.topic_closeness(self.embedder.pages(pages))
            support = 1 - (1 - support) * (
                1 - ((features["meaning_words"] - _MEANING_FLOOR) / _MEANING_SPAN).clip(0, 1)
            )
        model = np.zeros(len(pages))
        if self.model:
            model = np.array([self.model.log_odds(page.vector) for page in pages])
            support = np.maximum(support, 2 * probability(model) - 1)
        veto = -_AVOID_WEIGHT * avoided - _COUNTER_EXAMPLE_WEIGHT * (counter_examples - examples.clip(0) - 0.02).clip(0)
        if self._conjunctions:
            presence = self._conjunctions.presence(pages)
            veto -= _MISSING_GROUP_WEIGHT * (1 - presence)
            support = np.maximum(support, _FILED_SUPPORT * presence**4)
        plain_speech = 2 * (body.clip(0, 3.5) + 0.4 * (opening + title) - 3.7)
        # Likeness says little about a page with few others in its language, so its own support speaks for it.
        stranger = np.array([page.language != self._main_language for page in pages])
        plain_speech = np.where(stranger, np.maximum(plain_speech, 8 * (support - 0.7)), plain_speech)
        return _Own(features, support * np.exp(veto / 2), plain_speech, _MODEL_WEIGHT * model.clip(-3, 4), veto)

    def _meaning_features(self, pages: Sequence[TrainingPage]) -> Features:
        """How near each page's words are to the topic's. 0 is no opinion."""
        closeness = np.zeros(len(pages))
        for vectors, positions, rows in meanings(pages, self._word_vectors):
            closeness[positions] = (rows @ vectors.topic - self._usual_closeness) * vectors.knows_topic
        return {"meaning": closeness}


def _verdicts(scaled: Floats, own: _Own, familiarity: Floats) -> Floats:
    # Likeness sees only shared terms, so it cannot speak for a page whose own terms are nearly all its own.
    scaled = np.minimum(scaled, 12 * (np.maximum(familiarity, 2 * own.support) - 0.55))
    return np.asarray(np.maximum(scaled, own.plain_speech + own.model.clip(None, 0)) + own.veto)


def _shift(log_odds: Floats, labels: Floats) -> float:
    """Move the threshold toward where the user's labels put it, by Newton steps under a Gaussian prior."""
    shift = 0.0
    for _ in range(8 if len(labels) else 0):
        predicted = probability(log_odds + shift)
        step = ((labels - predicted).sum() - 2 * shift) / ((predicted * (1 - predicted)).sum() + 2)
        shift += float(np.clip(step, -1, 1))
    return shift
