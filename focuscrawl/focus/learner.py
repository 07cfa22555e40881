"""One crawl's judge and ranker, and the rhythm at which they relearn."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from focuscrawl.focus.judge import Judge
from focuscrawl.focus.memory import OPENING_CHARS, Visit
from focuscrawl.focus.ranker import Knowledge, Ranker
from focuscrawl.records import Bag, Document, Errand, Ints, Lead, Tier

ON_TOPIC = 0.5
PARKED = 1e-3  # A factor that puts a barren path behind everything else without losing it.

_MAX_EXAMPLES = 300


def visit_of(lead: Lead, document: Document, bag: Bag, outlinks: Ints) -> Visit:
    example = lead.tier == Tier.EXAMPLE
    opening = _opening(document)
    label = True if example else None
    return Visit(lead.id, bag, opening, document.language, lead, outlinks, document.kind, label=label, example=example)


def _opening(document: Document) -> str:
    return f"{document.title}. {document.text[:OPENING_CHARS]}"


class Learner:
    def __init__(self, knowledge: Knowledge, ranker: Ranker, max_barren: int = 0) -> None:
        self.knowledge, self.ranker = knowledge, ranker
        self.memory = knowledge.memory
        self.judge = Judge(knowledge.weights, knowledge.model, knowledge.embedder)
        self._takes_anything = knowledge.analyst.topic.takes_anything
        self._max_barren = max_barren if ranker.parks_barren_paths else 0
        self._learned_at = 0
        self._surprised = False
        self._examples = 0

    def add_examples(self, documents: Sequence[Document], on_topic: bool) -> None:
        for document in documents[:: len(documents) // _MAX_EXAMPLES + 1]:
            self._examples += 1
            visit = self._unfetched(-self._examples, document)
            visit.label, visit.example, visit.score = on_topic, True, float(on_topic)
            self.memory.add(visit)

    def score_document(self, document: Document) -> float:
        """Judge a text without learning from it."""
        return self.scores([self._unfetched(0, document)])[0]

    def _unfetched(self, identity: int, document: Document) -> Visit:
        bag = self.knowledge.analyst.bag(document._replace(url=""))
        return Visit(identity, bag, _opening(document), document.language)

    def observe(self, visits: Sequence[Visit]) -> None:
        """Judge new pages and remember them."""
        if not visits:
            return
        for visit, score in zip(visits, self.scores(visits), strict=True):
            visit.score = score
            self._surprised |= visit.example or (score >= ON_TOPIC and self.memory.seen < 50)
        self.ranker.observe(visits)
        for visit in visits:
            self.memory.add(visit)
        self.memory.graph.extend(visits)

    def scores(self, visits: Sequence[Visit]) -> list[float]:
        scores = [1.0] * len(visits) if self._takes_anything else self.judge.scores(visits).tolist()
        return [s if visit.label is None else float(visit.label) for visit, s in zip(visits, scores, strict=True)]

    def apply_labels(self, labels: Mapping[int, bool]) -> None:
        for identity, label in labels.items():
            if (visit := self.memory.visits.get(identity)) and visit.label != label:
                visit.label, visit.score, self._surprised = label, float(label), True

    def priorities(self, leads: Sequence[Lead]) -> list[float]:
        """Each lead's tier plus its score."""
        if not leads:
            return []
        scores = self.ranker.score(leads).clip(1e-12, 1 - 1e-12)
        if self._max_barren:
            scores *= np.array([PARKED if self._barren(lead) else 1 for lead in leads])
        if self.ranker.focused:  # A sitemap is no page, so its worth is set when it is found.
            scores = np.array(
                [lead.relevance if lead.errand == Errand.SITEMAP else s for lead, s in zip(leads, scores, strict=True)]
            )
        return [lead.tier + score for lead, score in zip(leads, scores.tolist(), strict=True)]

    def _barren(self, lead: Lead) -> bool:
        if lead.barren <= self._max_barren:
            return False
        parent = self.memory.visits.get(lead.parent)  # Its verdict may have changed since the link was seen.
        return parent is None or parent.score < ON_TOPIC

    @property
    def unlearned(self) -> int:
        return self.memory.seen - self._learned_at + self._surprised

    @property
    def due(self) -> bool:
        """Early pages teach the most, so refits start close together and spread out."""
        seen = self.memory.seen
        return self._surprised or self.unlearned >= min(max(4, 0.06 * seen, 0.2 * (seen - 500)), 1500)

    def learn(self) -> Iterator[None]:
        """Refit the judge and then the ranker, pausing between steps."""
        self._learned_at, self._surprised = self.memory.seen, False
        self.memory.trim()
        if not self._takes_anything:
            yield from self.judge.fit(list(self.memory.visits.values()))
        self.memory.rebuild_graph()
        yield
        yield from self.ranker.learn()

    def learn_now(self) -> None:
        for _ in self.learn():
            pass
