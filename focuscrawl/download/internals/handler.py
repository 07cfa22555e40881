"""Scrapy's HTTP handler on our own connections, which never repeat a request by themselves."""

from typing import Any, cast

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

from focuscrawl.download.internals.connections import Download, LenientFactory
from focuscrawl.download.internals.tls import TrustPolicy

_IDLE_SECONDS = 3  # Below common keep-alive limits, and it bounds open sockets on a crawl of many hosts.


class PatchedHandler(HTTP11DownloadHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._pool.retryAutomatically = False
        self._pool.cachedConnectionTimeout = _IDLE_SECONDS
        self._single_use = HTTPConnectionPool(self._pool._reactor, persistent=False)
        self._pool._factory = self._single_use._factory = LenientFactory
        self.trust = TrustPolicy.from_crawler(crawler)
        if not crawler.settings.getpriority("DOWNLOADER_CLIENTCONTEXTFACTORY"):
            self._contextFactory = cast(Any, self.trust)
        self._closers: LocalCache[str, bool] = LocalCache(10_000)
        self._connect_timeout = crawler.settings.getfloat("FOCUS_CONNECT_TIMEOUT")

    def prepare(self, request: Request, addresses: list[str]) -> Download:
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
        download.connect_timeout, download.addresses = self._connect_timeout, addresses
        return download

    async def send(self, request: Request, download: Download) -> Response:
        with wrap_twisted_exceptions():
            response = await maybe_deferred_to_future(download.download_request(request))
        self._closers[urlparse_cached(request).netloc] = response.protocol != "HTTP/1.1"
        return response


def restore_url(request: Request, url: str) -> None:
    """Scrapy escapes characters that browsers send as they are."""
    if url != request.url and safe_url_string(url) == request.url:
        request._url = url
