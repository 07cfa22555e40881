"""Fit a topic's model on its examples, the user's documents and the stored crawl, and judge that crawl again."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from focuscrawl import __version__
from focuscrawl.config.options import Options
from focuscrawl.core.errors import FocusError, Warn
from focuscrawl.core.records import Document, Floats, TermVector
from focuscrawl.core.sampling import evenly_spaced
from focuscrawl.focus.learner import Learner
from focuscrawl.focus.memory import term_matrix
from focuscrawl.focus.model import Model
from focuscrawl.focus.ranking.link_features import link_tokens
from focuscrawl.focus.strategies.learned import Learned
from focuscrawl.focus.text.features import FeatureExtractor
from focuscrawl.focus.text.language import everyday_texts
from focuscrawl.focus.text.vocabulary import Vocabulary
from focuscrawl.learning.modelfile import load_model
from focuscrawl.learning.rereading import reread_outdated
from focuscrawl.learning.restoring import (
    build_learner,
    keep_examples,
    restore_learner,
    stored_choices,
    stored_examples,
    stored_training_page,
)
from focuscrawl.store import Store
from focuscrawl.topics.topic import Topic, read_examples

_SURE = 0.25  # A stored page teaches only if its verdict is this far from one half.
_VERDICT_WEIGHT = 0.3
_MAX_DOCUMENTS = 2000
_MAX_TERMS = 3000
_MAX_TOKENS = 2000
_FOLDS, _LEAST_FOLDS = 5, 3


@dataclass(frozen=True)
class Sample:
    vector: TermVector
    on_topic: bool
    source: str  # 'example', 'label', 'verdict' or 'filler'.


@dataclass(frozen=True)
class Training:
    model: Model
    strongest: list[str]
    weakest: list[str]


def train(
    topic: Topic, store: Store | None, on_topic: list[Document], off_topic: list[Document], options: Options, warn: Warn
) -> Training:
    extractor = FeatureExtractor(topic)
    vocabulary = Vocabulary(extractor)
    samples: list[Sample] = []
    for side, given, name in ((True, on_topic, "on-topic"), (False, off_topic, "off-topic")):
        documents = [*(read_examples(topic.folder / name, warn) if topic.folder else ()), *given]
        documents += stored_examples(store, side) if store else []
        documents = list({document.text[:2000]: document for document in documents}.values())
        for document in evenly_spaced(documents, _MAX_DOCUMENTS):
            vocabulary.add(document)
            samples.append(Sample(extractor.vector(document._replace(url="")), side, "example"))
    learner = None
    if store:
        reread_outdated(store)
        learner = _learner_of(topic, store, _earlier_model(topic, store), options, on_topic, off_topic)
        samples += _stored_samples(learner, store, vocabulary)
    if not any(sample.on_topic for sample in samples):
        raise FocusError(f"nothing on topic to learn from; crawl {topic.name!r} first, or give --on-topic FOLDER")
    if all(sample.on_topic for sample in samples):
        warn("there is no off-topic text, so everyday words stand in for it; --off-topic FOLDER gives a better model")
        for text in everyday_texts(extractor.fallback_language, 40):
            vocabulary.add(Document("", text=text))
            samples.append(Sample(extractor.vector(Document("", text=text)), False, "filler"))
    rows, ids = term_matrix([sample.vector for sample in samples])
    targets = np.array([sample.on_topic for sample in samples])
    weights = np.array([_VERDICT_WEIGHT if sample.source == "verdict" else 1.0 for sample in samples])
    coefficients, bias = _fit(rows, targets, weights)
    entries = vocabulary.entries()
    ranked = [
        (entries[i], w) for i, w in zip(ids.tolist(), coefficients.round(3).tolist(), strict=True) if i in entries
    ]
    ranked.sort(key=lambda entry: (-abs(entry[1]), entry[0]))
    sources = Counter(f"{sample.source}s {'on' if sample.on_topic else 'off'} topic" for sample in samples)
    manifest = {"topic": topic.name, "release": __version__, "learned_from": dict(sorted(sources.items()))}
    model = Model(
        dict(sorted((term, weight) for (term, _), weight in ranked[:_MAX_TERMS])),
        round(bias, 3),
        *_link_lessons(learner),
        manifest | _cross_validate(rows, targets, weights, samples),
    )
    strongest, weakest = (
        list(islice(dict.fromkeys(word for (_, word), w in ranked if w * sign > 0), 15)) for sign in (1, -1)
    )
    return Training(model, strongest, weakest)


def rejudge(
    topic: Topic,
    store: Store,
    model: Model | None,
    on_topic: list[Document],
    off_topic: list[Document],
    options: Options,
) -> tuple[int, int]:
    """Judge every stored page with this model. Returns how many joined the collection and how many left it."""
    store.db.transact(lambda: keep_examples(store, on_topic, True))
    store.db.transact(lambda: keep_examples(store, off_topic, False))
    if store.pages.listings_are_wanted():
        store.pages.admit_listings()
    learner = _learner_of(topic, store, model, options, [], [])
    joined = left = 0
    for pages in store.pages.unlabelled():
        known = learner.memory.pages
        unseen = [stored_training_page(learner, stored) for stored in pages if stored.record.id not in known]
        scores = dict(zip((page.id for page in unseen), learner.scores(unseen) if unseen else (), strict=True))
        scores |= {stored.record.id: known[stored.record.id].score for stored in pages if stored.record.id in known}
        store.db.transact(lambda: store.pages.judge(list(scores.items()), overrule_released=True))  # noqa: B023
        moves = [
            (scores[stored.record.id] >= 0.5) - stored.on_topic
            for stored in pages
            if stored.exportable and not stored.withheld
        ]
        joined, left = joined + moves.count(1), left + moves.count(-1)
    return joined, left


def _earlier_model(topic: Topic, store: Store) -> Model | None:
    """It may be all that is left of the user's documents. A damaged one is about to be replaced."""
    try:
        return load_model(topic.name, store)
    except FocusError:
        return None


def _learner_of(
    topic: Topic,
    store: Store,
    model: Model | None,
    options: Options,
    on_topic: list[Document],
    off_topic: list[Document],
) -> Learner:
    choices = stored_choices(store) | {"strategy": "learned", "media": ["html"]}
    learner = build_learner(topic, choices, options, model, lambda _: None)
    learner.add_examples(on_topic, True)
    learner.add_examples(off_topic, False)
    restore_learner(learner, store)
    learner.learn_now()
    return learner


def _stored_samples(learner: Learner, store: Store, vocabulary: Vocabulary) -> list[Sample]:
    pages = [page for page in learner.memory.fetched() if page.teaches and abs(page.score - 0.5) >= _SURE]
    for start in range(0, len(pages), 100):
        for stored in store.pages.among([page.id for page in pages[start : start + 100]]):
            vocabulary.add(stored.own_document)
    return [Sample(page.vector, page.score >= 0.5, "verdict" if page.label is None else "label") for page in pages]


def _fit(rows: Floats, targets: Floats, weights: Floats) -> tuple[Floats, float]:
    balance = np.where(targets, 1 / weights[targets].sum(), 1 / weights[~targets].sum()) * weights.sum() / 2
    classifier = LogisticRegression(C=30, tol=1e-8, max_iter=500)
    classifier.fit(rows.astype(np.float64), targets, sample_weight=weights * balance)
    # A text with no known term is off topic.
    return classifier.coef_[0], min(float(classifier.intercept_[0]), -0.2)


def _cross_validate(rows: Floats, targets: Floats, weights: Floats, samples: Sequence[Sample]) -> dict[str, object]:
    """Scored on the user's own examples and labels alone. Against its own verdicts any judge looks perfect."""
    given = np.array([sample.source != "verdict" for sample in samples])
    folds = min(_FOLDS, int((given & targets).sum()), int((given & ~targets).sum()))
    if folds < _LEAST_FOLDS:
        return {}
    predicted = np.zeros(len(targets), bool)
    strata = np.where(given, targets, 2 if (~given).sum() >= folds else targets)
    for learn, test in StratifiedKFold(folds, shuffle=True, random_state=0).split(targets, strata):
        coefficients, bias = _fit(rows[learn], targets[learn], weights[learn])
        predicted[test] = rows[test] @ coefficients + bias > 0
    predicted, targets = predicted[given], targets[given]
    hits = int((predicted & targets).sum())
    return {
        "precision": round(hits / max(1, int(predicted.sum())), 3),
        "recall": round(hits / int(targets.sum()), 3),
        "folds": folds,
        "checked_against": f"{len(targets)} given texts",
    }


def _link_lessons(learner: Learner | None) -> tuple[dict[str, float], dict[str, list[float]]]:
    if learner is None or not isinstance(learner.ranker, Learned):
        return {}, {}
    tries: Counter[str] = Counter()
    finds: dict[str, float] = {}
    for page in learner.memory.fetched():
        for token in link_tokens(page.record) if page.record and page.teaches else ():
            tries[token] += 1
            finds[token] = finds.get(token, 0.0) + page.score
    tokens = {token: [float(n), round(finds[token], 2)] for token, n in tries.most_common(_MAX_TOKENS) if n > 1}
    return {name: round(weight, 3) for name, weight in learner.ranker.lessons.items()}, tokens
