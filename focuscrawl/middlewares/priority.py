"""The priority middleware, through which every page is judged and its links are scored."""

from collections.abc import AsyncIterator, Awaitable
from typing import Any, Protocol, Self
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from focuscrawl.config.options import read_options
from focuscrawl.core.records import PageScores
from focuscrawl.runtime.session import Session
from focuscrawl.runtime.spider_requests import PRIORITY_RANGE
from focuscrawl.web.locating.urls import normalise


class Scorer(Protocol):
    def judge_and_score(self, response: Response) -> PageScores | Awaitable[PageScores]:
        """Return the score of the response's page, and those of its links."""


class PriorityMiddleware:
    """Puts a page's score in `response.meta["focus_score"]`, and adds each link's score to its request's priority.

    For our spiders, the helper process computes the scores and queues the links. For any other spider they are
    computed in Scrapy's process, for the topic in FOCUSCRAWL_TOPIC.
    """

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._scores: WeakKeyDictionary[Response, PageScores | Awaitable[PageScores]] = WeakKeyDictionary()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if isinstance(session := getattr(crawler.spider, "session", None), Session):
            return cls(session)
        if topic := crawler.settings.get("FOCUSCRAWL_TOPIC"):
            from focuscrawl.runtime.local_scorer import LocalScorer

            return cls(LocalScorer(topic, read_options(crawler.settings)))
        raise NotConfigured("FOCUSCRAWL_TOPIC is not set, so this crawl is unfocused")

    def process_spider_input(self, response: Response) -> None:
        """Start the scoring before the callback runs, so that an exception there cannot prevent it."""
        if "stored" not in response.flags:
            self._scores[response] = scores = self._scorer.judge_and_score(response)
            if isinstance(scores, PageScores):
                response.meta["focus_score"] = scores.page

    async def process_spider_output(self, response: Response, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        scores = self._scores.pop(response, PageScores())
        if not isinstance(scores, PageScores):
            scores = await scores
            response.meta["focus_score"] = scores.page
        async for output in result:
            if isinstance(output, Request) and (score := scores.links.get(normalise(output.url) or "")):
                output = output.replace(priority=output.priority + round(PRIORITY_RANGE * score))
            yield output
