"""Decide which pages are worth a second request, through a renderer."""

from collections import Counter

from focuscrawl.records import RENDERER_DOWN, Document, Errand, Lead
from focuscrawl.store.pages import StoredPage
from focuscrawl.userfiles import Warn

_FUTILE_RENDERS = 3
_FAILURES = 5


class RenderPolicy:
    def __init__(self, enabled: bool, warn: Warn) -> None:
        self.enabled, self._warn = enabled, warn
        self._futile: Counter[str] = Counter()
        self._useful: set[str] = set()
        self._failures = 0

    def wants(self, lead: Lead, document: Document) -> bool:
        if not self.enabled or not document.script_shell or document.noindex or lead.errand == Errand.RENDER:
            return False
        return lead.host in self._useful or self._futile[lead.host] < _FUTILE_RENDERS

    def note_render(self, lead: Lead, rendered: Document, plain: StoredPage | None) -> None:
        self._failures = 0
        if plain and len(rendered.text) < len(plain.document.text) + 40:
            self._futile[lead.host] += 1
        else:
            self._useful.add(lead.host)

    def note_failure(self, detail: str) -> None:
        self._failures += 1
        down = detail.startswith(RENDERER_DOWN)
        if self.enabled and (down or (self._failures >= _FAILURES and not self._useful)):
            self.enabled = False
            cause = detail if down else f"{RENDERER_DOWN}: the last render failed ({detail})"
            self._warn(f"{cause}. Pages are kept as fetched.")
