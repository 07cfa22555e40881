"""Is this page on topic?

One fitted model guesses from what a page shows by itself. The topic's page classifier is fitted on those guesses, and
scores each page out of fold. A second fitted model then weighs both with the page's place in the crawl. Every refit
starts again from the user's words, examples and labels, so the topic cannot drift.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from focuscrawl.core.fitted import Features
from focuscrawl.core.records import Floats
from focuscrawl.focus.classifiers import Direction, MeaningSpace, Space, TermSpace, contrast
from focuscrawl.focus.context import FocusContext
from focuscrawl.focus.evidence import SOURCE
from focuscrawl.focus.judging.sections import SectionEvidence, SectionYield, mentions_of
from focuscrawl.focus.memory import ON_TOPIC, LinkGraph, TrainingPage
from focuscrawl.focus.ragged import RaggedGroups, unpack
from focuscrawl.focus.text.lexicon import ids_of
from focuscrawl.focus.text.queries import Queries
from focuscrawl.focus.text.query import Mentions
from focuscrawl.focus.text.word_vectors import ALL_AXES

_LABEL_TRUST = 4
_NEAR_WORD = 0.3  # The cosine from which a word counts as one of the topic's field.
_NEARBY_LINKS = 5
# Half of a usual F1. It is also the highest cut, or a site that is all on topic would lose its weakest pages.
_USUAL_CUT = 0.3
_LOWEST_CUT = 0.15  # Or a crawl that has found nothing would export its least bad pages.
_SLACK = 0.02  # Added to a spread or a mean before dividing by it.


class PageSpaces:
    """The remembered pages as rows of terms and of meanings."""

    def __init__(self, pages: Sequence[TrainingPage], context: FocusContext) -> None:
        self._embedder = context.embedder
        self.terms, self.meaning = TermSpace([page.vector for page in pages]), MeaningSpace(self._meanings(pages))
        self.by_name: dict[str, Space] = {"terms": self.terms, "meaning": self.meaning}

    def project(self, pages: Sequence[TrainingPage]) -> dict[str, Any]:
        terms = self.terms.project([page.vector for page in pages])
        return {"terms": terms, "meaning": self.meaning.project(self._meanings(pages))}

    def _meanings(self, pages: Sequence[TrainingPage]) -> Floats:
        words = np.array([page.meaning for page in pages], np.float32).reshape(len(pages), ALL_AXES)
        return np.hstack([words, self._embedder.pages(pages)]) if self._embedder else words


class Judge:
    def __init__(self, context: FocusContext, queries: Queries) -> None:
        self._context, self.queries = context, queries
        self._sections = SectionEvidence(queries, context.memory)
        self._directions: dict[tuple[str, str], Direction] = {}  # By space and name.
        self._of_crawl: dict[str, float] = {}
        self._spreads: dict[str, tuple[float, float]] = {}
        self._cut = _USUAL_CUT
        self.features: Features = {}  # Those of the pages of the last fit.

    def fit(self, pages: Sequence[TrainingPage], spaces: PageSpaces) -> Floats:
        """Judge the pages that teach afresh, and return their scores."""
        labels = np.array([np.nan if page.label is None else page.label for page in pages], float)
        unlabelled, given = np.isnan(labels), np.array([page.example for page in pages], bool)
        self._sections.fit(list(self._context.memory.pages.values()))
        mentioned = np.array([mentions_of(page, self.queries).mentions > 0 for page in pages], bool)
        meanings = [page.meaning @ self.queries.of(page.language).meaning for page in pages if page.label]
        self._of_crawl = {
            "examples": (labels == 1).sum(),
            "labels": (~unlabelled & ~given).sum(),
            "words_in_examples": mentioned[labels == 1].mean() if (labels == 1).any() else -1,
            "meaning_of_examples": float(np.mean(meanings)) if meanings else 1,
            "words_in_crawl": mentioned[unlabelled].sum() / (unlabelled.sum() + 1),
        }
        self._directions = {
            (name, side): space.mean_of(contrast(1.0 * (labels == label), 1.0 * unlabelled))
            for name, space in spaces.by_name.items()
            for side, label in (("examples", 1), ("counter_examples", 0))
        }
        own = self._own_features(pages, None) if pages else {}
        guesses = self._context.fitted("guess").chances(own) if pages else np.zeros(0)
        answered = ~unlabelled & ~given
        self._of_crawl["best_guess"] = guesses[unlabelled].max(initial=0)
        self._of_crawl["label_bias"] = (labels - guesses)[answered].sum() / (answered.sum() + _LABEL_TRUST)
        self._learn(pages, spaces, np.where(unlabelled, guesses, labels), np.where(unlabelled, 1, _LABEL_TRUST))
        if not pages:
            return guesses
        self.features = {**own, **self._crawl_features(pages, None, guesses)}
        chances = self._context.fitted("verdict").chances(self.features)
        self._cut = _best_cut(chances[unlabelled])
        return self.stated(chances)

    def describe(self, pages: Sequence[TrainingPage], spaces: PageSpaces) -> Features:
        """The features of pages that the last fit has not seen."""
        rows = spaces.project(pages)
        own = self._own_features(pages, rows)
        return {**own, **self._crawl_features(pages, rows, self._context.fitted("guess").chances(own))}

    def scores(self, pages: Sequence[TrainingPage], spaces: PageSpaces) -> Floats:
        return self.stated(self._context.fitted("verdict").chances(self.describe(pages, spaces)))

    def stated(self, chances: Floats) -> Floats:
        """The scores that users see: the chances, stretched so that the cut lies at one half."""
        return np.interp(chances, (0, self._cut, 1), (0, ON_TOPIC, 1))

    def term_weights(self, spaces: PageSpaces) -> Floats:
        """The page classifier's weight for each term id."""
        return spaces.terms.table_of(self._directions["terms", "classifier"])

    def _learn(self, pages: Sequence[TrainingPage], spaces: PageSpaces, beliefs: Floats, trust: Floats) -> None:
        sure = trust * beliefs**2
        for name, space in spaces.by_name.items():
            self._directions[name, "classifier"] = space.classifier(beliefs, trust)
            self._directions[name, "finds"] = space.mean_of(contrast(sure, (1 - beliefs) ** 2))
            self._directions[name, "likeness"] = space.mean_of(sure / (sure.sum() + _SLACK))
            for kind in _LEARNED:
                held_out = self._directions[name, kind].held_out
                self._of_crawl[f"{name}_{kind}_usual"] = sure @ held_out / (sure.sum() + _SLACK)
        self._of_crawl["mean_guess"] = beliefs.sum() / (len(pages) + 1)
        self._beliefs, self._section_yield = beliefs, SectionYield(pages, beliefs)
        self._graph = LinkGraph(
            self._context.memory.fetched(), dict(zip((page.id for page in pages), beliefs.tolist(), strict=True))
        )

    def _scores_along(self, rows: dict[str, Any] | None, *names: str) -> dict[str, Floats]:
        """`rows` is None for the pages of the fit."""
        return {
            f"{space}_{name}": direction.held_out if rows is None else rows[space] @ direction.weights
            for (space, name), direction in self._directions.items()
            if name in names
        }

    def _standard(self, name: str, values: Floats, rows: dict[str, Any] | None) -> Floats:
        """How far each value lies from those of the fit's pages, in their standard deviations."""
        if rows is None:
            self._spreads[name] = float(values.mean()), float(values.std())
        mean, deviation = self._spreads.get(name, (0.0, np.inf))
        return (values - mean) / (deviation + _SLACK)

    def _own_features(self, pages: Sequence[TrainingPage], rows: dict[str, Any] | None) -> Features:
        model, embedder = self._context.model, self._context.embedder
        features = dict(zip(_OF_THE_TEXT, np.array([self._of_text(page) for page in pages]).T, strict=True))
        if embedder:
            features["meaning"] = (features["meaning"] + embedder.topic_closeness(embedder.pages(pages))) / 2
        features |= self._scores_along(rows, "examples", "counter_examples")
        mentioned, usual = features["mentions"] > 0, self._of_crawl["words_in_crawl"]
        return {
            **features,
            **{f"{name}_standard": self._standard(name, features[name], rows) for name in _STANDARDISED},
            "rare_mention": mentioned * (1 - usual),
            "missing_words": ~mentioned * usual,
            **self._sections.describe([(page.host, page.sections) for page in pages]),
            **self._of_crawl,
            "model": model.log_odds(pages) if model else 0,
            "model_texts": model.given_texts if model else -1,
        }

    def _of_text(self, page: TrainingPage) -> tuple[float, ...]:
        query = self.queries.of(page.language)
        if (query, "text") not in page.cache:
            (ids, weights), anchor = page.vector, ids_of(page.record.anchor_terms if page.record else "")
            page.cache[query, "text"] = (
                *mentions_of(page, self.queries),
                min(1, query.shares_of(anchor).sum()),
                query.is_key_word(page.title).any(),
                page.meaning @ query.meaning,
                weights**2 @ (query.nearness(ids) > _NEAR_WORD),
                query.nearness(page.title).max(initial=0),
            )
        values: tuple[float, ...] = page.cache[query, "text"]
        return values

    def _crawl_features(self, pages: Sequence[TrainingPage], rows: dict[str, Any] | None, guesses: Floats) -> Features:
        features, of_crawl = self._scores_along(rows, *_LEARNED), self._of_crawl
        for name, values in list(features.items()):
            features[f"{name}_standard"] = self._standard(name, values, rows)
            features[f"{name}_relative"] = values / (max(0, of_crawl[f"{name}_usual"]) + _SLACK)
        votes = self._beliefs if rows is None else np.zeros(len(pages))
        sources, groups = unpack((page.record.sources if page.record else b"" for page in pages), SOURCE)
        tries, finds = self._graph.siblings(
            self._graph.rows(sources["id"]), sources["position"].astype(np.int64), _NEARBY_LINKS
        )
        if rows is None:
            tries, finds = (tries - 1).clip(0), (finds - np.repeat(votes, groups.counts)).clip(0)
        linked = self._graph.scores_of(np.concatenate([page.outlinks for page in pages]))
        targets, rate = RaggedGroups(np.array([len(page.outlinks) for page in pages])), of_crawl["mean_guess"]
        return {
            **features,
            **of_crawl,
            "guess": guesses,
            "guess_standard": self._standard("guess", guesses, rows),
            "neighbours": groups.total(finds - rate * tries) / (groups.total(tries) + 2),
            "linked": targets.total((linked - rate) * (linked >= 0)) / (targets.total(linked >= 0) + 2),
            "section_yield": [
                self._section_yield.lift((page.host, page.sections), vote if rows is None else None)
                for page, vote in zip(pages, votes.tolist(), strict=True)
            ],
        }


_LEARNED = ("classifier", "finds", "likeness")
_STANDARDISED = ("meaning", "near_words", "terms_examples", "meaning_examples")
_OF_THE_TEXT = (
    *Mentions._fields,
    *("in_anchor", "key_in_title", "meaning", "near_words", "title_meaning"),
)


def _best_cut(chances: Floats) -> float:
    """Where the expected F1 is highest, which is at half of that F1."""
    found = np.cumsum(np.sort(chances)[::-1])
    best = (found / (np.arange(1, len(found) + 1) + chances.sum())).max(initial=0)
    return float(np.clip(best, _LOWEST_CUT, _USUAL_CUT))
