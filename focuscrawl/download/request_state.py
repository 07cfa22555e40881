"""All that the middlewares learn about one request, in one typed value under one meta key."""

import asyncio
import logging
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime

import brotli
from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Headers, Response
from scrapy.utils._compression import _DecompressionMaxSizeExceeded

from focuscrawl.core.packing import zstd
from focuscrawl.core.records import Cause, FetchResult, Lease, Outcome, PageScores, Reply
from focuscrawl.download.failures import cause_of
from focuscrawl.web.urls import normalise, origin_of

logger = logging.getLogger("focuscrawl")
REQUEST_STATE = "focus_request_state"
_DECODING_ERRORS = (OSError, EOFError, zlib.error, brotli.error, zstd.ZstdError)


class RequestStopped(IgnoreRequest):
    """A middleware's own verdict on a request."""

    def __init__(
        self, outcome: Outcome, detail: str = "", reply: Reply | None = None, cause: Cause | None = None
    ) -> None:
        super().__init__(detail or outcome.value)
        self.outcome, self.detail, self.reply, self.cause = outcome, detail, reply, cause


class RendererDown(RequestStopped):
    """Nothing was sent to the site, so this costs no budget."""

    def __init__(self, detail: str) -> None:
        super().__init__(Outcome.REFUSED, detail, cause=Cause.RENDERER_DOWN)


@dataclass
class RequestState:
    lease: Lease
    kinds: frozenset[str] | None = None  # What is worth downloading whole; None means anything.
    robots: bool = False  # This request fetches robots.txt for the lease.
    render: str = ""
    zone: int = 0
    crawl_delay: float | None = None
    sitemaps: tuple[str, ...] = ()
    known_to_forbid: Callable[[str], bool] = lambda url: False  # By the robots.txt files that have been read.
    sent_at: float = field(default_factory=time.monotonic)
    seconds: float | None = None  # Until the headers came.
    headers: Headers | None = None
    expected: int = 0
    received: int = 0
    head: bytes = b""
    kind: str = ""
    cut: RequestStopped | None = None
    download_error: BaseException | None = None  # What the download handler raised.
    scores: asyncio.Future[PageScores] | None = None  # Set once the lease has ended.

    def completed(self, result: FetchResult) -> FetchResult:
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

    def failed(self, error: BaseException | None) -> FetchResult:
        lease = self.lease
        if isinstance(error, RequestStopped):
            reply = error.reply or Reply()
            result = FetchResult(lease, error.outcome, error.detail, reply, kind=self.kind, cause=error.cause)
        elif self.render:
            result = FetchResult(lease, Outcome.NOT_RENDERED, cause_of(error).value)
        elif isinstance(error, IgnoreRequest) and isinstance(error.__cause__, _DecompressionMaxSizeExceeded):
            result = FetchResult(lease, Outcome.TOO_LARGE)
        elif isinstance(error, IgnoreRequest):
            result = FetchResult(lease, Outcome.REFUSED, "a middleware")
        elif error is self.download_error:
            cause = cause_of(error)
            # A body that breaks off or drips is this URL's fault. A large file may just need more time.
            slow_file = self.kind not in ("", "html") and cause == Cause.TIMED_OUT and not lease.attempts
            silent = self.headers is None and cause != Cause.INVALID_REPLY
            result = FetchResult(lease, Outcome.NETWORK_ERROR, cause.value, cause=cause, transient=silent or slow_file)
        elif self.headers and "Content-Encoding" in self.headers and isinstance(error, _DECODING_ERRORS):
            result = FetchResult(lease, Outcome.UNREADABLE, "damaged compression")
        else:
            logger.error("A middleware failed on %s", lease.record.url, exc_info=error)
            result = FetchResult(lease, Outcome.EXCEPTION, type(error).__name__)
        return self.completed(result)


def rendered(request: Request, final_url: str, status: int, html: str | None) -> Response:
    """A renderer follows redirects unchecked, so a page that ends up on another site is thrown away."""
    landed = normalise(final_url)
    if html is None or status != 200 or not landed or origin_of(landed) != origin_of(request.url):
        raise RequestStopped(Outcome.NOT_RENDERED, "it left the page" if status == 200 else f"HTTP {status}")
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
