"""Find start pages for a topic through a search service."""

from focuscrawl.core.errors import FocusError, Warn
from focuscrawl.core.records import Zone
from focuscrawl.seeding.search import Search
from focuscrawl.topics.topic import Topic

_RESULTS = 8  # Every seed is fetched before any link, so each costs budget.


def find_seeds(topic: Topic, service: str, url: str, user_agent: str, say: Warn) -> tuple[list[str], Zone]:
    """Normalised start URLs, and the zone that they may reach."""
    try:
        search = Search(topic, service, url, user_agent, say)
        hits = search.hits(_RESULTS)
        return [*(hit.url for hit in hits), *search.cited_by(hits)], search.zone
    except FocusError as error:
        raise FocusError(f"{error}; or give start URLs with -a seeds=") from error
