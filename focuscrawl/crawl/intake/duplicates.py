"""Find the stored page that a new one repeats, and hosts that are another host's IP address or its twin with `www.`."""

from focuscrawl.core.records import AnalysedPage, UrlRecord
from focuscrawl.store import Store
from focuscrawl.web.fingerprints import NEAR_DUPLICATE, bands_of, fingerprint_of, similarity
from focuscrawl.web.locating.addresses import literal_address
from focuscrawl.web.locating.urls import origin_of, path_of, url_id
from focuscrawl.web.template import for_judging

_SAME_BY_CANONICAL = 0.5
_MIN_TEXT = 40
_OWN_TEXT, _OWN_TEXT_WITH_OWN_TITLE = 200, 60  # Characters.
_UNRELATED = 0.2
_TWIN_PAGES = 3  # A home page alone may be all that two hosts share.


class DuplicateFinder:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.folds: dict[str, str] = store.get("folds", {})
        self._shared_paths: dict[frozenset[str], set[str]] = {}

    def original_of(self, record: UrlRecord, page: AnalysedPage) -> int | None:
        if not _comparable(page):
            return None
        fingerprint = page.fingerprint
        # A page and its PDF are two things to collect.
        for identity, digest, minhash in self._store.fingerprints.lookalikes(bands_of(fingerprint), page.document.kind):
            if identity != record.id and (
                digest == fingerprint.digest
                or (similarity(minhash, fingerprint.minhash) >= NEAR_DUPLICATE and not self._differs(identity, page))
            ):
                self._consider_folding(record, identity, page)
                return identity
        # Sites often point every page at one canonical URL by mistake, so the texts must agree too.
        named = self._store.urls.final(url_id(page.document.canonical)) if page.document.canonical else None
        for other in (named and named.record.id, self._store.fingerprints.claimant_of(record.id)):
            stored = self._store.fingerprints.minhash(other) if other and other != record.id else None
            if other and stored and similarity(stored, fingerprint.minhash) >= _SAME_BY_CANONICAL:
                return None if self._differs(other, page) else other
        return None

    def register(self, record: UrlRecord, page: AnalysedPage) -> None:
        """Make a page findable, by its text and by the URL that it calls canonical."""
        if not _comparable(page) or page.document.noindex:
            return
        self._store.fingerprints.add_bands(record.id, bands_of(page.fingerprint))
        canonical = page.document.canonical
        if canonical and url_id(canonical) != record.id:
            self._store.fingerprints.claim_canonical(url_id(canonical), record.id)

    def folded(self, record: UrlRecord) -> str:
        origin = origin_of(record.url)
        # A site that redirects to its twin has that page only there.
        if origin not in self.folds or (record.redirects and not literal_address(record.host)):
            return record.url
        return self.folds[origin] + path_of(record.url)

    def _differs(self, identity: int, page: AnalysedPage) -> bool:
        """Two short pages can be nearly all template, before that is known. What each has alone tells them apart."""
        stored = self._store.pages.get(identity)
        if stored is None:
            return False
        documents = (stored.own_document, for_judging(page.document, stored.template))
        first, second = (dict.fromkeys(document.text.split("\n")) for document in documents)
        own = [
            "\n".join(line for line in lines if line not in other)
            for lines, other in ((first, second), (second, first))
        ]
        enough = _OWN_TEXT if documents[0].title == documents[1].title else _OWN_TEXT_WITH_OWN_TITLE
        return min(map(len, own)) >= enough and similarity(*(fingerprint_of(text).minhash for text in own)) < _UNRELATED

    def _consider_folding(self, record: UrlRecord, original: int, page: AnalysedPage) -> None:
        stored = self._store.urls.get(original)
        if stored is None or path_of(stored.record.url) != path_of(record.url) or len(page.document.text) < 200:
            return
        numeric, named = sorted((record, stored.record), key=lambda entry: literal_address(entry.host) is None)
        if literal_address(numeric.host) and not literal_address(named.host):
            self._fold(numeric, named)
        elif f"www.{record.host}" == stored.record.host or record.host == f"www.{stored.record.host}":
            paths = self._shared_paths.setdefault(frozenset((record.host, stored.record.host)), set())
            paths.add(path_of(record.url))
            if len(paths) >= _TWIN_PAGES:
                self._fold(record, stored.record)

    def _fold(self, twin: UrlRecord, kept: UrlRecord) -> None:
        self.folds = self._store.get("folds", {})
        if origin_of(kept.url) not in self.folds:
            self.folds |= {origin_of(twin.url): origin_of(kept.url)}
            self._store.put("folds", self.folds)


def _comparable(page: AnalysedPage) -> bool:
    """Framesets and script shells all look alike."""
    document = page.document
    return document.judged_by != "text" or (
        len(document.text) >= _MIN_TEXT and bool(page.fingerprint.digest) and not document.script_shell
    )
