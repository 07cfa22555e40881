"""Decide which pages are worth a second request, through a renderer."""

from collections import Counter

from focuscrawl.records import Document, Errand, Lead
from focuscrawl.store.pages import StoredPage

_FUTILE_RENDERS = 3
_FAILURES = 3


class RenderPolicy:
    def __init__(self, enabled: bool) -> None:
        self.enabled = enabled
        self._futile: Counter[str] = Counter()
        self._useful: set[str] = set()
        self._failures = 0

    def wants(self, lead: Lead, document: Document) -> bool:
        if not self.enabled or not document.script_shell or document.noindex or lead.errand == Errand.RENDER:
            return False
        return lead.host in self._useful or self._futile[lead.host] < _FUTILE_RENDERS

    def note_render(self, lead: Lead, rendered: Document, plain: StoredPage | None, new_links: int = 0) -> None:
        self._failures = 0
        if plain and len(rendered.text) < len(plain.document.text) + 40:
            self._futile[lead.host] += 1
        else:
            self._useful.add(lead.host)

    def note_failure(self) -> None:
        self._failures += 1
        self.enabled &= self._failures < _FAILURES
