"""focuscrawl from other code. Import these names from `focuscrawl` itself."""

from collections.abc import Iterator
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from focuscrawl.collection.items import items_of
from focuscrawl.collection.selection import Selection
from focuscrawl.config.arguments import TEXT_FORMS
from focuscrawl.config.options import Options, read_options
from focuscrawl.core.errors import unknown
from focuscrawl.core.records import Document, Link, UrlRecord
from focuscrawl.focus import evidence
from focuscrawl.focus.learner import Learner
from focuscrawl.focus.text.analysis import analyse_link
from focuscrawl.learning.restoring import recalled
from focuscrawl.store import Store
from focuscrawl.topics import topic as topics
from focuscrawl.web.language import detect_language
from focuscrawl.web.locating.urls import normalise

if TYPE_CHECKING:
    from focuscrawl.learning.classifier import TopicClassifier


class Scorer:
    """Scores for one topic, from 0 to 1. Get one from `load_topic`."""

    def __init__(self, learner: Learner) -> None:
        self._learner = learner

    @cached_property
    def classifier(self) -> "TopicClassifier":
        """The topic's page classifier, as a fitted scikit-learn estimator over texts."""
        from focuscrawl.learning.classifier import TopicClassifier
        from focuscrawl.learning.training import untrained_model

        return TopicClassifier.of(self._learner.context.model or untrained_model(self._learner))

    def score_text(self, text: str, title: str = "") -> float:
        """0.5 or more means on topic."""
        return self._learner.score_document(Document("", title=title, text=text, language=detect_language(text)))

    def score_link(self, url: str, anchor: str = "", context: str = "", page_score: float = 0.5) -> float:
        """How promising a link is, given the words around it and the score of the page that holds it."""
        target = normalise(url)
        if target is None:
            raise ValueError(f"{url!r} is not an absolute http(s) URL")
        language = detect_language(f"{anchor} {context}")
        analysed = analyse_link(Link(target, anchor, context), language)
        referrer = evidence.Referrer(UrlRecord(0, "", ""), float(np.clip(page_score, 0, 1)), sequence=0, fanout=20)
        return float(self._learner.ranker.score([evidence.with_link(None, analysed, 0, referrer)])[0])


def load_topic(topic: str, state: str | PathLike[str] | None = None) -> Scorer:
    """A topic's words, examples and trained model; with `state`, also all that this crawl has learned."""
    if state is None:
        return Scorer(recalled(topics.load_topic(topic), None, default_options()))
    with Store.existing(topic, str(state)) as store:
        return Scorer(recalled(topics.load_topic(store.topic), store, default_options()))


def iter_items(
    topic: str, state: str | PathLike[str] | None = None, *, off_topic: bool = False, text: str = ""
) -> Iterator[dict[str, Any]]:
    """The items of a stored crawl, as `scrapy export` gives them."""
    if text not in ("", *TEXT_FORMS):
        raise unknown("form of text", text, TEXT_FORMS)
    with Store.existing(topic, None if state is None else str(state)) as store:
        for pages in Selection(off_topic_too=off_topic).batches(store):
            yield from items_of(store, pages, text)


def default_options() -> Options:
    from scrapy.settings import Settings

    settings = Settings()
    settings.setmodule("focuscrawl.settings")
    return read_options(settings)
