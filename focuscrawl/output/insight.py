"""The words behind a crawl's decisions."""

import numpy as np

from focuscrawl.crawl.arguments import Options
from focuscrawl.crawl.recall import build_learner, recall, stored_choices
from focuscrawl.focus.learner import ON_TOPIC
from focuscrawl.focus.memory import by_term_id
from focuscrawl.focus.profile import profile_of
from focuscrawl.focus.text import term_id
from focuscrawl.focus.vocabulary import Vocabulary
from focuscrawl.modelfile import load_model
from focuscrawl.records import Document, Lead
from focuscrawl.store import Store
from focuscrawl.topic import Topic

Terms = list[tuple[str, float]]


class Insight:
    """What a crawl knows, rebuilt from its store."""

    def __init__(self, topic: Topic, store: Store | None, options: Options) -> None:
        self._store = store
        choices = stored_choices(store) | {"strategy": "learned", "media": ["html"]}
        self.learner = build_learner(topic, choices, options, load_model(topic.name, store), lambda _: None)
        self._analyst = self.learner.knowledge.analyst
        if store:
            recall(self.learner, store)
        self.learner.learn_now()
        self._weights = profile_of(list(self.learner.memory.visits.values())).weights
        own = [term_id(term) for phrase in self._analyst.query().wanted for term in phrase.shares]
        self._weights = np.maximum(
            self._weights, by_term_id(np.array(own, int), np.full(len(own), 0.5))
        ) + self._weights.clip(None, 0)

    def page_terms(self, document: Document) -> Terms:
        """Each word's pull, the strongest for the topic first."""
        bag, vocabulary = self._analyst.bag(document), Vocabulary(self._analyst)
        vocabulary.add(document)
        entries = vocabulary.entries()
        pulls = zip(bag.ids.tolist(), (self._weights[bag.ids] * bag.weights).tolist(), strict=True)
        return _ranked([(entries[identity][1], pull) for identity, pull in pulls if identity in entries])

    def link_terms(self, lead: Lead) -> Terms:
        terms = dict.fromkeys(f"{lead.anchor_terms} {lead.url_terms} {lead.context_terms}".split())
        return _ranked([(term, float(self._weights[term_id(term)])) for term in terms])

    def learned_terms(self, limit: int) -> Terms:
        visits = sorted(self.learner.memory.fetched(), key=lambda visit: -visit.score)[:100]
        vocabulary = Vocabulary(self._analyst)
        for page in self._store.pages.among([v.id for v in visits if v.score >= ON_TOPIC]) if self._store else ():
            vocabulary.add(page.document)
        terms = _ranked([(word, float(self._weights[i])) for i, (_, word) in vocabulary.entries().items()])
        return [(word, weight) for word, weight in terms[:limit] if weight > 0]


def _ranked(terms: Terms) -> Terms:
    return sorted(terms, key=lambda entry: (-entry[1], entry[0]))
