"""Ask one service for JSON: one request at a time, bounded in time and size."""

import json
import socket
import ssl
import threading
import time
import zlib
from base64 import b64encode
from collections.abc import Mapping
from concurrent.futures import Future
from functools import cached_property
from http.client import HTTPException, HTTPMessage
from typing import IO, Any
from urllib.error import HTTPError, URLError
from urllib.parse import urlencode
from urllib.request import (
    HTTPRedirectHandler,
    HTTPSHandler,
    OpenerDirector,
    Request,
    build_opener,
    getproxies,
    proxy_bypass,
)

from focuscrawl.core.cells import one_line
from focuscrawl.core.errors import FocusError, Warn
from focuscrawl.core.records import Reply, Zone
from focuscrawl.web.locating.addresses import zone_of
from focuscrawl.web.locating.trust import client_context
from focuscrawl.web.locating.urls import credentials_of, hide_passwords, host_of, normalise, origin_of

TIMEOUT = 20.0
MAX_BYTES = 5 * 2**20

_ATTEMPTS = 3
_USUAL_PAUSE, _LONGEST_PAUSE = 5, 65


class Refused(FocusError):
    """The service answered with an HTTP error."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Client:
    def __init__(self, url: str, user_agent: str, say: Warn, when_limited: str) -> None:
        """`when_limited` says what the user can do about a rate limit."""
        self._say, self._when_limited = say, when_limited
        address = normalise(url)
        if address is None:
            raise FocusError(f"FOCUS_SEARCH_URL must be an http(s) URL, not {hide_passwords(url)[:100]!r}")
        self.url = address.partition("?")[0]
        self._credentials = credentials_of(url)
        agent = one_line(user_agent).encode("ascii", "replace").decode()
        self._headers = {"User-Agent": agent, "Accept": "application/json", "Accept-Encoding": "gzip"}

    def zone(self) -> Zone:
        """Where the service lives. Only a proxy knows where a name behind it leads, so that counts as public."""
        host = host_of(self.url)
        if (zone := zone_of(host)) is not None:
            return zone
        if self.url.partition(":")[0] in getproxies() and not proxy_bypass(host):
            return Zone.PUBLIC
        try:
            return zone_of(str(socket.getaddrinfo(host, None)[0][4][0])) or Zone.PUBLIC
        except (OSError, UnicodeError):
            return Zone.PUBLIC

    @cached_property
    def _opener(self) -> OpenerDirector:
        return build_opener(_SameHostRedirects, HTTPSHandler(context=client_context()))

    def get(self, parameters: Mapping[str, object]) -> dict[str, Any]:
        """A busy service is asked again, after the pause that it names."""
        for attempt in range(1, _ATTEMPTS + 1):
            reply = self._fetch_in_time(f"{self.url}?{urlencode(parameters, errors='replace')}")
            if reply.status not in (429, 503) and reply.header("mediawiki-api-error") not in ("maxlag", "ratelimited"):
                break
            asked = reply.header("retry-after").strip()
            pause = float(asked) if asked.isdecimal() else _USUAL_PAUSE
            if attempt == _ATTEMPTS or pause > _LONGEST_PAUSE:
                raise FocusError(f"{self.url} is too busy or limits requests; try again later. {self._when_limited}")
            self._say(f"{self.url} asks for a pause; waiting {pause:g} s. {self._when_limited}.")
            time.sleep(pause)
        if reply.status != 200:
            raise Refused(f"{self.url} answered HTTP {reply.status}", reply.status)
        try:
            answer = json.loads(reply.body)
        except (ValueError, RecursionError):
            answer = None
        if not isinstance(answer, dict):
            raise FocusError(f"{self.url} did not answer with a JSON object; check FOCUS_SEARCH_URL")
        return answer

    def _fetch_in_time(self, url: str) -> Reply:
        """A socket's time-out bounds neither a name look-up nor a reply that trickles, so a thread is waited for."""
        outcome: Future[Reply] = Future()

        def work() -> None:
            try:
                outcome.set_result(self._fetch(url))
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        try:
            return outcome.result(TIMEOUT)
        except (OSError, HTTPException, ValueError, zlib.error) as error:
            raise FocusError(f"cannot reach {self.url}: {_cause(error)}") from error

    def _fetch(self, url: str) -> Reply:
        request = Request(url, headers=self._headers)
        if self._credentials:
            token = b64encode(":".join(self._credentials).encode()).decode()
            request.add_unredirected_header("Authorization", f"Basic {token}")
        try:
            response = self._opener.open(request, timeout=TIMEOUT)
        except HTTPError as error:
            with error:
                return Reply(error.code, tuple(error.headers.items()))
        with response:
            reply = Reply(response.status, tuple(response.headers.items()), response.read(MAX_BYTES + 1))
        if reply.header("content-encoding").lower() == "gzip":
            reply = reply._replace(body=zlib.decompressobj(wbits=31).decompress(reply.body, MAX_BYTES + 1))
        if len(reply.body) > MAX_BYTES:
            raise FocusError(f"{self.url} sent more than {MAX_BYTES >> 20} MiB")
        return reply


class _SameHostRedirects(HTTPRedirectHandler):
    """The query goes only to the host that the user was told of, and never from https to http."""

    def redirect_request(
        self, req: Request, fp: IO[bytes], code: int, msg: str, headers: HTTPMessage, newurl: str
    ) -> Request | None:
        fp.close()  # urllib would read all of its body, however long.
        source, target = req.full_url, normalise(newurl) or ""
        upgraded = target.startswith("https:") and host_of(target) == host_of(source)
        if not upgraded and not target.startswith(f"{origin_of(source)}/"):
            elsewhere = one_line(target.partition("?")[0], 100) or "something other than a web page"
            raise FocusError(f"{origin_of(source)} redirects to {elsewhere}; set FOCUS_SEARCH_URL to the right address")
        request = Request(target, headers=req.headers)
        if authorization := req.get_header("Authorization"):
            request.add_unredirected_header("Authorization", authorization)
        return request


def _cause(error: Exception) -> str:
    reason = error.reason if isinstance(error, URLError) else error
    if isinstance(reason, TimeoutError):
        return f"no complete answer in {TIMEOUT:g} s"
    if isinstance(reason, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({reason.verify_message})"
    if isinstance(reason, socket.gaierror):
        return "the name was not found (is this machine online?)"
    return one_line(hide_passwords(getattr(reason, "strerror", None) or str(reason) or type(reason).__name__), 150)
