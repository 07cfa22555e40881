"""The words behind a crawl's decisions."""

import numpy as np

from focuscrawl.config.options import Options
from focuscrawl.core.records import Document, UrlRecord
from focuscrawl.focus.learner import ON_TOPIC
from focuscrawl.focus.memory import by_term_id
from focuscrawl.focus.ranking.profile import profile_of
from focuscrawl.focus.text.language import term_id
from focuscrawl.focus.text.vocabulary import Vocabulary
from focuscrawl.learning.modelfile import load_model
from focuscrawl.learning.restoring import build_learner, restore_learner, stored_choices
from focuscrawl.store import Store
from focuscrawl.topics.topic import Topic

Terms = list[tuple[str, float]]


class TermWeights:
    """What a crawl knows, rebuilt from its store."""

    def __init__(self, topic: Topic, store: Store | None, options: Options) -> None:
        self._store = store
        choices = stored_choices(store) | {"strategy": "learned", "media": ["html"]}
        self.learner = build_learner(topic, choices, options, load_model(topic.name, store), lambda _: None)
        self._extractor = self.learner.context.extractor
        if store:
            restore_learner(self.learner, store)
        self.learner.learn_now()
        self._weights = profile_of(list(self.learner.memory.pages.values())).weights
        own = [term_id(term) for phrase in self._extractor.query().wanted for term in phrase.shares]
        self._weights = np.maximum(
            self._weights, by_term_id(np.array(own, int), np.full(len(own), 0.5))
        ) + self._weights.clip(None, 0)

    def page_terms(self, document: Document) -> Terms:
        """Each word's pull, the strongest for the topic first."""
        vector, vocabulary = self._extractor.vector(document), Vocabulary(self._extractor)
        vocabulary.add(document)
        entries = vocabulary.entries()
        pulls = zip(vector.ids.tolist(), (self._weights[vector.ids] * vector.weights).tolist(), strict=True)
        return _ranked([(entries[identity][1], pull) for identity, pull in pulls if identity in entries])

    def link_terms(self, record: UrlRecord) -> Terms:
        terms = dict.fromkeys(f"{record.anchor_terms} {record.url_terms} {record.context_terms}".split())
        return _ranked([(term, float(self._weights[term_id(term)])) for term in terms])

    def learned_terms(self, limit: int) -> Terms:
        pages = sorted(self.learner.memory.fetched(), key=lambda page: -page.score)[:100]
        vocabulary = Vocabulary(self._extractor)
        for stored in self._store.pages.among([v.id for v in pages if v.score >= ON_TOPIC]) if self._store else ():
            vocabulary.add(stored.own_document)
        terms = _ranked([(word, float(self._weights[i])) for i, (_, word) in vocabulary.entries().items()])
        return [(word, weight) for word, weight in terms[:limit] if weight > 0]


def _ranked(terms: Terms) -> Terms:
    return sorted(terms, key=lambda entry: (-entry[1], entry[0]))
