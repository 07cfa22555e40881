"""All that the middlewares learn about one request, in one typed value under one meta key."""

import time
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Headers, Response

from focuscrawl.records import RENDERER_DOWN, Lease, Outcome, Reply, Result
from focuscrawl.web.urls import hide_passwords, normalise, origin_of

TRIP = "focus_trip"

_CAUSES = {
    "certificate": "bad certificate",
    "VerificationError": "bad certificate",
    "CannotResolveHost": "name not found",
    "DNSLookup": "name not found",
    "ConnectionRefused": "connection refused",
    "Timeout": "timed out",
    "DataLoss": "cut short",
    "Tunnel": "proxy refused",
    "SSL": "TLS failed",
}


class Stopped(IgnoreRequest):
    """A middleware's own verdict on a request."""

    def __init__(self, outcome: Outcome, detail: str = "", reply: Reply | None = None) -> None:
        super().__init__(detail or outcome.value)
        self.outcome, self.detail, self.reply = outcome, detail, reply


class RendererDown(Stopped):
    """Nothing was sent to the site, so this costs no budget."""

    def __init__(self, cause: str) -> None:
        super().__init__(Outcome.REFUSED, f"{RENDERER_DOWN}: {cause}")


@dataclass
class Trip:
    lease: Lease
    kinds: frozenset[str] | None = None  # What is worth downloading whole; None means anything.
    robots: bool = False  # This trip fetches robots.txt for the lease.
    render: str = ""
    zone: int = 0
    crawl_delay: float | None = None
    sitemaps: tuple[str, ...] = ()
    sent_at: float = field(default_factory=time.monotonic)
    seconds: float | None = None  # Until the headers came.
    headers: Headers | None = None
    expected: int = 0
    received: int = 0
    head: bytes = b""
    kind: str = ""
    cut: Stopped | None = None

    def completed(self, result: Result) -> Result:
        return result._replace(
            zone=self.zone,
            seconds=0.0 if self.render else time.monotonic() - self.sent_at if self.seconds is None else self.seconds,
            crawl_delay=self.crawl_delay,
            retry_after=retry_after(result.reply)
            if result.reply.status in (403, 429) or result.reply.status >= 500
            else 0,
            sitemaps=self.sitemaps,
            transient=result.transient and not self.render,
        )

    def failed(self, error: BaseException | None) -> Result:
        if isinstance(error, Stopped):
            result = Result(self.lease, error.outcome, error.detail, error.reply or Reply(), kind=self.kind)
        elif self.render:
            result = Result(self.lease, Outcome.NOT_RENDERED, cause_of(error))
        elif isinstance(error, IgnoreRequest):  # Scrapy's guard against compression bombs, or a user's middleware.
            bomb = "DOWNLOAD_MAXSIZE" in str(error)
            result = Result(self.lease, Outcome.TOO_LARGE if bomb else Outcome.REFUSED, "" if bomb else "a middleware")
        else:
            # A body that breaks off or drips is this URL's fault. A large file may just need more time.
            slow_file = self.kind not in ("", "html") and cause_of(error) == "timed out" and not self.lease.attempts
            silent = self.headers is None and "ParseError" not in repr(error)
            result = Result(self.lease, Outcome.NETWORK_ERROR, cause_of(error), transient=silent or slow_file)
        return self.completed(result)


def rendered(request: Request, final_url: str, status: int, html: str | None) -> Response:
    """A renderer follows redirects unchecked, so a page that ends up on another site is thrown away."""
    landed = normalise(final_url)
    if html is None or status != 200 or not landed or origin_of(landed) != origin_of(request.url):
        raise Stopped(Outcome.NOT_RENDERED, "it left the page" if status == 200 else f"HTTP {status}")
    headers = {"Content-Type": "text/html; charset=utf-8"}
    return Response(request.url, headers=headers, body=html.encode("utf-8", "replace"))


def reply_of(response: Response) -> Reply:
    headers = (
        (name.decode("latin-1"), value.decode("latin-1").replace("\0", " ")[:4096])
        for name, values in response.headers.items()
        for value in values
        if name != b"Set-Cookie"
    )
    return Reply(response.status, tuple(headers)[:100], response.body)


def cause_of(error: BaseException | None) -> str:
    text = f"{type(error).__name__} {error!r} {getattr(error, '__cause__', '')!r}"
    known = next((cause for sign, cause in _CAUSES.items() if sign in text), None)
    return known or hide_passwords(f"no valid reply ({type(error).__name__})")


def retry_after(reply: Reply) -> float:
    value = reply.header("retry-after").strip()
    try:
        if value[:1].isdigit():
            return float(value.partition(",")[0])
        # The server's own clock is the one that its date refers to.
        now = parsedate_to_datetime(reply.header("date")).timestamp() if reply.header("date") else time.time()
        return max(0.0, parsedate_to_datetime(value).timestamp() - now) if value else 0.0
    except (ValueError, OverflowError):
        return 0.0
