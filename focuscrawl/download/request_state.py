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

from focuscrawl.core.packing import zstd
from focuscrawl.core.records import Cause, FetchPurpose, FetchResult, Lease, Outcome, PageScores, Reply, RobotsFile
from focuscrawl.download.failures import cause_of
from focuscrawl.download.internals.names import DecompressionMaxSizeExceeded
from focuscrawl.web.answers import file_answer
from focuscrawl.web.locating.urls import normalise, origin_of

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
    headers_at: float | None = None
    ended_at: float | None = None
    addresses: list[str] = field(default_factory=list)  # Those that passed the check; none behind a proxy.
    proxied: bool = False
    complaint: str = ""  # About the server's certificate.
    sets_cookie: bool = False
    robots_file: RobotsFile | None = None
    pause: Callable[[], Callable[[], None]] | None = None  # Of the open download; it returns what resumes that.
    waited: bool = False  # It was paused, so its duration says nothing about the server.
    on_end: Callable[[], None] | None = None
    headers: Headers | None = None
    expected: int = 0
    received: int = 0
    head: bytes = b""
    kind: str = ""
    cut: RequestStopped | None = None
    download_error: BaseException | None = None  # What the download handler raised.
    scores: asyncio.Future[PageScores] | None = None  # Set once the lease has ended.

    def completed(self, result: FetchResult) -> FetchResult:
        status = result.reply.status
        if self.on_end:
            self.on_end()
        purpose = self.lease.record.purpose
        if purpose == FetchPurpose.PROBE or (purpose == FetchPurpose.TERMS and result.outcome.sent):
            result = result._replace(outcome=Outcome.PROBED, transient=False)
        return result._replace(
            lease=result.lease._replace(robots=None),
            zone=self.zone,
            seconds=self._seconds(result),
            ended_at=self.ended_at,
            crawl_delay=self.crawl_delay,
            retry_after=retry_after(result.reply) if status in (403, 429) or status >= 500 else 0,
            sitemaps=self.sitemaps,
            transient=result.transient and not self.render,
            address=next(iter(self.addresses), ""),
            sets_cookie=self.sets_cookie,
            robots=self.robots_file,
        )

    def explain(self, error: BaseException | None) -> tuple[Cause, str]:
        cause = cause_of(error)
        if self.proxied and cause in (Cause.CONNECTION_REFUSED, Cause.NAME_NOT_FOUND):
            cause = Cause.PROXY_DOWN
        return cause, f"{cause}: {self.complaint}" if cause == Cause.BAD_CERTIFICATE and self.complaint else cause.value

    def _seconds(self, result: FetchResult) -> float:
        """How slow the server is. A large file takes its time on any server."""
        large = self.waited or (self.kind not in ("", "html") and result.cause != Cause.TIMED_OUT)
        end = (self.headers_at if large else self.ended_at) or self.sent_at
        return 0.0 if self.render else max(0.0, end - self.sent_at)

    def failed(self, error: BaseException | None) -> FetchResult:
        lease = self.lease
        if isinstance(error, RequestStopped):
            reply = error.reply or Reply()
            result = FetchResult(lease, error.outcome, error.detail, reply, kind=self.kind, cause=error.cause)
            if error.outcome == Outcome.UNWANTED:
                result = result._replace(answer=file_answer(lease.record.url, self.head))
        elif self.render:
            result = FetchResult(lease, Outcome.NOT_RENDERED, cause_of(error).value)
        elif isinstance(error, IgnoreRequest) and isinstance(error.__cause__, DecompressionMaxSizeExceeded):
            result = FetchResult(lease, Outcome.TOO_LARGE)
        elif isinstance(error, IgnoreRequest):
            result = FetchResult(lease, Outcome.REFUSED, "a middleware")
        elif error is self.download_error:
            cause, detail = self.explain(error)
            # A body that breaks off or drips is this URL's fault. A large file may just need more time.
            slow_file = self.kind not in ("", "html") and cause == Cause.TIMED_OUT and not lease.attempts
            silent = self.headers is None and cause != Cause.INVALID_REPLY
            result = FetchResult(lease, Outcome.NETWORK_ERROR, detail, cause=cause, transient=silent or slow_file)
        elif self.headers and "Content-Encoding" in self.headers and isinstance(error, _DECODING_ERRORS):
            result = FetchResult(lease, Outcome.UNREADABLE, "damaged compression")
        else:
            logger.error("A middleware failed on %s", lease.record.url, exc_info=error)
            result = FetchResult(lease, Outcome.EXCEPTION, type(error).__name__)
        return self.completed(result)


def rendered(request: Request, final_url: str, status: int, html: str | None) -> Response:
    """A renderer follows redirects unchecked, so a page that ends up on another site is thrown away."""
    landed = normalise(final_url)
    served = 200 <= status < 300
    if html is None or not served or not landed or origin_of(landed) != origin_of(request.url):
        raise RequestStopped(Outcome.NOT_RENDERED, "it left the page" if served else f"HTTP {status}")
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
