"""Return to each site the cookies that it sets during the run."""

from typing import Any

from scrapy import Request
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http import Response

from focuscrawl.download.request_state import REQUEST_STATE
from focuscrawl.topics.secrets import merged_cookies


class SiteCookiesMiddleware(CookiesMiddleware):
    """Unlike Scrapy's own, it keeps a Cookie header that the request came with."""

    def process_request(self, request: Request, spider: Any = None) -> None:
        if self.jars or request.cookies:
            given = request.headers.get("Cookie")
            super().process_request(request)
            if given:
                request.headers["Cookie"] = merged_cookies(given, request.headers.get("Cookie"))

    def process_response(self, request: Request, response: Response, spider: Any = None) -> Response:
        if "Set-Cookie" in response.headers:
            super().process_response(request, response)
            if state := request.meta.get(REQUEST_STATE):
                state.sets_cookie = True
        return response
