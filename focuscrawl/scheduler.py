"""Scrapy's view of the frontier: it holds only the requests that may be sent right now."""

from collections import deque
from typing import Any

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler, Scheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.utils.defer import deferred_from_coro

from focuscrawl.core.errors import FocusError
from focuscrawl.core.records import FetchPurpose, Lease
from focuscrawl.download.request_state import REQUEST_STATE, RequestState
from focuscrawl.middlewares.priority import PriorityMiddleware
from focuscrawl.spiders.base import FocusSpider

_NO_MIDDLEWARE = "SPIDER_MIDDLEWARES switches off PriorityMiddleware, which scores pages and links; switch it on again"


class FrontierScheduler(BaseScheduler):
    def __init__(self, crawler: Crawler, spider: FocusSpider) -> None:
        self._crawler, self._spider, self._session = crawler, spider, spider.session
        self._ready: deque[Request] = deque()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Any:
        """Other spiders get Scrapy's own scheduler, even if the project's settings name this one."""
        spider = crawler.spider
        return cls(crawler, spider) if isinstance(spider, FocusSpider) else Scheduler.from_crawler(crawler)

    def open(self, spider: Spider) -> None:
        if self._crawler.get_spider_middleware(PriorityMiddleware) is None:
            self._session.fail(FocusError(_NO_MIDDLEWARE))
        self._session.start(self._dispatch)

    def close(self, reason: str) -> Any:
        return deferred_from_coro(self._session.finish(reason))

    def has_pending_requests(self) -> bool:
        return bool(self._ready) or self._session.active

    def enqueue_request(self, request: Request) -> bool:
        state: RequestState | None = request.meta.get(REQUEST_STATE)
        if state and state.scores is None:  # Its lease is still open.
            self._ready.append(request)
            return True
        self._session.wake()
        return self._session.spider_requests.add(request)

    def next_request(self) -> Request | None:
        return self._ready.popleft() if self._ready else None

    def _dispatch(self, lease: Lease) -> RequestState:
        request = self._spider.request_for(lease)
        state: RequestState = request.meta[REQUEST_STATE]
        waiting = self._session.spider_requests.first(lease)
        if lease.record.purpose == FetchPurpose.CALLBACK and not waiting:  # Another fetch has answered it.
            self._session.end_with_error(state, IgnoreRequest())
        else:
            self._crawler.engine.crawl(request)  # This wakes the engine, which would otherwise ask in five seconds.
        return state
