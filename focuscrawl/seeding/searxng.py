"""Search through the user's own SearXNG."""

from typing import Any

from focuscrawl.core.errors import FocusError
from focuscrawl.seeding.client import Refused
from focuscrawl.seeding.service import SearchHit, Service, plain, records_in
from focuscrawl.web.locating.urls import normalise

_MAX_PAGES = 3


class SearXNG(Service):
    name = "SearXNG"
    when_limited = "SearXNG's limiter refuses programs: set server.limiter to false in its settings.yml"

    def address(self, configured: str) -> str:
        if not configured:
            raise FocusError("FOCUS_SEARCH=searxng needs its address, as in -s FOCUS_SEARCH_URL=http://localhost:8888")
        return configured.partition("?")[0].rstrip("/").removesuffix("/search") + "/search"

    def search(self, phrase: str, limit: int) -> list[SearchHit]:
        hits: dict[str, SearchHit] = {}
        for number in range(1, _MAX_PAGES + 1):
            answer, before = self._page(phrase, number), len(hits)
            for result in records_in(answer["results"]):
                if url := normalise(str(result.get("url"))):
                    title, text = plain(result.get("title"), 200), plain(result.get("content"))
                    hits.setdefault(url, SearchHit(url, title, text, self.language))
            if not hits and (engines := answer.get("unresponsive_engines")):
                raise FocusError(f"the engines behind {self.client.url} did not answer: {plain(str(engines), 150)}")
            if len(hits) >= limit or len(hits) == before:
                break
        return list(hits.values())[:limit]

    def _page(self, phrase: str, number: int) -> dict[str, Any]:
        try:
            answer = self.client.get({"q": phrase, "format": "json", "language": self.language, "pageno": number})
        except Refused as error:
            if error.status != 403:
                raise
            remedy = "add json to search.formats in its settings.yml"
            raise FocusError(f"{error}, as SearXNG does until its JSON format is enabled: {remedy}") from error
        if not isinstance(answer.get("results"), list):
            raise FocusError(f"{self.client.url} does not answer as SearXNG; check FOCUS_SEARCH_URL")
        return answer
