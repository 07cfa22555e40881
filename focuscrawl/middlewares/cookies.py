"""Return to each site the cookies that it sets during the run."""

from collections import defaultdict
from http.cookiejar import Cookie, DefaultCookiePolicy
from typing import Any
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from focuscrawl.download.request_state import REQUEST_STATE
from focuscrawl.topics.secrets import merged_cookies


class _HostOnlyPolicy(DefaultCookiePolicy):
    """RFC 6265: a cookie that names no domain, or names a public suffix, goes only to the host that set it."""

    def return_ok_domain(self, cookie: Cookie, request: Any) -> bool:
        if cookie.domain.startswith("."):  # The jar marks a cookie for a whole domain so.
            return super().return_ok_domain(cookie, request)
        host = urlsplit(request.get_full_url()).hostname or ""
        return cookie.domain == host or ("." not in host and cookie.domain in (f"{host}.local", f"[{host}].local"))


class SiteCookiesMiddleware(CookiesMiddleware):
    """Unlike Scrapy's own, it keeps a host's cookies from its subdomains, and a request's own Cookie header."""

    def __init__(self, debug: bool = False) -> None:
        super().__init__(debug)
        self.jars = defaultdict(lambda: CookieJar(_HostOnlyPolicy()))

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
