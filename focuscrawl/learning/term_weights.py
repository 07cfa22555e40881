"""The words behind a crawl's decisions."""

import numpy as np

from focuscrawl.core.records import Document, Floats, UrlRecord
from focuscrawl.focus.learner import Learner
from focuscrawl.focus.memory import ON_TOPIC
from focuscrawl.focus.ranking.link_classifier import link_groups, link_terms
from focuscrawl.focus.spelling import spellings, word_for
from focuscrawl.focus.strategies.learned import Learned
from focuscrawl.focus.text.analysis import JUDGED_CHARS
from focuscrawl.focus.text.lexicon import term_id, term_of
from focuscrawl.store import Store

Terms = list[tuple[str, float]]
_BEST_PAGES = 100


class TermWeights:
    def __init__(self, learner: Learner) -> None:
        assert isinstance(learner.ranker, Learned)
        self._learner, self._describer = learner, learner.ranker.describer
        judge, model = learner.judge, learner.context.model
        self._weights: Floats = judge.ways[0][0].term_weights(judge.spaces)
        if not self._weights.any():  # Too few pages for the classifier.
            self._weights = self._describer.profile
        elif model:
            self._weights = self._weights + model.page_table * float(
                np.abs(self._weights).max() / np.abs(model.page_table).max(initial=1)
            )

    def page_terms(self, document: Document) -> Terms:
        """Each word's pull in the page classifier, the strongest for the topic first."""
        (ids, weights), known = self._learner.unfetched(document).vector, _spellings(document)
        pulls = zip(ids.tolist(), (self._weights[ids] * weights).tolist(), strict=True)
        return _ranked([(word_for(term_of(identity), document.language, known), pull) for identity, pull in pulls])

    def link_terms(self, record: UrlRecord) -> Terms:
        """Likewise for the words of a link, in the link classifier and among the terms of on-topic pages."""
        ids = link_groups([record])[0]
        pulls = zip(
            link_terms(record),
            (self._describer.classifier.weights[ids] + self._describer.profile[ids]).tolist(),
            strict=True,
        )
        return _ranked([(term, pull) for term, pull in pulls if ":" not in term])

    def learned_terms(self, store: Store, limit: int) -> Terms:
        pages = sorted(self._learner.memory.fetched(), key=lambda page: -page.reward)[:_BEST_PAGES]
        known: dict[str, str] = {}
        for stored in store.pages.among([page.id for page in pages if page.reward >= ON_TOPIC]):
            known |= _spellings(stored.own_document)
        terms = _ranked([(word, float(self._describer.profile[term_id(term)])) for term, word in known.items()])
        return [(word, weight) for word, weight in terms[:limit] if weight > 0]


def _spellings(document: Document) -> dict[str, str]:
    return spellings([document.title, document.text[:JUDGED_CHARS]], document.language)


def _ranked(terms: Terms) -> Terms:
    return sorted(terms, key=lambda entry: (-entry[1], entry[0]))
