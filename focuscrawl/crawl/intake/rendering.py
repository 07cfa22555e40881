"""Decide which pages are worth a second request, through a renderer."""

from collections import Counter

from focuscrawl.core.errors import Warn
from focuscrawl.core.records import Cause, Document, FetchPurpose, FetchResult, UrlRecord
from focuscrawl.store.pages import StoredPage

_FUTILE_RENDERS = 3
_FAILURES = 5


class RenderPolicy:
    def __init__(self, enabled: bool, warn: Warn) -> None:
        self.enabled, self._warn = enabled, warn
        self._futile: Counter[str] = Counter()
        self._useful: set[str] = set()
        self._failures = 0

    def wants(self, record: UrlRecord, document: Document) -> bool:
        if not self.enabled or not document.script_shell or document.noindex or record.purpose == FetchPurpose.RENDER:
            return False
        return record.host in self._useful or self._futile[record.host] < _FUTILE_RENDERS

    def note_render(self, record: UrlRecord, rendered: Document, plain: StoredPage | None) -> None:
        self._failures = 0
        if plain and len(rendered.text) < len(plain.document.text) + 40:
            self._futile[record.host] += 1
        else:
            self._useful.add(record.host)

    def note_failure(self, result: FetchResult) -> None:
        self._failures += 1
        down = result.cause == Cause.RENDERER_DOWN
        if self.enabled and (down or (self._failures >= _FAILURES and not self._useful)):
            self.enabled = False
            why = result.detail if down else f"the last render failed ({result.detail})"
            self._warn(f"rendering is off for this run: {why}. Pages are kept as fetched.")
