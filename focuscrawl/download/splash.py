"""Render a page with Splash. Every workaround that scrapy-splash 0.11.1 needs on Scrapy 2.19 is in this file."""

import json
from collections.abc import Awaitable, Callable

import scrapy.utils.url
import w3lib.url
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CannotResolveHostError, DownloadConnectionRefusedError
from scrapy.http import Response

from focuscrawl.download.request_state import RendererDown, rendered
from focuscrawl.web.locating.urls import origin_of

# scrapy-splash imports this from a module that no longer has it.
vars(scrapy.utils.url).setdefault("canonicalize_url", w3lib.url.canonicalize_url)

from scrapy_splash import SlotPolicy, SplashMiddleware  # noqa: E402

_SETTLE_SECONDS = 1.0
_SENT_ON = ("User-Agent", "Accept")
# Headers that are given to render.json would follow a redirect to any host.
_SIGNED_IN = """
function main(splash, args)
  splash.images_enabled = false
  splash:on_request(function(request)
    if request.url:sub(1, #args.origin) == args.origin then
      for name, value in pairs(args.secrets) do request:set_header(name, value) end
    end
  end)
  splash:set_user_agent(args.headers["User-Agent"])
  splash:go(args.url)
  splash:wait(args.wait)
  return {url = splash:url(), html = splash:html(), history = splash:history()}
end
"""


class SplashRenderer:
    """Its middleware only builds the request to Splash. Installed as usual, it would send that back through the
    scheduler, and past the checks that the page's own URL has just been through."""

    def __init__(self, crawler: Crawler, download: Callable[[Request], Awaitable[Response]]) -> None:
        self._crawler, self._download = crawler, download
        self._builder = SplashMiddleware.from_crawler(crawler)

    async def render(self, request: Request, secrets_for: Callable[[str], dict[str, str]]) -> Response:
        timeout = min(self._crawler.settings.getfloat("DOWNLOAD_TIMEOUT"), 60)
        # render.html would turn any status into 200; the history tells the true one.
        arguments = {"html": 1, "history": 1, "images": 0, "wait": _SETTLE_SECONDS, "timeout": timeout}
        # The other slot policies call a method that Scrapy has dropped.
        options = {"args": arguments, "endpoint": "render.json", "slot_policy": SlotPolicy.SCRAPY_DEFAULT}
        if secrets := secrets_for(request.url):
            script = {"lua_source": _SIGNED_IN, "origin": origin_of(request.url) + "/", "secrets": secrets}
            options |= {"args": arguments | script, "endpoint": "execute"}
        headers = {name: request.headers[name] for name in _SENT_ON if name in request.headers}
        plain = Request(request.url, headers=headers, meta={"splash": options, "download_timeout": timeout})
        try:
            answer = await self._download(self._builder.process_request(plain, self._crawler.spider))
            result = json.loads(answer.body)
        except (DownloadConnectionRefusedError, CannotResolveHostError, ValueError) as error:
            raise RendererDown(f"no Splash answers at {self._builder.splash_base_url}; set SPLASH_URL") from error
        statuses = [entry["response"]["status"] for entry in result.get("history", [])]
        return rendered(request, result.get("url", ""), statuses[-1] if statuses else answer.status, result.get("html"))

    async def close(self) -> None:
        pass
