"""Work out the restrictions of stored pages. A site's files can change after a page is stored, so they are read now."""

from collections.abc import Sequence
from functools import lru_cache

from focuscrawl.core.restrictions import NO_AI, NO_IMAGE_AI
from focuscrawl.store import Store
from focuscrawl.store.pages import StoredPage
from focuscrawl.web.locating.robots import DEFAULT_AGENT, RobotsRules
from focuscrawl.web.locating.urls import origin_of
from focuscrawl.web.reservations import with_site

_parsed = lru_cache(maxsize=200)(RobotsRules)


def restrictions_of(store: Store, pages: Sequence[StoredPage]) -> list[list[str]]:
    """The sorted names for each page."""
    origins, agent = [origin_of(page.record.url) for page in pages], store.get("agent", DEFAULT_AGENT)
    robots = {origin: _parsed(file.url, file.body, agent) for origin, file in store.hosts.last_robots(origins).items()}
    tdm_rules = store.hosts.tdm_rules(origins)
    restrictions = []
    for page, origin in zip(pages, origins, strict=True):
        names = with_site(page.document.restrictions, page.record.url, robots.get(origin), tdm_rules.get(origin, ()))
        if page.document.kind == "image" and NO_IMAGE_AI in names:
            names.add(NO_AI)
        restrictions.append(sorted(names))
    return restrictions
