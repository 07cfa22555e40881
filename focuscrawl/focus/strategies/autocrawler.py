"""AuToCrawler: a context graph and a learned link predictor, with tunnelling and relevance feedback."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from focuscrawl.core.fitted import probability
from focuscrawl.core.records import Floats, UrlRecord
from focuscrawl.focus.context import FocusContext
from focuscrawl.focus.memory import ON_TOPIC, TrainingPage, by_term_id
from focuscrawl.focus.ragged import term_groups
from focuscrawl.focus.ranking.ranker import Ranker
from focuscrawl.focus.strategies.best_first import BestFirst
from focuscrawl.focus.strategies.context_graph import ContextGraph
from focuscrawl.focus.strategies.support.page_rater import ties_by_discovery
from focuscrawl.focus.strategies.support.term_vectors import centroid, heaviest, on_topic, unit, words_vector

_FOUND_WEIGHT, _MISSED_WEIGHT = 1.5, 0.5  # Rocchio's weights, against 1 for the user's words.
_KEYWORDS = 50
_TOKEN_COLUMNS = 2**12
_LEAST_OF_EACH_CLASS = 3
_TUNNEL_DECAY = 0.8


class _Feedback(BestFirst):
    """Rates page text by a topic that has moved toward the on-topic pages and away from the others."""

    def fit(self, pages: Sequence[TrainingPage]) -> None:
        words = words_vector(self.context.queries, pages)
        found = [page.vector for page in on_topic(pages)]
        missed = [page.vector for page in pages if page.score < ON_TOPIC]
        self._topic = unit((words + _FOUND_WEIGHT * centroid(found) - _MISSED_WEIGHT * centroid(missed)).clip(0))
        keywords = heaviest(self._topic, _KEYWORDS)
        self.keywords = np.maximum(by_term_id(keywords, np.full(len(keywords), 0.5)), words > 0)


class AutoCrawler(Ranker):
    parks_barren_paths = True

    def __init__(self, context: FocusContext) -> None:
        super().__init__(context)
        self._layers, self._text = ContextGraph(context), _Feedback(context)
        self._text.fit([])
        self._predictor: tuple[Floats, float] | None = None

    def score(self, records: Sequence[UrlRecord]) -> Floats:
        signs = self._signs(records)
        promise = signs.mean(axis=1)
        if self._predictor:
            weights, bias = self._predictor
            promise = (promise + probability(_with_tokens(signs, records) @ weights + bias)) / 2
        return ties_by_discovery(promise * _TUNNEL_DECAY ** np.array([record.barren for record in records]), records)

    def observe(self, pages: Sequence[TrainingPage]) -> None:
        self._layers.observe(pages)
        self._text.observe(pages)

    def learn(self) -> Iterator[None]:
        from sklearn.linear_model import LogisticRegression

        yield from self._layers.learn()
        yield from self._text.learn()
        yield
        followed = [(page.record, page.score) for page in self.memory.fetched() if page.record and page.record.inlinks]
        records, found = (
            [record for record, _ in followed],
            np.array([score >= ON_TOPIC for _, score in followed], bool),
        )
        self._predictor = None
        if min(found.sum(), (~found).sum()) >= _LEAST_OF_EACH_CLASS:
            rows = _with_tokens(self._signs(records), records)
            used, weights = np.unique(rows.indices), np.zeros(rows.shape[1])
            model = LogisticRegression(solver="liblinear", random_state=0).fit(rows[:, used], found)
            weights[used] = model.coef_[0]
            self._predictor = weights, float(model.intercept_[0])

    def _signs(self, records: Sequence[UrlRecord]) -> Floats:
        """The source's layer and text, and the keywords in the anchor, in the URL and around the link."""
        columns = [self._layers.inherited(records), self._text.inherited(records)]
        for texts in zip(
            *((record.anchor_terms, record.url_terms, record.context_terms) for record in records), strict=True
        ):
            ids, groups = term_groups(texts)
            columns.append(np.tanh(groups.total(self._text.keywords[ids]) / np.sqrt(groups.counts.clip(1))))
        return np.column_stack(columns)


def _with_tokens(signs: Floats, records: Sequence[UrlRecord]) -> sparse.csr_matrix:
    """The signs, then a column for each hashed anchor term and URL token."""
    blocks = [sparse.csr_matrix(signs)]
    for texts in ([record.anchor_terms for record in records], [record.url_terms for record in records]):
        ids, groups = term_groups(texts)
        weights = np.repeat(1 / np.sqrt(groups.counts.clip(1)), groups.counts)
        offsets = np.append(0, np.cumsum(groups.counts))
        blocks.append(sparse.csr_matrix((weights, ids % _TOKEN_COLUMNS, offsets), shape=(len(records), _TOKEN_COLUMNS)))
    return sparse.hstack(blocks, format="csr")
