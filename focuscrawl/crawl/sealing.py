"""Pages and templates pass through Scrapy's process as bytes, because it has no need to look inside them."""

import pickle
from functools import lru_cache

from focuscrawl.core.records import AnalysedLink, FetchResult, Link, SiteTemplate


def sealed(result: FetchResult) -> FetchResult:
    if (page := result.page) is None:
        return result
    links = [(*link[:2], *link[3:], *link.link) for link in page.links]  # Plain tuples pickle far faster.
    return result._replace(page=None, sealed_page=pickle.dumps((page._replace(links=()), links), 5))


def unsealed(result: FetchResult) -> FetchResult:
    if not result.sealed_page:
        return result
    page, rows = pickle.loads(result.sealed_page)
    own = len(AnalysedLink._fields) - 1
    links = tuple(AnalysedLink._make((*row[:2], Link._make(row[own:]), *row[2:own])) for row in rows)
    return result._replace(page=page._replace(links=links), sealed_page=b"")


@lru_cache(maxsize=500)
def sealed_template(template: SiteTemplate) -> bytes:
    return pickle.dumps(template, 5) if template.version else b""


@lru_cache(maxsize=500)
def unsealed_template(data: bytes) -> SiteTemplate:
    return SiteTemplate(*pickle.loads(data)) if data else SiteTemplate()
