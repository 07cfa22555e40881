"""Search through the user's own SearXNG."""

from typing import Any

from focuscrawl.core.errors import FocusError
from focuscrawl.seeding.client import Refused
from focuscrawl.seeding.service import SearchHit, Service, plain, records_in
from focuscrawl.web.locating.urls import normalise

_MAX_PAGES = 3
_LOCALES = {"no": "nb", "tl": "fil"}  # SearXNG names languages as CLDR does.


class SearXNG(Service):
    name = "SearXNG"
    when_limited = "SearXNG's limiter refuses programs: set server.limiter to false in its settings.yml"
    pause = 3

    def address(self, configured: str) -> str:
        if not configured:
            raise FocusError("FOCUS_SEARCH=searxng needs its address, as in -s FOCUS_SEARCH_URL=http://localhost:8888")
        return configured.partition("?")[0].rstrip("/").removesuffix("/search") + "/search"

    def search(self, phrase: str, limit: int) -> list[SearchHit]:
        hits: dict[str, SearchHit] = {}
        for number in range(1, _MAX_PAGES + 1):
            before = len(hits)
            hits |= {hit.url: hit for hit in self.page(phrase, number) if hit.url not in hits}
            if len(hits) >= limit or len(hits) == before:
                break
        return list(hits.values())[:limit]

    def page(self, phrase: str, number: int) -> list[SearchHit]:
        answer = self._answer(phrase, number)
        hits = [
            SearchHit(url, plain(result.get("title"), 200), plain(result.get("content")), self.language)
            for result in records_in(answer["results"])
            if (url := normalise(str(result.get("url"))))
        ]
        if not hits and number == 1 and (engines := answer.get("unresponsive_engines")):
            raise FocusError(f"the engines behind {self.client.url} did not answer: {plain(str(engines), 150)}")
        return hits

    def _answer(self, phrase: str, number: int) -> dict[str, Any]:
        locale = _LOCALES.get(self.language, self.language)
        try:
            answer = self.client.get({"q": phrase, "format": "json", "language": locale, "pageno": number})
        except Refused as error:
            if error.status != 403:
                raise
            remedy = "add json to search.formats in its settings.yml"
            raise FocusError(f"{error}, as SearXNG does until its JSON format is enabled: {remedy}") from error
        if not isinstance(answer.get("results"), list):
            raise FocusError(f"{self.client.url} does not answer as SearXNG; check FOCUS_SEARCH_URL")
        return answer
