"""Find the stored page that a new one repeats, and hosts that are another host's IP address."""

import re

from focuscrawl.records import Errand, Lead, Page, Tier
from focuscrawl.store import Store
from focuscrawl.store.leads import Known
from focuscrawl.web.addresses import literal_address
from focuscrawl.web.fingerprints import NEAR_DUPLICATE, bands_of, similarity
from focuscrawl.web.urls import host_of, origin_of, path_of, url_id

CANONICAL = "canonical URL of a fetched page"

_SAME_BY_CANONICAL = 0.5
_MIN_TEXT = 40
_PAGED = re.compile(r"[?&](?:p|pg|paged?|offset|start)=\d|/(?:page/)?\d{1,3}/?$")


class Duplicates:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.folds: dict[str, str] = store.get("folds", {})

    def original_of(self, lead: Lead, page: Page) -> int | None:
        if not _comparable(page):
            return None
        sketch = page.sketch
        # A page and its PDF are two things to collect.
        for identity, digest, minhash in self._store.pages.lookalikes(bands_of(sketch), page.document.kind):
            if identity != lead.id and (
                digest == sketch.digest or similarity(minhash, sketch.minhash) >= NEAR_DUPLICATE
            ):
                self._consider_folding(lead, identity, page)
                return identity
        # Sites often point every page at one canonical URL by mistake, so the texts must agree too.
        named = self._store.leads.final(url_id(page.document.canonical)) if page.document.canonical else None
        stored = self._store.pages.minhash(named.lead.id) if named and named.lead.id != lead.id else None
        return named.lead.id if named and stored and similarity(stored, sketch.minhash) >= _SAME_BY_CANONICAL else None

    def register(self, lead: Lead, page: Page) -> None:
        """Make a page findable, and spare a fetch of the URL that it calls canonical."""
        if not _comparable(page) or page.document.noindex:
            return
        self._store.pages.add_bands(lead.id, bands_of(page.sketch))
        canonical = page.document.canonical
        if not canonical or url_id(canonical) == lead.id or not _speaks_for(lead.url, canonical):
            return
        leads, identity = self._store.leads, url_id(canonical)
        record = leads.get(identity)
        if not self._store.pages.claim_canonical(identity, lead.id):  # Different pages claim it, so none is believed.
            if record and record.reason == CANONICAL:
                leads.unalias(identity)
            return
        if record is None:
            stand_in = lead._replace(
                id=identity, url=canonical, host=host_of(canonical), tier=0, errand=Errand.VISIT.value
            )
            leads.put([Known(stand_in, 0.5, CANONICAL)])
        if record is None or (record.state == "queued" and record.lead.tier not in (Tier.SEED, Tier.EXAMPLE)):
            leads.alias(identity, lead.id, CANONICAL)

    def folded(self, url: str) -> str:
        origin = origin_of(url)
        return self.folds[origin] + path_of(url) if origin in self.folds else url

    def _consider_folding(self, lead: Lead, original: int, page: Page) -> None:
        record = self._store.leads.get(original)
        if record is None or path_of(record.lead.url) != path_of(lead.url) or len(page.document.text) < 200:
            return
        numeric, named = sorted((lead, record.lead), key=lambda entry: literal_address(entry.host) is None)
        if literal_address(numeric.host) and not literal_address(named.host):
            self.folds = self._store.get("folds", {}) | {origin_of(numeric.url): origin_of(named.url)}
            self._store.put("folds", self.folds)


def _comparable(page: Page) -> bool:
    """Framesets and script shells all look alike."""
    document = page.document
    return document.judged_by != "text" or (len(document.text) >= _MIN_TEXT and not document.script_shell)


def _speaks_for(url: str, canonical: str) -> bool:
    """A page cannot stand in for another site's page, for the home page, or for the first page of its own list."""
    if host_of(url).removeprefix("www.") != host_of(canonical).removeprefix("www."):
        return False
    path = path_of(url).lower()
    paged = _PAGED.search(path) and not _PAGED.search(path_of(canonical).lower())
    return not paged and (path_of(canonical) != "/" or path.startswith(("/index.", "/?")))
