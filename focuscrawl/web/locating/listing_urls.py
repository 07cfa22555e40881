"""What the web's conventions for URLs say about listings: tags, categories, archives and their further pages."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from focuscrawl.web.locating.urls import host_of, path_of

_SECTION_WORDS = (
    r"tags?|tagged|categor(?:y|ies|ia|ias|ie|ía)|kategor(?:i|ie|ien|ia|ier)|labels?|etiquetas?|etiquettes?|etiket"
    r"|schlagw(?:ort|orte)|stichwort|rubri(?:k|que|ka)|themen|stikkord|taxonomy/term|product-(?:category|tag)"
)
_SECTION = re.compile(
    rf"/(?:{_SECTION_WORDS})/(.+)|/(?:{_SECTION_WORDS}):(.+)|[?&](?:tag|cat|category(?:_name)?|label)=([^&]+)"
    r"|/collections/([^/]+)$"
)
_FORUM_BOARD = re.compile(r"^/c/(?:[^/]+/){1,2}\d+$|/(?:viewforum|forumdisplay)\.php\?|/forums/[^/]+\.\d+$")
_INDEX = re.compile(rf"/(?:{_SECTION_WORDS}|topics|archives?|archiv|archivos?|blog|posts?|articles|news|forums?)$")
_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0?[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])"
# A post that is named "1984" or "42" follows its date, and is no archive.
_ARCHIVE = re.compile(
    rf"(?<!\d/\d\d)/{_YEAR}(?:/{_MONTH}(?:/{_DAY})?)?/?$|/{_YEAR}_\d\d_\d\d_archive"
    r"|/(?:authors?|autor)/[^/]+/?$|[?&](?:m=\d{4,8}|author=\d+)"
)
_PAGE_NUMBER = re.compile(
    r"/(?:page|pagina|página|seite|sayfa|halaman)[/-]?(\d{1,4})(?:/|\.html?)?(?=$|\?)"
    r"|[?&](?:paged?|pg|offset|start|updated-max)=(\d+)[^&]*(?:&(?:max-results|by-date|start)=[^&]*)*"
)
_BARE_NUMBER = re.compile(r"(?<=[^/\d])/(\d{1,3})/?$")
_ENDING = re.compile(r"(?:/index)?\.(?:html?|php|aspx?)$")


class Shape(Enum):
    OTHER = auto()
    SECTION = auto()  # /tag/jazz/, or a board of a forum.
    INDEX = auto()  # /tags/ or /blog/
    ARCHIVE = auto()  # /2019/05/, /author/ann/, or a further page of the home page.


class ListingUrl(NamedTuple):
    shape: Shape
    series: str  # The same for all pages of one listing.
    number: int  # 0 for a URL that has no page number.
    slugs: tuple[str, ...]  # A section's own, after those of the sections above it.


@lru_cache(maxsize=20_000)
def listing_url(url: str) -> ListingUrl:
    path, number = unquote(path_of(url)).lower(), 0
    slugs: tuple[str, ...] = ()
    if paging := _PAGE_NUMBER.search(path) or (
        _SECTION.search(_BARE_NUMBER.sub("", path)) and _BARE_NUMBER.search(path)
    ):
        path, number = path[: paging.start()] + path[paging.end() :], int(paging[paging.lastindex or 0][:6])
    path = _ENDING.sub("", path).rstrip("/").replace("/?", "?")
    shape = Shape.OTHER
    if section := _SECTION.search(path):
        shape, slugs = Shape.SECTION, tuple(section[section.lastindex or 0].partition("?")[0].split("/")[:4])
    elif _FORUM_BOARD.search(path):
        shape = Shape.SECTION
    elif _INDEX.search(path):
        shape = Shape.INDEX
    elif _ARCHIVE.search(path) or (number and path in ("", "/search")):
        shape = Shape.ARCHIVE
    return ListingUrl(shape, host_of(url) + path, number, slugs)
