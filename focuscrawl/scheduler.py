"""Scrapy's view of the frontier: it holds only the requests that may be sent right now."""

from collections import deque
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.utils.defer import deferred_from_coro

from focuscrawl.session import Session
from focuscrawl.spiders.base import FocusSpider


class FrontierScheduler(BaseScheduler):
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._ready: deque[Request] = deque()
        self._session: Session | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        if isinstance(spider, FocusSpider):
            self._session = spider.session
            # Going through the engine wakes it; otherwise it would next ask us after five seconds.
            spider.session.start(lambda lease: self._crawler.engine.crawl(spider.request_for(lease)))

    def close(self, reason: str) -> Any:
        return deferred_from_coro(self._session.stop(reason)) if self._session else None

    def has_pending_requests(self) -> bool:
        return bool(self._ready or (self._session and self._session.active))

    def enqueue_request(self, request: Request) -> bool:
        self._ready.append(request)
        return True

    def next_request(self) -> Request | None:
        return self._ready.popleft() if self._ready else None
