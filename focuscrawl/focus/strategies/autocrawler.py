"""AuToCrawler: a context graph and a learned link predictor, with tunnelling and relevance feedback."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from focuscrawl.focus.calibration import probability
from focuscrawl.focus.inheritance import ties_by_discovery
from focuscrawl.focus.learner import ON_TOPIC
from focuscrawl.focus.link_features import term_groups
from focuscrawl.focus.memory import Visit, by_term_id
from focuscrawl.focus.ranker import Knowledge, Ranker
from focuscrawl.focus.strategies.best_first import BestFirst
from focuscrawl.focus.strategies.context_graph import ContextGraph
from focuscrawl.focus.term_vectors import centroid, heaviest, on_topic, unit, words_vector
from focuscrawl.records import Floats, Lead

_FOUND_WEIGHT, _MISSED_WEIGHT = 1.5, 0.5  # Rocchio's weights, against 1 for the user's words.
_KEYWORDS = 50
_TOKEN_COLUMNS = 2**12
_LEAST_OF_EACH_CLASS = 3
_TUNNEL_DECAY = 0.8


class _Feedback(BestFirst):
    """Rates page text by a topic that has moved toward the on-topic pages and away from the others."""

    def fit(self, visits: Sequence[Visit]) -> None:
        words = words_vector(self.knowledge.analyst, visits)
        found = [visit.bag for visit in on_topic(visits)]
        missed = [visit.bag for visit in visits if visit.score < ON_TOPIC]
        self._topic = unit((words + _FOUND_WEIGHT * centroid(found) - _MISSED_WEIGHT * centroid(missed)).clip(0))
        keywords = heaviest(self._topic, _KEYWORDS)
        self.keywords = np.maximum(by_term_id(keywords, np.full(len(keywords), 0.5)), words > 0)


class AutoCrawler(Ranker):
    parks_barren_paths = True

    def __init__(self, knowledge: Knowledge) -> None:
        super().__init__(knowledge)
        self._layers, self._text = ContextGraph(knowledge), _Feedback(knowledge)
        self._text.fit([])
        self._predictor: tuple[Floats, float] | None = None

    def score(self, leads: Sequence[Lead]) -> Floats:
        signs = self._signs(leads)
        promise = signs.mean(axis=1)
        if self._predictor:
            weights, bias = self._predictor
            promise = (promise + probability(_with_tokens(signs, leads) @ weights + bias)) / 2
        return ties_by_discovery(promise * _TUNNEL_DECAY ** np.array([lead.barren for lead in leads]), leads)

    def observe(self, visits: Sequence[Visit]) -> None:
        self._layers.observe(visits)
        self._text.observe(visits)

    def learn(self) -> Iterator[None]:
        from sklearn.linear_model import LogisticRegression

        yield from self._layers.learn()
        yield from self._text.learn()
        yield
        followed = [(visit.lead, visit.score) for visit in self.memory.fetched() if visit.lead and visit.lead.inlinks]
        leads, found = [lead for lead, _ in followed], np.array([score >= ON_TOPIC for _, score in followed], bool)
        self._predictor = None
        if min(found.sum(), (~found).sum()) >= _LEAST_OF_EACH_CLASS:
            rows = _with_tokens(self._signs(leads), leads)
            used, weights = np.unique(rows.indices), np.zeros(rows.shape[1])
            model = LogisticRegression(solver="liblinear", random_state=0).fit(rows[:, used], found)
            weights[used] = model.coef_[0]
            self._predictor = weights, float(model.intercept_[0])

    def _signs(self, leads: Sequence[Lead]) -> Floats:
        """The source's layer and text, and the keywords in the anchor, in the URL and around the link."""
        columns = [self._layers.inherited(leads), self._text.inherited(leads)]
        for texts in zip(*((lead.anchor_terms, lead.url_terms, lead.context_terms) for lead in leads), strict=True):
            ids, groups = term_groups(texts)
            columns.append(np.tanh(groups.total(self._text.keywords[ids]) / np.sqrt(groups.counts.clip(1))))
        return np.column_stack(columns)


def _with_tokens(signs: Floats, leads: Sequence[Lead]) -> sparse.csr_matrix:
    """The signs, then a column for each hashed anchor term and URL token."""
    blocks = [sparse.csr_matrix(signs)]
    for texts in ([lead.anchor_terms for lead in leads], [lead.url_terms for lead in leads]):
        ids, groups = term_groups(texts)
        weights = np.repeat(1 / np.sqrt(groups.counts.clip(1)), groups.counts)
        offsets = np.append(0, np.cumsum(groups.counts))
        blocks.append(sparse.csr_matrix((weights, ids % _TOKEN_COLUMNS, offsets), shape=(len(leads), _TOKEN_COLUMNS)))
    return sparse.hstack(blocks, format="csr")
