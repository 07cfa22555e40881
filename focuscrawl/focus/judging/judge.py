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

from focuscrawl.core.records import Floats, Relation
from focuscrawl.focus.calibration import Calibration, Features, probability, weigh
from focuscrawl.focus.judging.conjunctions import Conjunctions
from focuscrawl.focus.judging.scale import OtsuSplit, VerdictScale
from focuscrawl.focus.judging.sections import SectionEvidence
from focuscrawl.focus.judging.similarity import (
    ExampleSimilarity,
    FeedbackSimilarity,
    MeaningSpace,
    PageSpace,
    TermSpace,
)
from focuscrawl.focus.judging.support import OwnEvidence, SupportReader
from focuscrawl.focus.memory import TrainingPage
from focuscrawl.focus.model import Model
from focuscrawl.focus.text.word_vectors import WordVectors

if TYPE_CHECKING:
    from focuscrawl.focus.semantic import Embedder

ROUNDS = ("feedback", "verdict")
FINAL = "final"
_TEXT_LIMIT = 4.0  # Log-odds. Past this, the text could not be outweighed by the site's filing.
_LABEL_TRUST = 4.0
_FILED_SHARE = 0.2
# The best-supported pages, at least so many and this part of all, start as on topic.
_PEAK_PAGES, _PEAK_PART, _PEAK_SLACK = 3, 12, 0.1
_FEEDBACK_SHARPNESS = 1.6
_LEAST_FAMILIARITY, _FAMILIARITY_SLOPE = 0.55, 12.0
_SHIFT_PRECISION, _SHIFT_STEPS = 2.0, 8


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
        self.weights, self.embedder = weights, embedder
        self._sections, self._conjunctions = sections, conjunctions
        self._support = SupportReader(sections, word_vectors, model, embedder, conjunctions)
        self._fit: _Fit | None = None

        self.features: Features = {}  # Those of the last fit's final verdicts.
        self._rows: dict[int, int] = {}
        self._terms: Features = {}
        self._filing_hosts: set[str] = set()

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
        self._support.fit(pages)
        if self._conjunctions:
            self._conjunctions.fit(pages, terms)
        own = self._support.read(pages, examples.held_out, counter_examples.held_out)
        support = np.where(labelled, labels, own.support)
        peak = np.sort(support)[-max(_PEAK_PAGES, len(pages) // _PEAK_PART) :].mean()
        beliefs = (support / (peak + _PEAK_SLACK)).clip(0, 1)
        for name in ROUNDS:
            likenesses = [FeedbackSimilarity(space, np.where(labelled, labels, beliefs), trust) for space in spaces]
            alike = {key: values for likeness in likenesses for key, values in likeness.held_out.items()}
            scores = weigh(own.features | alike, self.weights[name]) + own.model + own.veto
            beliefs = probability(_FEEDBACK_SHARPNESS * OtsuSplit.of(scores).log_odds(scores))
            yield
        resemblance = weigh(alike, self.weights[ROUNDS[-1]])
        scale = VerdictScale(scores, resemblance, support, 1.0 * ~given)
        scaled = scale.log_odds(scores, resemblance, own.support, alike["terms_near"], remembered=True)
        by_text = _verdicts(scaled, own, terms.familiarity)
        beliefs = np.where(labelled, labels, probability(by_text))
        self._sections.fit(pages, beliefs, listings)
        filed, fetched = Counter(page.host for page in pages if _is_filed(page)), Counter(page.host for page in pages)
        self._filing_hosts = {host for host, count in filed.items() if count >= _FILED_SHARE * fetched[host]}
        self.features = self._final_features(pages, by_text, own, beliefs)
        self._rows = {page.id: row for row, page in enumerate(pages)}
        self._terms = self._terms_of_verdict(pages, self.features, by_text, own)
        log_odds = np.sum(list(self._terms.values()), axis=0)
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
        own = self._support.read(pages, *closeness)
        for page, support in zip(pages, own.support.tolist(), strict=True):
            page.support = support
        if fit is None:
            return self._with_listings(pages, probability(own.words_alone + own.model.clip(None, 0) + own.veto))
        if fit.meaning and self.embedder:
            views.append(fit.meaning.project(self.embedder.pages(pages)))
        alike = {
            k: v for likeness, rows in zip(fit.likenesses, views, strict=True) for k, v in likeness.of(rows).items()
        }
        weights = self.weights[ROUNDS[-1]]
        scores = weigh(own.features | alike, weights) + own.model + own.veto
        log_odds = fit.scale.log_odds(scores, weigh(alike, weights), own.support, alike["terms_near"], remembered=False)
        by_text = _verdicts(log_odds, own, fit.terms.familiarity_of(vectors))
        terms = self._terms_of_verdict(pages, self._final_features(pages, by_text, own), by_text, own)
        return self._with_listings(pages, probability(np.sum(list(terms.values()), axis=0) + fit.shift))

    def evidence(self, identity: int) -> dict[str, float]:
        """The terms of the sum that the last fit turned into this page's score, in log-odds."""
        if self._fit is None or (row := self._rows.get(identity)) is None:
            return {}
        return {name: float(values[row]) for name, values in self._terms.items()} | {"shift": self._fit.shift}

    def _terms_of_verdict(
        self, pages: Sequence[TrainingPage], features: Features, by_text: Floats, own: OwnEvidence
    ) -> Features:
        """On wikis, manuals and other sites that do not file posts, the text alone judges best."""
        weights = self.weights[FINAL]
        on_blog = np.array([_is_filed(page) or page.host in self._filing_hosts for page in pages])
        terms = {name: on_blog * weights.get(name, 0.0) * values for name, values in features.items()}
        terms["text"] = np.where(on_blog, terms["text"], by_text - own.veto)
        return terms | {"bias": on_blog * weights["bias"]} | own.vetoes

    def _with_listings(self, pages: Sequence[TrainingPage], scores: Floats) -> Floats:
        """A section's own page is as much on topic as its name."""
        return np.maximum(scores, [page.listing * self._sections.match(page.sections) ** 2 * 0.99 for page in pages])

    def _final_features(
        self, pages: Sequence[TrainingPage], by_text: Floats, own: OwnEvidence, beliefs: Floats | None = None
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


def _is_filed(page: TrainingPage) -> bool:
    return bool(page.sections or (page.record and page.record.relation == Relation.ENTRY))


def _verdicts(scaled: Floats, own: OwnEvidence, familiarity: Floats) -> Floats:
    # Likeness sees only shared terms, so it cannot speak for a page whose own terms are nearly all its own.
    scaled = np.minimum(scaled, _FAMILIARITY_SLOPE * (np.maximum(familiarity, 2 * own.support) - _LEAST_FAMILIARITY))
    return np.asarray(np.maximum(scaled, own.words_alone + own.model.clip(None, 0)) + own.veto)


def _shift(log_odds: Floats, labels: Floats) -> float:
    """Move the threshold toward where the user's labels put it, by Newton steps under a Gaussian prior."""
    shift = 0.0
    for _ in range(_SHIFT_STEPS if len(labels) else 0):
        predicted = probability(log_odds + shift)
        step = ((labels - predicted).sum() - _SHIFT_PRECISION * shift) / (
            (predicted * (1 - predicted)).sum() + _SHIFT_PRECISION
        )
        shift += float(np.clip(step, -1, 1))
    return shift
