"""Keep count of which URL patterns still yield new text, and cut off those that do not."""

from focuscrawl.focus import traps
from focuscrawl.focus.gates import STALE_PATTERN, Gate
from focuscrawl.records import Lead, Page, Yield
from focuscrawl.store import Store

_REMEMBERED_INDEXES = 10_000


class Yields:
    def __init__(self, store: Store, gate: Gate) -> None:
        self._store, self._gate = store, gate
        self._novelty = traps.Novelty()
        self._credited: set[int] = set()

    def of_page(self, lead: Lead, page: Page, duplicate: bool) -> list[tuple[str, Yield]]:
        patterns, has_text = traps.patterns_of(lead.url), page.document.judged_by == "text"
        if duplicate or (has_text and not self._novelty.is_new(page.sketch.shingles, lead.host)):
            return self.of_nothing(lead)
        index = [pattern for pattern in self._index_patterns(lead.parent) if pattern not in patterns]
        return [(pattern, Yield.FRESH) for pattern in patterns] + [(pattern, Yield.LED_ON) for pattern in index]

    def of_nothing(self, lead: Lead) -> list[tuple[str, Yield]]:
        return [(pattern, Yield.STALE) for pattern in traps.patterns_of(lead.url)]

    def count(self, yields: list[tuple[str, Yield]]) -> list[tuple[str, float]]:
        """Returns the offers for Leads.advertise."""
        reopened = False
        for pattern, fresh, stale_run, was_cut in self._store.history.count_yields(yields):
            exhausted = traps.exhausted(pattern, fresh, stale_run)
            if exhausted and not was_cut:
                self._store.history.set_cut(pattern, True)
                self._gate.cut_patterns.add(pattern)
            elif was_cut and not exhausted:
                self._store.history.set_cut(pattern, False)
                self._gate.cut_patterns.discard(pattern)
                reopened = True
        return self._store.leads.revive([STALE_PATTERN]) if reopened else []

    def _index_patterns(self, parent: int) -> list[str]:
        """A list with no words of its own is no trap if it leads to new text. Each list gets that credit once."""
        if parent in self._credited:
            return []
        if len(self._credited) > _REMEMBERED_INDEXES:
            self._credited.clear()
        self._credited.add(parent)
        record = self._store.leads.get(parent)
        return traps.patterns_of(record.lead.url) if record else []
