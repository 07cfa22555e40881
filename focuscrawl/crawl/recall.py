"""Build a learner for a topic, and fill its memory from a stored crawl."""

import random
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from focuscrawl.crawl.arguments import STORED_DEFAULTS, Options
from focuscrawl.crawl.reader import with_context
from focuscrawl.errors import FocusError
from focuscrawl.focus.analysis import JUDGED_CHARS, Analyst
from focuscrawl.focus.calibration import calibration
from focuscrawl.focus.kinds import KindPredictor
from focuscrawl.focus.learner import Learner, visit_of
from focuscrawl.focus.memory import WINDOW, Memory, Visit
from focuscrawl.focus.model import Model
from focuscrawl.focus.ranker import Knowledge
from focuscrawl.focus.seeker import FileSeeker
from focuscrawl.focus.semantic import Embedder, Encoder
from focuscrawl.focus.strategies import ranker_class
from focuscrawl.records import Document, Outcome
from focuscrawl.store import Store
from focuscrawl.store.pages import StoredPage
from focuscrawl.topic import Topic, read_examples
from focuscrawl.userfiles import Warn

_EXAMPLE_KEYS = {True: "examples", False: "counter_examples"}
_MAX_LABELLED = 400
_MAX_STORED_EXAMPLES = 300


def stored_choices(store: Store | None) -> dict[str, Any]:
    return STORED_DEFAULTS | (store.get("choices", {}) if store else {})


def build_learner(
    topic: Topic, choices: Mapping[str, Any], options: Options, model: Model | None, warn: Warn
) -> Learner:
    analyst = Analyst(topic)
    if not analyst.query().wanted and not topic.takes_anything:
        raise FocusError(f"{topic.name!r} has only very common words; add one that sets the topic apart")
    embedder = Embedder(Encoder(options.focus_semantic_model), topic.phrases) if choices["semantic"] else None
    knowledge = Knowledge(analyst, Memory(), calibration(bool(embedder)), model, embedder, options.focus_wordnet, warn)
    ranker = ranker_class(choices["strategy"])(knowledge)
    if ranker.focused and (choices["media"] != ["html"] or topic.takes_anything):
        ranker = FileSeeker(ranker, frozenset(choices["media"]), KindPredictor())
    learner = Learner(knowledge, ranker, options.focus_max_barren)
    if folder := topic.folder:
        learner.add_examples(read_examples(folder / "on-topic", warn), on_topic=True)
        learner.add_examples(read_examples(folder / "off-topic", warn), on_topic=False)
    return learner


def keep_examples(store: Store, documents: Sequence[Document], on_topic: bool = True) -> None:
    """Store example texts with the crawl, so that a resume knows them even if their folder is gone."""
    key = _EXAMPLE_KEYS[on_topic]
    entries = [*store.get(key, []), *([d.title, d.text[:JUDGED_CHARS], d.language] for d in documents)]
    unique = list(dict.fromkeys(map(tuple, entries)))
    if documents:
        store.put(key, unique[:: len(unique) // _MAX_STORED_EXAMPLES + 1])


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


def recall(learner: Learner, store: Store) -> None:
    """Load the labelled pages, the latest on-topic ones and the latest of all."""
    for on_topic in (True, False):
        learner.add_examples(stored_examples(store, on_topic), on_topic)
    ids = dict.fromkeys(store.pages.ids("label IS NOT NULL ORDER BY seq DESC LIMIT ?", _MAX_LABELLED))
    for condition, limit in (("on_topic = 1", WINDOW // 2), ("on_topic = 0", WINDOW), ("on_topic = 1", WINDOW)):
        for identity in store.pages.ids(f"{condition} ORDER BY seq DESC LIMIT ?", limit):
            if len(ids) < WINDOW:
                ids[identity] = None
    remember(learner, store, list(ids))
    learner.memory.seen = store.pages.count()
    for lead, outcome, kind in store.history.latest(2 * WINDOW):
        if kind:
            learner.ranker.observe_kind(lead, kind)
        if outcome in (Outcome.HTTP_ERROR, Outcome.UNWANTED, Outcome.SOFT_404):
            learner.ranker.observe_failure(lead)


def remember(learner: Learner, store: Store, ids: Sequence[int], sample: int = 0) -> None:
    ids = [identity for identity in ids if identity not in learner.memory.visits]
    ids = random.sample(ids, sample) if 0 < sample < len(ids) else ids
    visits = [
        (page.seq, stored_visit(learner, page))
        for start in range(0, len(ids), 100)
        for page in store.pages.among(ids[start : start + 100])
    ]
    for _, visit in sorted(visits, key=lambda entry: entry[0]):
        learner.memory.add(visit)


def stored_visit(learner: Learner, page: StoredPage) -> Visit:
    document = with_context(page.document, page.lead)
    visit = visit_of(page.lead, document, learner.knowledge.analyst.bag(document), np.frombuffer(page.outlinks, "<i8"))
    visit.score, visit.example = page.score, bool(page.example)
    visit.label = None if page.label is None else bool(page.label)
    return visit
