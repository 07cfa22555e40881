"""Scrapy's HTTP handler, changed so that every request that a server sees is one that the budget has counted."""

from typing import Any

from scrapy import Request
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.datatypes import LocalCache
from scrapy.utils.httpobj import urlparse_cached

from focuscrawl.download.request_state import REQUEST_STATE, RequestState

_IDLE_SECONDS = 3  # Below common keep-alive limits, and it bounds open sockets on a crawl of many hosts.


class CountedHandler(HTTP11DownloadHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._pool.retryAutomatically = False
        self._pool.cachedConnectionTimeout = _IDLE_SECONDS
        self._single_use = HTTP11DownloadHandler(crawler)
        self._single_use._pool.persistent = False
        self._closers: LocalCache[str, bool] = LocalCache(10_000)
        self._renderer: Any = None

    async def download_request(self, request: Request) -> Response:
        """A render happens here, after the page's own URL has been through every middleware."""
        state = request.meta.get(REQUEST_STATE)
        if state is None:
            return await self._download(request)
        try:
            return await (self._render(request, state) if state.render else self._download(request))
        except Exception as error:
            state.download_error = error
            raise

    async def _render(self, request: Request, state: RequestState) -> Response:
        if self._renderer is None and state.render == "splash":
            from focuscrawl.download.splash import SplashRenderer

            self._renderer = SplashRenderer(self._crawler, self._download)
        elif self._renderer is None:
            from focuscrawl.download.browser import BrowserRenderer

            self._renderer = BrowserRenderer(self._crawler)
        response: Response = await self._renderer.render(request)
        return response

    async def close(self) -> None:
        if self._renderer:
            await self._renderer.close()
        await super().close()

    async def _download(self, request: Request) -> Response:
        # Twisted would reuse a connection that an HTTP/1.0 server is about to close.
        server = urlparse_cached(request).netloc
        download = self._single_use.download_request if self._closers.get(server, True) else super().download_request
        response = await download(request)
        self._closers[server] = response.protocol != "HTTP/1.1"
        return response
