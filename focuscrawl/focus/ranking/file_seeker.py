"""Aim any focused ranker at kinds of file: at the files themselves, and at the pages that lead to them."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from focuscrawl.core.records import Floats, UrlRecord
from focuscrawl.focus.calibration import probability
from focuscrawl.focus.memory import TrainingPage
from focuscrawl.focus.ranking.kinds import CLASSES, KindPredictor
from focuscrawl.focus.ranking.link_features import TokenYield, token_groups
from focuscrawl.focus.ranking.ranker import Ranker
from focuscrawl.web.media import KINDS

_PAGE_WORTH = 0.7  # A page that surely leads to a wanted file, against the file itself.


class FileSeeker(Ranker):
    parks_barren_paths = True

    def __init__(self, topical: Ranker, media: frozenset[str], kinds: KindPredictor) -> None:
        super().__init__(topical.context)
        self.topical, self._kinds, self._media = topical, kinds, media
        self._wanted = np.array([kind in media for kind in CLASSES], float)
        self._chances = lru_cache(20_000)(self._predict)
        self._doorways = TokenYield()
        self._offers: dict[int, float] = {}  # For each page, the best chance that one of its links is a wanted file.

    def score(self, records: Sequence[UrlRecord]) -> Floats:
        anything = self.context.extractor.topic.takes_anything
        topical = np.full(len(records), 0.9) if anything else self.topical.score(records)
        chances = np.array([self._chances(_signs_of(record)) for record in records])
        files = chances[:, 1:] @ self._wanted[1:]
        for record, chance in zip(records, files.tolist(), strict=True):
            if record.parent in self.memory.pages:
                self._offers[record.parent] = max(chance, self._offers.get(record.parent, 0.0))
        ids, groups = token_groups(records)
        rate = self._doorways.rate
        doorway = probability(np.log(rate / (1 - rate)) + 2 * groups.mean(self._doorways.lifts(ids)))
        pages = chances[:, 0] * np.maximum(self._wanted[0], _PAGE_WORTH * (0.25 + 0.75 * doorway))
        return np.asarray(topical * (files + pages))

    def cool_down(self) -> None:
        self.topical.cool_down()

    def warm_up(self) -> None:
        self.topical.warm_up()

    def observe(self, pages: Sequence[TrainingPage]) -> None:
        self.topical.observe(pages)

    def observe_uncovered(self, page: TrainingPage) -> None:
        self.topical.observe_uncovered(page)

    def observe_failure(self, record: UrlRecord) -> None:
        self.topical.observe_failure(record)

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
        html_pages = [page for page in pages if page.kind == KINDS[0]]
        self._doorways = TokenYield()
        self._doorways.add(
            [v.record for v in html_pages if v.record], np.array([self._offers.get(v.id, 0.0) for v in html_pages])
        )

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
