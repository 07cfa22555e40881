"""Recognise the later pages of an article that goes on over several."""

import re

from focuscrawl.core.records import Document, Role, UrlRecord
from focuscrawl.store import Store
from focuscrawl.web.locating.listing_urls import listing_url

_OWN_NUMBER = re.compile(r"(?<=[^\d/])(?:/|[-_,](?:p|page|part)?-?)\d\d?$")  # As in /tale/2/ and tale-2.html.
_PART_IN_TITLE = re.compile(r"\b(?:page|part|seite|teil|p[aá]gina|parte|side|sayfa|halaman) \d+(?: \w{1,4} \d+)?")
_BARE_NUMBER_IN_TITLE = re.compile(r"\(\d\d?(?:/\d\d?)?\)|\b\d\d?/\d\d?\b")


def earlier_part(store: Store, record: UrlRecord, document: Document) -> int | None:
    """The page that led here, if the two have one address and one title but for a page number."""
    address = listing_url(record.url)
    if document.role != Role.CONTENT or not (address.number > 1 or _OWN_NUMBER.search(address.series)):
        return None
    parent = store.urls.get(record.parent)
    if parent is None or _series(parent.record.url) != _series(record.url):
        return None
    # Numbered addresses can be separate articles, so unless the number is named a page, the parent must have none.
    if not address.number and listing_url(parent.record.url).series != _series(record.url):
        first = store.urls.get(parent.record.parent)
        if first is None or listing_url(first.record.url).series != _series(record.url):
            return None
    earlier = store.pages.get(record.parent)
    if earlier is None or earlier.document.role != Role.CONTENT:
        return None
    return record.parent if _title(earlier.document) == _title(document) != "" else None


def _series(url: str) -> str:
    return _OWN_NUMBER.sub("", listing_url(url).series)


def _title(document: Document) -> str:
    return re.sub(r"\W+", "", _BARE_NUMBER_IN_TITLE.sub("", _PART_IN_TITLE.sub("", document.title.casefold())))
