"""Is this page on topic?

A first belief comes from the user's own words, examples and labels. Two rounds of feedback then compare each page
with the pages believed on topic. Every refit starts again from the first belief, so feedback cannot drift.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from focuscrawl.focus.calibration import Calibration, Features, probability, weigh
from focuscrawl.focus.evidence import sources_of
from focuscrawl.focus.likeness import Centroid, Likeness, MeaningSpace, Space, TermSpace
from focuscrawl.focus.memory import Visit, adjacency
from focuscrawl.focus.model import Model
from focuscrawl.records import Floats, Mentions

if TYPE_CHECKING:
    from focuscrawl.focus.semantic import Embedder

ROUNDS = ("feedback", "verdict")

_LABEL_TRUST = 4.0
_AVOID_WEIGHT = 9.0
_COUNTER_EXAMPLE_WEIGHT = 12.0
_MODEL_WEIGHT = 0.6


@dataclass
class _Fit:
    """All that is needed to judge a page that arrives before the next refit."""

    terms: TermSpace
    meaning: MeaningSpace | None
    examples: list[Centroid]
    counter_examples: Centroid
    likenesses: list[Likeness]
    beliefs: dict[int, float]
    share: float
    shift: float = 0.0


class Judge:
    def __init__(self, weights: Calibration, model: Model | None = None, embedder: "Embedder | None" = None) -> None:
        self.weights, self.model, self.embedder = weights, model, embedder
        self._fit: _Fit | None = None
        self.features: dict[str, Features] = {}  # Of the last fit, by stage.

    def fit(self, visits: Sequence[Visit]) -> Iterator[None]:
        """Judge the remembered pages afresh, pausing between steps."""
        if not visits:
            return
        labels = np.array([np.nan if visit.label is None else visit.label for visit in visits], float)
        labelled = ~np.isnan(labels)
        trust = np.where(labelled, _LABEL_TRUST, 1.0)
        terms = TermSpace([visit.bag for visit in visits], trust)
        meaning = MeaningSpace(self.embedder.pages(visits), trust) if self.embedder else None
        spaces: list[Space] = [terms, meaning] if meaning else [terms]
        yield
        given = np.array([visit.example for visit in visits])
        examples = [Centroid(space.sharp, 1.0 * (given & (labels == 1))) for space in spaces]
        counter_examples = Centroid(terms.sharp, 1.0 * (given & (labels == 0)))
        own = self._own_features(visits, [centroid.held_out for centroid in examples])
        steering = self._steering(visits, examples[0].held_out, counter_examples.held_out)
        links = adjacency(visits)
        fetched = np.array([visit.lead is not None for visit in visits])
        log_odds = weigh(own, self.weights["first"]) + steering
        for name in ROUNDS:
            beliefs = np.where(labelled, labels, probability(log_odds))
            share = float(beliefs[fetched].sum() / (fetched.sum() + 2))
            likenesses = [Likeness(space, beliefs, trust) for space in spaces]
            features = own | _link_features(
                share, links.T @ beliefs, links.sum(axis=0), links @ beliefs, links.sum(axis=1)
            )
            for likeness in likenesses:
                features |= likeness.held_out
            log_odds = weigh(features, self.weights[name]) + steering
            corrected = labelled & ~given
            shift = _shift(log_odds[corrected], labels[corrected])
            log_odds = log_odds + shift
            self.features |= {"first": own, name: features}
            yield
        for visit, score in zip(visits, np.where(labelled, labels, probability(log_odds)).tolist(), strict=True):
            visit.score = score
        belief_of = dict(zip((visit.id for visit in visits), beliefs.tolist(), strict=True))
        self._fit = _Fit(terms, meaning, examples, counter_examples, likenesses, belief_of, share, shift)

    def scores(self, visits: Sequence[Visit]) -> Floats:
        """The chance that each page, which the last fit has not seen, is on topic."""
        fit = self._fit
        if fit is None:
            none = np.zeros(len(visits))
            own = self._own_features(visits, [none, none])
            return probability(weigh(own, self.weights["first"]) + self._steering(visits, none, none))
        views: list[tuple[Any, Any]] = [fit.terms.project([visit.bag for visit in visits])]
        if fit.meaning and self.embedder:
            views.append(fit.meaning.project(self.embedder.pages(visits)))
        closeness = [centroid.of(sharp) for centroid, (_, sharp) in zip(fit.examples, views, strict=True)]
        features = self._own_features(visits, closeness)
        features |= _link_features(fit.share, *np.array([_neighbours(visit, fit.beliefs) for visit in visits]).T)
        for likeness, view in zip(fit.likenesses, views, strict=True):
            features |= likeness.of(*view)
        steering = self._steering(visits, closeness[0], fit.counter_examples.of(views[0][1]))
        return probability(weigh(features, self.weights[ROUNDS[-1]]) + steering + fit.shift)

    def _own_features(self, visits: Sequence[Visit], closeness: list[Floats]) -> Features:
        """Evidence that owes nothing to the crawl's other verdicts."""
        mentions = Mentions(*np.array([visit.bag.mentions for visit in visits]).T)
        features: dict[str, Any] = {
            "words_body": mentions.body,
            "words_dense": np.maximum(mentions.body - 2, 0),
            "words_title": mentions.title,
            "words_opening": mentions.opening,
            "words_url": mentions.url,
            "examples": closeness[0].clip(0, 0.4),
        }
        if self.embedder:
            features["meaning_words"] = self.embedder.topic_closeness(self.embedder.pages(visits))
            features["meaning_examples"] = closeness[1].clip(0)
        return features

    def _steering(self, visits: Sequence[Visit], examples: Floats, counter_examples: Floats) -> Floats:
        """What the user ruled out, and what a trained model says."""
        steering = -_AVOID_WEIGHT * np.array([visit.bag.mentions.avoided for visit in visits])
        steering -= _COUNTER_EXAMPLE_WEIGHT * (counter_examples - examples).clip(0)
        if self.model:
            steering += _MODEL_WEIGHT * np.array([self.model.log_odds(visit.bag) for visit in visits]).clip(-2, 4)
        return np.asarray(steering)


def _link_features(share: float, in_found: Floats, in_count: Floats, out_found: Floats, out_count: Floats) -> Features:
    return {
        "crawl_share": np.full(len(in_found), share),
        "linked_from": (in_found + share) / (in_count + 1),
        "links_to": (out_found + share) / (out_count + 1),
    }


def _neighbours(visit: Visit, beliefs: dict[int, float]) -> tuple[float, int, float, int]:
    sources = sources_of(visit.lead).tolist() if visit.lead else []
    targets = [beliefs[target] for target in visit.outlinks.tolist() if target in beliefs]
    return sum(beliefs.get(source[0], source[1]) for source in sources), len(sources), sum(targets), len(targets)


def _shift(log_odds: Floats, labels: Floats) -> float:
    """Move the threshold toward where the user's labels put it, by Newton steps under a Gaussian prior."""
    shift = 0.0
    for _ in range(8 if len(labels) else 0):
        predicted = probability(log_odds + shift)
        step = ((labels - predicted).sum() - 2 * shift) / ((predicted * (1 - predicted)).sum() + 2)
        shift += float(np.clip(step, -1, 1))
    return shift
