"""What a search service must do, and how its replies are read without trusting their shape."""

import html
import re
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from focuscrawl.core.cells import one_line
from focuscrawl.core.errors import Warn
from focuscrawl.seeding.client import Client

_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
RESULTS_A_PAGE = 10


class SearchHit(NamedTuple):
    url: str
    title: str
    text: str
    language: str
    page_id: int = 0


class Service:
    name: ClassVar[str]
    when_limited: ClassVar[str]
    pause: ClassVar[float]  # Times DOWNLOAD_DELAY, between the searches of a running crawl.

    def __init__(self, url: str, user_agent: str, language: str, say: Warn) -> None:
        self.language = language
        self.client = Client(self.address(url), user_agent, say, self.when_limited)

    def address(self, configured: str) -> str:
        """The URL to ask, given FOCUS_SEARCH_URL."""
        raise NotImplementedError

    def search(self, phrase: str, limit: int) -> list[SearchHit]:
        """The best first."""
        raise NotImplementedError

    def page(self, phrase: str, number: int) -> list[SearchHit]:
        """One page of results, counting from 1."""
        raise NotImplementedError

    def references(self, hits: Sequence[SearchHit]) -> list[list[str]]:
        """For each hit, the URLs that it cites, if the service knows them."""
        return []


def records_in(value: object) -> list[dict[str, Any]]:
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def plain(value: object, width: int = 1500) -> str:
    """One line of text, without markup or control characters."""
    text = html.unescape(_TAG.sub("", value[: 4 * width])) if isinstance(value, str) else ""
    return " ".join(one_line(text, width).split())
