"""The packed form of pages and templates, which Scrapy's process forwards between the helpers without reading them.

Unpacking a page there would cost the reactor about a millisecond, and an import of NumPy.
"""

import json
import pickle
from functools import lru_cache
from typing import NamedTuple, Self

from focuscrawl.core.records import AnalysedLink, FetchResult, Link, SiteTemplate

_CACHED_TEMPLATES = 500


class PackedResult(NamedTuple):
    """A result on its way to the store. The parser packs its page, and the store's process unpacks it."""

    result: FetchResult  # Without the page.
    page: bytes = b""

    @classmethod
    def of(cls, result: FetchResult) -> Self:
        if (page := result.page) is None:
            return cls(result)
        # Columns of plain values pickle far faster than a named tuple for each link.
        columns = dict(zip(AnalysedLink._fields, zip(*page.links, strict=True), strict=False))
        columns["link"] = tuple(map(tuple, columns.get("link", ())))
        packed = pickle.dumps((page._replace(links=()), columns), pickle.HIGHEST_PROTOCOL)
        return cls(result._replace(page=None), packed)

    def unpacked(self) -> FetchResult:
        if not self.page:
            return self.result
        page, columns = pickle.loads(self.page)
        columns["link"] = map(Link._make, columns["link"])
        links = tuple(map(AnalysedLink._make, zip(*columns.values(), strict=True)))
        return self.result._replace(page=page._replace(links=links))


@lru_cache(_CACHED_TEMPLATES)
def pack_template(template: SiteTemplate) -> bytes:
    return json.dumps(template, default=list).encode()


@lru_cache(_CACHED_TEMPLATES)
def unpack_template(data: bytes) -> SiteTemplate:
    if not data:
        return SiteTemplate()
    version, *parts = json.loads(data)
    return SiteTemplate(version, *map(frozenset, parts))
