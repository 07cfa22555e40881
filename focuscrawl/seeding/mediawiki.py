"""Search Wikipedia, or any MediaWiki, by its API etiquette: serial and batched requests, gzip and maxlag."""

from collections.abc import Iterator, Sequence
from typing import Any

from focuscrawl.core.errors import FocusError
from focuscrawl.seeding.service import RESULTS_A_PAGE, SearchHit, Service, plain, records_in
from focuscrawl.web.locating.urls import normalise

_COMMON = {"action": "query", "format": "json", "formatversion": 2, "maxlag": 5}
_MAX_REQUESTS = 4  # For one question, however often the wiki offers to continue.
_MAX_LINK_REQUESTS = 2  # Each gives 500 links, and an agent with no contact has about ten calls a minute.


class MediaWiki(Service):
    name = "Wikipedia"
    when_limited = "Wikimedia allows more calls if you give your address with -s FOCUS_CONTACT"
    pause = 20  # A search takes two or three calls.

    def address(self, configured: str) -> str:
        return configured or f"https://{self.language}.wikipedia.org/w/api.php"

    def page(self, phrase: str, number: int) -> list[SearchHit]:
        return self.search(phrase, RESULTS_A_PAGE, RESULTS_A_PAGE * (number - 1))

    def search(self, phrase: str, limit: int, skip: int = 0) -> list[SearchHit]:
        # MediaWiki's built-in engine searches either the text or, by default, the titles.
        snippets = self._snippets(phrase, limit, skip, srwhat="text") or self._snippets(phrase, limit, skip)
        pages: dict[int, dict[str, Any]] = {page_id: {} for page_id in snippets}
        # A wiki without the TextExtracts extension only warns of these parameters, and the snippet serves.
        details = {"prop": "info|extracts|pageprops", "inprop": "url", "exintro": 1, "explaintext": 1}
        for page in self._pages(list(pages), details | {"ppprop": "disambiguation"}):
            pages[page["pageid"]] |= page
        return [
            SearchHit(
                url, plain(page.get("title"), 200), plain(page.get("extract")) or snippets[key], self.language, key
            )
            for key, page in pages.items()
            if (url := normalise(str(page.get("fullurl")))) and not page.get("pageprops")
        ]

    def english_title(self, name: str) -> str | None:
        """That of this wiki's article of this name: '' if it has no English twin, and None if there is no article."""
        question = {"titles": name, "redirects": 1, "prop": "langlinks|pageprops", "lllang": "en"}
        for page in self._results("pages", question | {"ppprop": "disambiguation"}, 1):
            # English redirects the foreign names of many things to its own.
            renamed = self.language == "en" and plain(page.get("title")).casefold() != name.casefold()
            if not page.get("pageprops") and not renamed:
                return next((plain(link.get("title")) for link in records_in(page.get("langlinks"))), "")
        return None

    def references(self, hits: Sequence[SearchHit]) -> list[list[str]]:
        cited: dict[int, list[str]] = {hit.page_id: [] for hit in hits}
        for page in self._pages(list(cited), {"prop": "extlinks", "ellimit": "max"}, _MAX_LINK_REQUESTS):
            hrefs = (link.get("url") for link in records_in(page.get("extlinks")))
            cited[page["pageid"]] += filter(None, (normalise(h, self.client.url) for h in hrefs if isinstance(h, str)))
        return list(cited.values())

    def _snippets(self, phrase: str, limit: int, skip: int, **options: str) -> dict[int, str]:
        snippets: dict[int, str] = {}
        question = {"list": "search", "srsearch": phrase, "srprop": "snippet", "srlimit": limit, **options}
        for result in self._results("search", question, start={"sroffset": skip} if skip else {}):
            snippets.setdefault(result["pageid"], plain(result.get("snippet")))
            if len(snippets) == limit:
                break
        return snippets

    def _pages(
        self, ids: list[int], question: dict[str, Any], requests: int = _MAX_REQUESTS
    ) -> Iterator[dict[str, Any]]:
        if ids:
            pages = self._results("pages", question | {"pageids": "|".join(map(str, ids))}, requests)
            yield from (page for page in pages if page["pageid"] in ids)

    def _results(
        self, key: str, question: dict[str, Any], requests: int = _MAX_REQUESTS, start: object = None
    ) -> Iterator[dict[str, Any]]:
        position = start or {}
        for _ in range(requests):
            if not isinstance(position, dict):
                return
            answer = self.client.get(position | question | _COMMON)
            if error := answer.get("error"):
                reason = plain(error.get("info") or error.get("code") if isinstance(error, dict) else error, 200)
                raise FocusError(f"{self.client.url} refused the search: {reason.rstrip('.')}")
            if not isinstance(answer.get("query"), dict):
                raise FocusError(f"{self.client.url} does not answer as MediaWiki's api.php; check FOCUS_SEARCH_URL")
            yield from (entry for entry in records_in(answer["query"].get(key)) if isinstance(entry.get("pageid"), int))
            position = answer.get("continue")
