"""Fit a topic's two classifiers on the user's examples and the stored crawl, and judge that crawl again."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import StratifiedKFold

from focuscrawl import __version__
from focuscrawl.config.options import Options
from focuscrawl.core.errors import FocusError, Warn
from focuscrawl.core.records import Document, Floats, TermVector
from focuscrawl.core.sampling import evenly_spaced
from focuscrawl.focus.classifiers import Space, term_matrix
from focuscrawl.focus.learner import Learner
from focuscrawl.focus.memory import ON_TOPIC, TrainingPage
from focuscrawl.focus.model import Model
from focuscrawl.focus.ranking.link_classifier import link_groups, link_terms
from focuscrawl.focus.spelling import spellings, word_for
from focuscrawl.focus.text.language import everyday_texts
from focuscrawl.learning.classifier import fit_pages
from focuscrawl.learning.modelfile import current_model
from focuscrawl.learning.rereading import reread_outdated
from focuscrawl.learning.restoring import judge_stored_pages, keep_examples, learner_of, stored_examples
from focuscrawl.store import Store
from focuscrawl.topics.topic import Topic, read_examples

_SURE = 0.2  # A stored page teaches only if its verdict is this far from one half.
_VERDICT_WEIGHT = 0.3
_HIGHEST_BIAS = -0.2  # A text with no known term is off topic.
_MAX_DOCUMENTS, _MAX_LINK_TERMS, _FILLERS, _SHOWN_TERMS = 5000, 2000, 40, 15
_FOLDS, _LEAST_FOLDS = 5, 3


class Documents(NamedTuple):
    on_topic: Sequence[Document] = ()
    off_topic: Sequence[Document] = ()


class Sample(NamedTuple):
    page: TrainingPage
    on_topic: bool
    source: str  # 'example', 'label', 'verdict' or 'filler'.


class Training(NamedTuple):
    model: Model
    strongest: list[str]
    weakest: list[str]
    samples: list[Sample]


def train(topic: Topic, store: Store | None, given: Documents, options: Options, warn: Warn) -> Training:
    samples: list[Sample] = []
    texts: list[Document] = []
    for side, documents, name in zip((True, False), given, ("on-topic", "off-topic"), strict=True):
        documents = [*(read_examples(topic.folder / name, warn) if topic.folder else ()), *documents]
        documents += stored_examples(store, side) if store else []
        texts += (documents := evenly_spaced(list({d.text[:2000]: d for d in documents}.values()), _MAX_DOCUMENTS))
        samples += [Sample(page_of(document), side, "example") for document in documents]
    crawled: list[TrainingPage] = []
    if store:
        reread_outdated(store)
        learner = _taught(topic, store, _earlier_model(topic, store), options, given)
        crawled = [page for page in learner.memory.fetched() if page.teaches]
        sure = [page for page in crawled if abs(page.score - ON_TOPIC) >= _SURE]
        sure = sure if any(page.score >= ON_TOPIC for page in sure) else crawled
        samples += [Sample(page, page.score >= ON_TOPIC, "verdict" if page.label is None else "label") for page in sure]
        texts += [stored.own_document for stored in store.pages.among([page.id for page in sure])]
    if not any(sample.on_topic for sample in samples):
        raise FocusError(f"nothing on topic to learn from; crawl {topic.name!r} first, or give --on-topic FOLDER")
    language = Counter(sample.page.language for sample in samples).most_common(1)[0][0]
    if all(sample.on_topic for sample in samples):
        warn("there is no off-topic text, so everyday words stand in for it; --off-topic FOLDER gives a better model")
        samples += _fillers(language)
    sources = Counter(f"{sample.source}s {'on' if sample.on_topic else 'off'} topic" for sample in samples)
    manifest = {
        "topic": topic.name,
        "definition": topic.definition,
        "release": __version__,
        "learned_from": dict(sorted(sources.items())),
    }
    model = replace(_fit(samples), link_terms=_link_weights(crawled), manifest=manifest | _cross_validate(samples))
    known = {term: word for d in texts for term, word in spellings([d.title, d.text[:10_000]], d.language).items()}
    ranked = sorted(model.page_terms, key=lambda term: -model.page_terms[term])
    strongest, weakest = (
        [word_for(term, language, known) for term in side[:_SHOWN_TERMS]] for side in (ranked, ranked[::-1])
    )
    return Training(model, strongest, weakest, samples)


def untrained_model(learner: Learner) -> Model:
    """For a topic that has no saved model: one fitted on its words and on what the learner remembers."""
    samples = [Sample(page, page.score >= ON_TOPIC, "label") for page in learner.memory.teaching()]
    samples += [Sample(page_of(Document("", text=phrase)), True, "example") for phrase in learner.context.topic.phrases]
    return _fit([*samples, *_fillers(samples[0].page.language)])


def page_of(document: Document) -> TrainingPage:
    return TrainingPage(0, document.language).read(document._replace(url=""))


def quality(truth: Sequence[bool] | Floats, said: Floats) -> dict[str, float]:
    figures = precision_recall_fscore_support(truth, said, average="binary", zero_division=0)
    return {name: round(float(value), 3) for name, value in zip(("precision", "recall", "f1"), figures, strict=False)}


def rejudge(topic: Topic, store: Store, model: Model | None, given: Documents, options: Options) -> tuple[int, int]:
    """Judge every stored page with this model. Returns how many joined the collection and how many left it."""
    store.db.transact(lambda: keep_examples(store, given.on_topic, True))
    store.db.transact(lambda: keep_examples(store, given.off_topic, False))
    if store.verdicts.listings_are_wanted():
        store.pages.admit_listings()
    return judge_stored_pages(_taught(topic, store, model, options, Documents()), store)


def _earlier_model(topic: Topic, store: Store) -> Model | None:
    """It may be all that is left of the user's documents. A damaged one is about to be replaced."""
    try:
        return current_model(topic, store)
    except FocusError:
        return None


def _taught(topic: Topic, store: Store, model: Model | None, options: Options, given: Documents) -> Learner:
    learner = learner_of(topic, store, model, options)
    learner.add_examples(given.on_topic, True)
    learner.add_examples(given.off_topic, False)
    learner.learn_now()
    return learner


def _fillers(language: str) -> list[Sample]:
    texts = everyday_texts(language or "en", _FILLERS)
    return [Sample(page_of(Document("", text=text, language=language)), False, "filler") for text in texts]


def _fit(samples: Sequence[Sample]) -> Model:
    weights = np.array([_VERDICT_WEIGHT if sample.source == "verdict" else 1.0 for sample in samples])
    model = fit_pages([sample.page for sample in samples], np.array([sample.on_topic for sample in samples]), weights)
    return replace(model, page_bias=min(model.page_bias, _HIGHEST_BIAS))


def _cross_validate(samples: Sequence[Sample]) -> dict[str, object]:
    """Scored on the user's own examples and labels alone. Against its own verdicts any judge looks perfect."""
    given = np.array([sample.source != "verdict" for sample in samples])
    targets, said = np.array([sample.on_topic for sample in samples]), np.zeros(len(samples), bool)
    folds = min(_FOLDS, int((given & targets).sum()), int((given & ~targets).sum()))
    if folds < _LEAST_FOLDS:
        return {}
    strata = np.where(given, targets, 2 if (~given).sum() >= folds else targets)
    for learn, test in StratifiedKFold(folds, shuffle=True, random_state=0).split(targets, strata):
        said[test] = _fit([samples[n] for n in learn]).log_odds([samples[n].page for n in test]) >= 0
    return {**quality(targets[given], said[given]), "folds": folds, "checked_against": f"{given.sum()} given texts"}


def _link_weights(pages: Sequence[TrainingPage]) -> dict[str, float]:
    """The link classifier, fitted on what each fetched link led to."""
    records = [page.record for page in pages if page.record]
    if not records:
        return {}
    ids, groups = link_groups(records)
    names = dict(zip(ids.tolist(), (term for record in records for term in link_terms(record)), strict=True))
    vectors = [
        TermVector(row, np.full(len(row), len(row) ** -0.5)) for row in np.split(ids, groups.counts.cumsum())[:-1]
    ]
    rows, columns = term_matrix(vectors)
    weights = Space(rows).classifier(np.array([page.score for page in pages]), np.ones(len(pages))).weights.round(3)
    strongest = np.argsort(-np.abs(weights), kind="stable")[:_MAX_LINK_TERMS]
    return dict(sorted((names[int(columns[n])], float(weights[n])) for n in strongest if weights[n]))
