"""Ask a search service for more pages: further results for the topic's words, and then for learned terms."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from focuscrawl.seeding.questions import Question
from focuscrawl.seeding.search import Search
from focuscrawl.seeding.service import SearchHit

_MOST_PAGES = 20  # Of one question's results.


class Asked(NamedTuple):
    pages: int = 0
    promise: float = 1.0  # The mean score of the new URLs in its last page of results.


class FurtherSearch:
    """`asked` is kept with the crawl, so that no run repeats a question."""

    def __init__(self, search: Search, first: Sequence[Question], asked: dict[Question, Asked]) -> None:
        self._search, self._first = search, first
        self.asked = dict.fromkeys(self._first, Asked()) | asked
        self.zone, self.ready_at = search.zone, time.monotonic() + search.pause

    def choose(self, words: Sequence[str], least_promise: float) -> Question | None:
        """Go on with the question that pays best, or else pair the topic's words with the next learned one."""
        going = [q for q, (pages, promise) in self.asked.items() if pages < _MOST_PAGES and promise >= least_promise]
        paired = (self._first[0]._replace(phrase=f"{self._first[0].phrase} {word}") for word in words)
        fresh = next((question for question in paired if question not in self.asked), None)
        return max(going, key=lambda question: self.asked[question].promise, default=fresh)

    def ask(self, question: Question) -> list[SearchHit]:
        time.sleep(max(0.0, self.ready_at - time.monotonic()))
        self.asked[question] = Asked(self.asked.get(question, Asked()).pages + 1, 0.0)
        hits = self._search.page(question, self.asked[question].pages)
        self.ready_at = time.monotonic() + self._search.pause
        return hits

    def note_promise(self, question: Question, promise: float) -> None:
        self.asked[question] = self.asked[question]._replace(promise=promise)
