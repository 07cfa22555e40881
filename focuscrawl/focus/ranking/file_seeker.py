"""Aim any focused ranker at kinds of file: at the files themselves, and at the pages that lead to them."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from focuscrawl.core.records import Floats, UrlRecord
from focuscrawl.focus.memory import TrainingPage
from focuscrawl.focus.ranking.kinds import CLASSES, KindPredictor
from focuscrawl.focus.ranking.link_classifier import LinkClassifier
from focuscrawl.focus.ranking.ranker import Ranker

_PAGE_WORTH = (0.2, 0.7)  # Against a wanted file: a page that seems to lead to none, and one that surely does.


class FileSeeker(Ranker):
    parks_barren_paths = True

    def __init__(self, topical: Ranker, media: frozenset[str], kinds: KindPredictor) -> None:
        super().__init__(topical.context)
        self.topical, self._kinds, self._media = topical, kinds, media
        self._wanted = np.array([kind in media for kind in CLASSES], float)
        self._chances = lru_cache(20_000)(self._predict)
        self._doorways, self._usual_offer = LinkClassifier([], np.zeros(0)), 0.0
        self._offers: dict[int, float] = {}  # For each page, the best chance that one of its links is a wanted file.

    def score(self, records: Sequence[UrlRecord]) -> Floats:
        topical = 1.0 if self.context.topic.takes_anything else self.topical.score(records)
        chances = np.array([self._chances(_signs_of(record)) for record in records])
        files = chances[:, 1:] @ self._wanted[1:]
        for record, chance in zip(records, files.tolist(), strict=True):
            if record.parent in self.memory.pages:
                self._offers[record.parent] = max(chance, self._offers.get(record.parent, 0.0))
        doorway = (self._usual_offer + self._doorways.scores(records)).clip(0, 1)
        pages = chances[:, 0] * np.maximum(self._wanted[0], np.interp(doorway, (0, 1), _PAGE_WORTH))
        return np.asarray(topical * (files + pages))

    def observe(self, pages: Sequence[TrainingPage]) -> None:
        self.topical.observe(pages)

    def observe_visit(self, record: UrlRecord, page: TrainingPage | None, uncovered: Sequence[UrlRecord]) -> None:
        self.topical.observe_visit(record, page, uncovered)

    def observe_kind(self, record: UrlRecord, kind: str, content_type: str = "") -> None:
        self._kinds.observe(record, kind, content_type)

    def learn(self) -> Iterator[None]:
        yield from self.topical.learn()
        self._chances.cache_clear()
        pages = self.memory.fetched()
        self._offers = {identity: offer for identity, offer in self._offers.items() if identity in self.memory.pages}
        for page in pages:
            if page.record and page.kind in self._media and page.kind != "html":
                self._offers[page.record.parent] = 1.0
        doors = [page.record for page in pages if page.record and page.kind == "html"]
        offers = np.array([self._offers.get(record.id, 0.0) for record in doors])
        self._doorways, self._usual_offer = LinkClassifier(doors, offers), float(offers.sum()) / (len(offers) + 1)

    def _predict(self, signs: UrlRecord) -> Floats:
        return self._kinds.predict(signs)


def _signs_of(record: UrlRecord) -> UrlRecord:
    """Only what bears on the kind, so that new in-links do not spoil the cache."""
    return UrlRecord(
        0,
        record.url,
        record.host,
        anchor_terms=record.anchor_terms,
        url_terms=record.url_terms,
        place=record.place,
        hint=record.hint,
    )
