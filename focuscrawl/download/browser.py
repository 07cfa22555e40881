"""Render a page with Chromium, through scrapy-playwright."""

import asyncio
import logging
import shutil
from base64 import b64decode
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler
from scrapy_playwright.page import PageMethod

from focuscrawl.download.request_state import REQUEST_STATE, RendererDown, rendered
from focuscrawl.download.resolving import Resolver, zone_of_address
from focuscrawl.topics.secrets import merged_cookies
from focuscrawl.web.locating.addresses import out_of_reach, zone_of
from focuscrawl.web.locating.urls import host_of, normalise, origin_of

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "chrome")
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
_NOT_NEEDED = ("image", "media", "font", "stylesheet")
_SETTLE_MILLISECONDS = 4000


class BrowserRenderer:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._handler: Any = None
        self._starting = asyncio.Lock()
        self._resolver = Resolver(crawler.settings)

    async def render(self, request: Request, secrets_for: Callable[[str], dict[str, str]]) -> Response:
        async with self._starting:
            self._handler = self._handler or await self._start()
        proxy, settings = request.meta.get("proxy"), self._crawler.settings
        context = {
            "user_agent": settings["USER_AGENT"],
            "service_workers": "block",
            "ignore_https_errors": not settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"),
            **({"proxy": {"server": proxy, **_proxy_login(request)}} if proxy else {}),
        }

        async def guard(page: Any, _: Request) -> None:
            if request.meta[REQUEST_STATE].zone and secrets_for(request.url):
                with suppress(Exception):  # Newer browsers take a page that was fetched for them to be public.
                    await page.context.grant_permissions(["local-network-access"], origin=origin_of(request.url))
            await page.route("**", lambda route: self._check(route, request, secrets_for))

        meta = {
            "playwright": True,
            "playwright_context": proxy or "direct",
            "playwright_context_kwargs": context,
            "playwright_page_init_callback": guard,
            "playwright_page_methods": [PageMethod(_settle)],
        }
        # A script that never yields would otherwise hold the page for ever.
        async with asyncio.timeout(settings.getfloat("DOWNLOAD_TIMEOUT") + 10):
            response = await self._handler.download_request(request.replace(meta=meta))
        return rendered(request, response.url, response.status, response.text)

    async def close(self) -> None:
        if self._handler:
            await self._handler.close()

    async def _start(self) -> Any:
        settings = self._crawler.settings
        names = [settings["FOCUS_CHROMIUM"]] if settings["FOCUS_CHROMIUM"] else _PROGRAMS
        program = next(filter(None, map(shutil.which, names)), None)
        if program is None:
            raise RendererDown("Chromium was not found; put it on PATH or set FOCUS_CHROMIUM")
        logging.getLogger("scrapy-playwright").setLevel(logging.CRITICAL)
        handler = ScrapyPlaywrightDownloadHandler(self._crawler)
        handler.config.launch_options = {"executable_path": program, "args": _QUIET, **handler.config.launch_options}
        handler.config.navigation_timeout_ms = 1000 * settings.getfloat("DOWNLOAD_TIMEOUT")
        handler.config.target_closed_max_retries = 0  # A retry is a request that the budget has not counted.
        handler.process_request_headers = None  # The page's own headers, a password included, are for its site alone.
        try:
            await handler._launch()
            await handler._maybe_launch_browser()
        except Exception as error:
            await handler.close()
            raise RendererDown(f"{program} did not start: {str(error).splitlines()[0]}") from error
        return handler

    async def _check(self, route: Any, page: Request, secrets_for: Callable[[str], dict[str, str]]) -> None:
        """Let through what the page needs to build its text, within robots.txt and the private-address rule."""
        asked, url = route.request, normalise(route.request.url)
        allowed = url == normalise(page.url)
        if url and not allowed and asked.resource_type not in (*_NOT_NEEDED, "document"):
            with suppress(Exception):  # A name that does not resolve.
                host, state = host_of(url), page.meta[REQUEST_STATE]
                addresses = [] if page.meta.get("proxy") else await self._resolver.addresses(host)
                zones = [zone_of(host) or 0, *map(zone_of_address, addresses)]
                allowed = not any(out_of_reach(zone, state.zone) for zone in zones) and not state.known_to_forbid(url)
        with suppress(Exception):  # The page may have closed meanwhile.
            if allowed and url and (secrets := secrets_for(url)):
                await _fetch_signed_in(route, secrets)
            else:
                await (route.fallback() if allowed else route.abort("aborted"))


async def _fetch_signed_in(route: Any, secrets: dict[str, str]) -> None:
    """The browser never holds the secrets, as it would carry added headers along a redirect to any host."""
    headers = await route.request.all_headers()
    cookies = merged_cookies(secrets.get("Cookie", "").encode(), headers.get("cookie", "").encode())
    headers |= {name.lower(): value for name, value in secrets.items()}
    headers |= {"cookie": cookies.decode()} if cookies else {}
    try:
        await route.fulfill(response=await route.fetch(headers=headers, max_redirects=0))
    except Exception:
        await route.abort("failed")


async def _settle(page: Any) -> None:
    with suppress(Exception):  # A page that polls is never idle, and is taken as it stands.
        await page.wait_for_load_state("networkidle", timeout=_SETTLE_MILLISECONDS)


def _proxy_login(request: Request) -> dict[str, str]:
    """Scrapy has moved it from the proxy's URL to a header."""
    token = (request.headers.get("Proxy-Authorization") or b"").removeprefix(b"Basic ")
    username, _, password = b64decode(token).decode("latin-1").partition(":")
    return {"username": username, "password": password} if token else {}
