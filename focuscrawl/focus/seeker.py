"""Aim any focused ranker at kinds of file: at the files themselves, and at the pages that lead to them."""

from collections.abc import Iterator, Sequence

import numpy as np

from focuscrawl.focus.calibration import probability
from focuscrawl.focus.kinds import CLASSES, KindPredictor
from focuscrawl.focus.link_features import TokenYield, token_groups
from focuscrawl.focus.memory import Visit
from focuscrawl.focus.ranker import Ranker
from focuscrawl.focus.text import Cache
from focuscrawl.records import Floats, Lead
from focuscrawl.web.media import KINDS

_PAGE_WORTH = 0.7  # A page that surely leads to a wanted file, against the file itself.


class FileSeeker(Ranker):
    parks_barren_paths = True

    def __init__(self, topical: Ranker, media: frozenset[str], kinds: KindPredictor) -> None:
        super().__init__(topical.knowledge)
        self.topical, self._kinds, self._media = topical, kinds, media
        self._wanted = np.array([kind in media for kind in CLASSES], float)
        self._chances = Cache(self._predict, 20_000)
        self._doorways = TokenYield()
        self._offers: dict[int, float] = {}  # For each page, the best chance that one of its links is a wanted file.

    def score(self, leads: Sequence[Lead]) -> Floats:
        anything = self.knowledge.analyst.topic.takes_anything
        topical = np.full(len(leads), 0.9) if anything else self.topical.score(leads)
        chances = np.array([self._chances[_signs_of(lead)] for lead in leads])
        files = chances[:, 1:] @ self._wanted[1:]
        for lead, chance in zip(leads, files.tolist(), strict=True):
            if lead.parent in self.memory.visits:
                self._offers[lead.parent] = max(chance, self._offers.get(lead.parent, 0.0))
        ids, groups = token_groups(leads)
        rate = self._doorways.rate
        doorway = probability(np.log(rate / (1 - rate)) + 2 * groups.mean(self._doorways.lifts(ids)))
        pages = chances[:, 0] * np.maximum(self._wanted[0], _PAGE_WORTH * (0.25 + 0.75 * doorway))
        return np.asarray(topical * (files + pages))

    def warm_up(self) -> None:
        self.topical.warm_up()

    def observe(self, visits: Sequence[Visit]) -> None:
        self.topical.observe(visits)

    def observe_failure(self, lead: Lead) -> None:
        self.topical.observe_failure(lead)

    def observe_kind(self, lead: Lead, kind: str, content_type: str = "") -> None:
        self._kinds.observe(lead, kind, content_type)

    def learn(self) -> Iterator[None]:
        yield from self.topical.learn()
        self._chances.clear()
        visits = self.memory.fetched()
        self._offers = {page: offer for page, offer in self._offers.items() if page in self.memory.visits}
        for visit in visits:
            if visit.lead and visit.kind in self._media and visit.kind != "html":
                self._offers[visit.lead.parent] = 1.0
        pages = [visit for visit in visits if visit.kind == KINDS[0]]
        self._doorways = TokenYield()
        self._doorways.add([v.lead for v in pages if v.lead], np.array([self._offers.get(v.id, 0.0) for v in pages]))

    def _predict(self, signs: Lead) -> Floats:
        return self._kinds.predict(signs)


def _signs_of(lead: Lead) -> Lead:
    """Only what bears on the kind, so that new in-links do not spoil the cache."""
    return Lead(
        0,
        lead.url,
        lead.host,
        anchor_terms=lead.anchor_terms,
        url_terms=lead.url_terms,
        place=lead.place,
        hint=lead.hint,
    )
