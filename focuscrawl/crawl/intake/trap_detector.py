"""Keep count of which URL patterns still yield new text, and cut off those that do not."""

from focuscrawl.core.records import AnalysedPage, PatternYield, UrlRecord
from focuscrawl.focus.gating import traps
from focuscrawl.focus.gating.gate import STALE_PATTERN, Gate
from focuscrawl.store import Store

_REMEMBERED_INDEXES = 10_000


class TrapDetector:
    def __init__(self, store: Store, gate: Gate) -> None:
        self._store, self._gate = store, gate
        self._novelty = traps.NoveltyFilter()
        self._credited: set[int] = set()

    def of_page(self, record: UrlRecord, page: AnalysedPage, duplicate: bool) -> list[tuple[str, PatternYield]]:
        patterns, has_text = traps.patterns_of(record.url), page.document.judged_by == "text"
        if duplicate or (has_text and not self._novelty.is_new(page.fingerprint.shingles, record.host)):
            return self.of_nothing(record)
        index = [pattern for pattern in self._index_patterns(record.parent) if pattern not in patterns]
        return [(pattern, PatternYield.FRESH) for pattern in patterns] + [
            (pattern, PatternYield.LED_ON) for pattern in index
        ]

    def of_nothing(self, record: UrlRecord) -> list[tuple[str, PatternYield]]:
        return [(pattern, PatternYield.STALE) for pattern in traps.patterns_of(record.url)]

    def count(self, yields: list[tuple[str, PatternYield]]) -> list[tuple[str, float]]:
        """Returns the offers for Urls.raise_host_priority."""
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
        return self._store.urls.revive([STALE_PATTERN]) if reopened else []

    def _index_patterns(self, parent: int) -> list[str]:
        """A list with no words of its own is no trap if it leads to new text. Each list gets that credit once."""
        if parent in self._credited:
            return []
        if len(self._credited) > _REMEMBERED_INDEXES:
            self._credited.clear()
        self._credited.add(parent)
        stored = self._store.urls.get(parent)
        return traps.patterns_of(stored.record.url) if stored else []
