"""Scrapy's HTTP handler, changed so that every request that a server sees is one that the budget has counted."""

import asyncio
import time
from contextlib import nullcontext
from typing import Any
from weakref import WeakValueDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.httpobj import urlparse_cached

from focuscrawl.config.options import ADDRESS_ALLOWANCE
from focuscrawl.core.records import REFUSING
from focuscrawl.download.internals.handler import PatchedHandler, restore_url
from focuscrawl.download.request_state import REQUEST_STATE, RequestState
from focuscrawl.topics.secrets import Secrets, merged_cookies
from focuscrawl.web.locating.urls import origin_of

_RENDERS_AT_ONCE = 8
_MAY_PASS = (*REFUSING, 407, 408, 429)


class CountedHandler(PatchedHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._secrets = Secrets(crawler.settings.get("FOCUS_HEADERS"), crawler.settings.get("FOCUS_COOKIES"))
        # The frontier learns a host's address from its first request, so first requests are limited here.
        self._first_contacts: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._renderer: Any = None
        self._renders = asyncio.Semaphore(_RENDERS_AT_ONCE)

    async def download_request(self, request: Request) -> Response:
        """A render happens here, after the page's own URL has been through every middleware."""
        state = request.meta.get(REQUEST_STATE)
        if state is None:
            return await self._download(request)
        restore_url(request, state.lease.record.url)
        try:
            async with self._turn_for(state):
                state.sent_at = time.monotonic()
                return await (self._render(request, state) if state.render else self._download_with_secrets(request))
        except Exception as error:
            state.download_error, state.proxied = error, bool(request.meta.get("proxy"))
            state.complaint = self.trust.complaints.get(urlparse_cached(request).hostname or "", "")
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

            self._renderer = SplashRenderer(self.crawler, self._download)
        elif self._renderer is None:
            from focuscrawl.download.browser import BrowserRenderer

            self._renderer = BrowserRenderer(self.crawler)
        response: Response = await self._renderer.render(request, lambda url: self._secrets_in_render(request, url))
        return response

    def _secrets_in_render(self, page: Request, url: str) -> dict[str, str]:
        """A page's scripts get the user's session at the page's own origin alone."""
        if origin_of(url) != origin_of(page.url):
            return {}
        secrets = self._secrets.headers_for(url)
        if password := page.headers.get("Authorization"):
            secrets.setdefault("Authorization", password.decode("latin-1"))
        if secrets and (renewed := page.headers.get("Cookie")):
            secrets["Cookie"] = merged_cookies(secrets.get("Cookie", "").encode(), renewed).decode("latin-1")
        return secrets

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
        state = request.meta.get(REQUEST_STATE)
        download = self.prepare(request, state.addresses if state else [])
        if state:
            state.pause = download.pause
        response = await self.send(request, download)
        gives_cookie = "Location" in response.headers and "Set-Cookie" in response.headers
        if "dataloss" in response.flags or gives_cookie or response.status in _MAY_PASS or response.status >= 500:
            request.meta["dont_cache"] = True  # The next request may well get the page.
        return response
