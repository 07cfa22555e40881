"""Build a learner for a topic, and fill its memory from a stored crawl."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from focuscrawl.config.arguments import STORED_DEFAULTS
from focuscrawl.config.options import Options
from focuscrawl.core.errors import FocusError, Warn
from focuscrawl.core.records import Document, Outcome
from focuscrawl.core.sampling import evenly_spaced
from focuscrawl.focus.context import FocusContext
from focuscrawl.focus.learner import Learner
from focuscrawl.focus.memory import ON_TOPIC, WINDOW, TrainingPage
from focuscrawl.focus.model import Model
from focuscrawl.focus.ranking.file_seeker import FileSeeker
from focuscrawl.focus.ranking.kinds import KindPredictor
from focuscrawl.focus.semantic import Embedder, Encoder
from focuscrawl.focus.strategies import ranker_class
from focuscrawl.focus.text.analysis import JUDGED_CHARS
from focuscrawl.learning.modelfile import current_model
from focuscrawl.store import Store
from focuscrawl.store.pages import StoredPage
from focuscrawl.topics.topic import Topic, read_examples

_EXAMPLE_KEYS = {True: "examples", False: "counter_examples"}
_MAX_LABELLED = 400
_MAX_STORED_EXAMPLES = 300


def stored_choices(store: Store | None) -> dict[str, Any]:
    return STORED_DEFAULTS | (store.get("choices", {}) if store else {})


def build_learner(
    topic: Topic, choices: Mapping[str, Any], options: Options, model: Model | None, warn: Warn
) -> Learner:
    topic = replace(topic, languages=tuple(choices["languages"]) or topic.languages)
    embedder = Embedder(Encoder(options.focus_semantic_model), topic.phrases) if choices["semantic"] else None
    context = FocusContext(topic, model, embedder, options.focus_wordnet, warn)
    if not context.queries.of().terms and not topic.takes_anything:
        raise FocusError(f"{topic.name!r} has only very common words; add one that sets the topic apart")
    ranker = ranker_class(choices["strategy"])(context)
    if ranker.focused and (choices["media"] != ["html"] or topic.takes_anything):
        ranker = FileSeeker(ranker, frozenset(choices["media"]), KindPredictor())
    learner = Learner(context, ranker, options.focus_max_barren)
    if folder := topic.folder:
        learner.add_examples(read_examples(folder / "on-topic", warn), on_topic=True)
        learner.add_examples(read_examples(folder / "off-topic", warn), on_topic=False)
    return learner


def learner_of(topic: Topic, store: Store | None, model: Model | None, options: Options) -> Learner:
    """A learner that remembers a stored crawl, for commands that fetch nothing. It has not been fitted yet."""
    choices = stored_choices(store) | {"strategy": "learned", "media": ["html"]}
    learner = build_learner(topic, choices, options, model, lambda _: None)
    if store:
        restore_learner(learner, store)
    return learner


def recalled(topic: Topic, store: Store | None, options: Options) -> Learner:
    """All that a topic's examples, its trained model and a stored crawl teach."""
    learner = learner_of(topic, store, current_model(topic, store), options)
    learner.learn_now()
    return learner


def keep_examples(store: Store, documents: Sequence[Document], on_topic: bool = True) -> None:
    """Store example texts with the crawl, so that a resume knows them even if their folder is gone."""
    key = _EXAMPLE_KEYS[on_topic]
    entries = [*store.get(key, []), *([d.title, d.text[:JUDGED_CHARS], d.language] for d in documents)]
    unique = list(dict.fromkeys(map(tuple, entries)))
    if documents:
        store.put(key, evenly_spaced(unique, _MAX_STORED_EXAMPLES))


def checkpoint_examples(store: Store, restore: bool) -> None:
    """Examples judge pages as the model does, so they are set aside and rolled back with it."""
    for key in _EXAMPLE_KEYS.values():
        current, previous = store.get(key, []), store.get(f"previous_{key}")
        store.put(f"previous_{key}", current)
        if restore and previous is not None:
            store.put(key, previous)


def stored_examples(store: Store, on_topic: bool) -> list[Document]:
    entries = store.get(_EXAMPLE_KEYS[on_topic], [])
    return [Document("", title=title, text=text, language=language) for title, text, language in entries]


def restore_learner(learner: Learner, store: Store) -> None:
    """Load the labelled pages, the latest on-topic ones and the latest of all."""
    learner.memory.given_languages.update(store.pages.given_languages())
    for on_topic in (True, False):
        learner.add_examples(stored_examples(store, on_topic), on_topic)
    ids = dict.fromkeys(store.verdicts.latest_labelled(_MAX_LABELLED))
    for on_topic, limit in ((True, WINDOW // 2), (False, WINDOW), (True, WINDOW)):
        for identity in store.pages.latest(on_topic, limit):
            if len(ids) < WINDOW:
                ids[identity] = None
    remember(learner, store, list(ids))
    learner.memory.seen = store.pages.count()
    for record, outcome, kind in store.history.latest(2 * WINDOW):
        if kind:
            learner.ranker.observe_kind(record, kind)
        if outcome in (Outcome.HTTP_ERROR, Outcome.UNWANTED, Outcome.SOFT_404, Outcome.SITEMAP):
            learner.ranker.observe_visit(record, None, ())


def remember(learner: Learner, store: Store, ids: Sequence[int], sample: int = 0) -> None:
    ids = [identity for identity in ids if identity not in learner.memory.pages]
    ids = random.sample(ids, sample) if 0 < sample < len(ids) else ids
    pages: list[tuple[int, TrainingPage]] = []
    for start in range(0, len(ids), 100):
        for stored in store.pages.among(ids[start : start + 100]):
            learner.use_template(stored.record.host, stored.template, {})
            pages.append((stored.seq, stored_training_page(learner, stored)))
    for _, page in sorted(pages, key=lambda entry: entry[0]):
        learner.memory.add(page)


def stored_training_page(learner: Learner, stored: StoredPage) -> TrainingPage:
    page = learner.page_of(stored.record, stored.own_document, np.frombuffer(stored.outlinks, "<i8"))
    page.score, page.example = stored.score, bool(stored.example)
    page.label = None if stored.label is None else bool(stored.label)
    return page


def judge_stored_pages(learner: Learner, store: Store) -> tuple[int, int]:
    """Returns how many joined the collection and how many left it."""
    joined = left = 0
    for pages in store.pages.unlabelled():
        known = learner.memory.pages
        unseen = [stored_training_page(learner, stored) for stored in pages if stored.record.id not in known]
        scores = dict(zip((page.id for page in unseen), learner.judge.scores(unseen), strict=True))
        scores |= {stored.record.id: known[stored.record.id].score for stored in pages if stored.record.id in known}
        store.db.transact(lambda: store.verdicts.judge(list(scores.items()), overrule_released=True))  # noqa: B023
        moves = [
            (scores[stored.record.id] >= ON_TOPIC) - stored.on_topic
            for stored in pages
            if stored.exportable and not stored.withheld
        ]
        joined, left = joined + moves.count(1), left + moves.count(-1)
    return joined, left
