"""Scrapy's HTTP handler, changed so that every request that a server sees is one that the budget has counted."""

import asyncio
import time
from contextlib import nullcontext
from typing import Any, cast
from weakref import WeakValueDictionary

from scrapy import Request
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils._download_handlers import wrap_twisted_exceptions
from scrapy.utils.datatypes import LocalCache
from scrapy.utils.defer import maybe_deferred_to_future
from scrapy.utils.httpobj import urlparse_cached
from twisted.web.client import HTTPConnectionPool
from w3lib.url import safe_url_string

from focuscrawl.core.records import REFUSING
from focuscrawl.download.connections import Download, LenientFactory
from focuscrawl.download.request_state import REQUEST_STATE, RequestState
from focuscrawl.download.tls import TrustPolicy
from focuscrawl.store.queue.pace import ADDRESS_ALLOWANCE
from focuscrawl.topics.secrets import Secrets, merged_cookies

_IDLE_SECONDS = 3  # Below common keep-alive limits, and it bounds open sockets on a crawl of many hosts.
_RENDERS_AT_ONCE = 8
_MAY_PASS = (*REFUSING, 407, 408, 429)


class CountedHandler(HTTP11DownloadHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._pool.retryAutomatically = False
        self._pool.cachedConnectionTimeout = _IDLE_SECONDS
        self._single_use = HTTPConnectionPool(self._pool._reactor, persistent=False)
        self._pool._factory = self._single_use._factory = LenientFactory
        self._trust = TrustPolicy.from_crawler(crawler)
        if not settings.getpriority("DOWNLOADER_CLIENTCONTEXTFACTORY"):
            self._contextFactory = cast(Any, self._trust)
        self._secrets = Secrets(settings.get("FOCUS_HEADERS"), settings.get("FOCUS_COOKIES"))
        self._connect_timeout = settings.getfloat("FOCUS_CONNECT_TIMEOUT")
        self._closers: LocalCache[str, bool] = LocalCache(10_000)
        # The frontier learns a host's address from its first request, so first requests are limited here.
        self._first_contacts: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._renderer: Any = None
        self._renders = asyncio.Semaphore(_RENDERS_AT_ONCE)

    async def download_request(self, request: Request) -> Response:
        """A render happens here, after the page's own URL has been through every middleware."""
        state = request.meta.get(REQUEST_STATE)
        if state is None:
            return await self._download(request)
        url = state.lease.record.url
        if url != request.url and safe_url_string(url) == request.url:
            request._url = url  # Scrapy escapes characters that browsers send as they are.
        try:
            async with self._turn_for(state):
                state.sent_at = time.monotonic()
                return await (self._render(request, state) if state.render else self._download_with_secrets(request))
        except Exception as error:
            state.download_error, state.proxied = error, bool(request.meta.get("proxy"))
            state.complaint = self._trust.complaints.get(urlparse_cached(request).hostname or "", "")
            raise
        finally:
            state.ended_at, state.pause = time.monotonic(), None

    async def close(self) -> None:
        if self._renderer:
            await self._renderer.close()
        await super().close()

    def _turn_for(self, state: RequestState) -> Any:
        if state.render:
            return self._renders
        if state.robots and state.addresses:
            return self._first_contacts.setdefault(state.addresses[0], asyncio.Semaphore(ADDRESS_ALLOWANCE))
        return nullcontext()

    async def _render(self, request: Request, state: RequestState) -> Response:
        if self._renderer is None and state.render == "splash":
            from focuscrawl.download.splash import SplashRenderer

            self._renderer = SplashRenderer(self._crawler, self._download)
        elif self._renderer is None:
            from focuscrawl.download.browser import BrowserRenderer

            self._renderer = BrowserRenderer(self._crawler)
        response: Response = await self._renderer.render(request)
        return response

    async def _download_with_secrets(self, request: Request) -> Response:
        """They are in the request only while it is sent, so that no cache, log or callback sees them."""
        if not (secrets := self._secrets.headers_for(request.url)):
            return await self._download(request)
        plain, request.headers = request.headers, request.headers.copy()
        request.headers.update(secrets)
        if "Cookie" in secrets:
            request.headers["Cookie"] = merged_cookies(request.headers["Cookie"], plain.get("Cookie"))
        try:
            return await self._download(request)
        finally:
            request.headers = plain

    async def _download(self, request: Request) -> Response:
        # Twisted would reuse a connection that an HTTP/1.0 server is about to close.
        server = urlparse_cached(request).netloc
        download = Download(
            contextFactory=self._contextFactory,
            bindAddress=self._bind_address,
            pool=self._single_use if self._closers.get(server, True) else self._pool,
            maxsize=self._default_maxsize,
            fail_on_dataloss=self._fail_on_dataloss,
            crawler=self._crawler,
            tls_verbose_logging=self._tls_verbose_logging,
        )
        download.connect_timeout = self._connect_timeout
        if state := request.meta.get(REQUEST_STATE):
            state.pause = download.pause
        with wrap_twisted_exceptions():
            response = await maybe_deferred_to_future(download.download_request(request))
        self._closers[server] = response.protocol != "HTTP/1.1"
        gives_cookie = "Location" in response.headers and "Set-Cookie" in response.headers
        if "dataloss" in response.flags or gives_cookie or response.status in _MAY_PASS or response.status >= 500:
            request.meta["dont_cache"] = True  # The next request may well get the page.
        return response
