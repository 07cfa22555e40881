"""Look at a download's first bytes, and cut it short if the file is unwanted or too large."""

import asyncio
import time
import zlib
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, Response

from focuscrawl.core.records import Cause, Outcome
from focuscrawl.download.large_replies import LARGE_BYTES, LargeReplies
from focuscrawl.download.request_state import REQUEST_STATE, RequestState, RequestStopped, reply_of
from focuscrawl.web.locating.robots import MAX_ROBOTS_BYTES
from focuscrawl.web.media import SNIFF_BYTES, kind_of_type, sniff

_CODINGS = (b"gzip", b"x-gzip", b"deflate", b"br", b"zstd")
_MAX_UNPARSED_BYTES = 48 * 2**20


class SniffingMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._page_limit = crawler.settings.getint("DOWNLOAD_MAXSIZE") or 2**40
        self._file_limit = crawler.settings.getint("FOCUS_MAX_FILE_SIZE") or 2**40
        self._crawler, self._large, self._unpacking = crawler, LargeReplies(), asyncio.Lock()
        self._accepts_loss = not crawler.settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS")
        crawler.signals.connect(self._on_headers, signals.headers_received)
        crawler.signals.connect(self._on_bytes, signals.bytes_received)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        if (state := request.meta.get(REQUEST_STATE)) and not state.render:
            request.meta["download_maxsize"] = 0  # The limit depends on what the file turns out to be.
            request.meta["download_fail_on_dataloss"] = state.robots  # A wrong length is judged below.

    async def process_response(self, request: Request, response: Response) -> Response:
        state: RequestState | None = request.meta.get(REQUEST_STATE)
        if state is None or state.render:
            return response
        request.meta["download_maxsize"] = self._limit(state)  # For decompression, which comes next.
        if codings := _codings(response.headers):
            response.headers["Content-Encoding"] = b", ".join(codings)
        else:  # Browsers ignore a name that they do not know.
            response.headers.pop("Content-Encoding", None)
        if state.robots:
            return response
        if not 200 <= response.status < 300:
            headers = response.headers.copy()
            headers.pop("Content-Encoding", None)
            return response.replace(body=b"", headers=headers)
        if not state.kind and response.body:
            state.headers, state.head = response.headers, response.body[:SNIFF_BYTES]
            self._identify(state)
        if state.cut:
            state.cut.reply = reply_of(response)._replace(body=b"")
            raise state.cut
        if "dataloss" in response.flags and not self._accepts_loss and not self._is_whole(response.body, codings):
            raise RequestStopped(Outcome.NETWORK_ERROR, Cause.CUT_SHORT.value, cause=Cause.CUT_SHORT)
        if codings:
            await self._wait_for_memory()
        return response

    async def _wait_for_memory(self) -> None:
        """A small body may unpack to a large one."""
        slot = self._crawler.engine.scraper.slot
        async with self._unpacking:
            await asyncio.sleep(0)
            while slot and slot.active_size > _MAX_UNPARSED_BYTES:
                await asyncio.sleep(0.02)

    def _is_whole(self, body: bytes, codings: list[bytes]) -> bool:
        """Whether a body that is shorter than its Content-Length shows its own end."""
        if not codings:
            return body[-100:].rstrip().lower().endswith((b"</html>", b"%%eof"))
        stream = zlib.decompressobj(wbits=47)
        try:
            stream.decompress(body, max(self._page_limit, self._file_limit))
        except zlib.error:
            return False
        return stream.eof

    def _on_headers(self, headers: Headers, body_length: object, request: Request) -> None:
        if state := request.meta.get(REQUEST_STATE):
            state.headers, state.headers_at = headers, time.monotonic()
            state.expected = body_length if isinstance(body_length, int) else 0

    def _on_bytes(self, data: bytes, request: Request) -> None:
        state: RequestState | None = request.meta.get(REQUEST_STATE)
        if state is None or state.render:
            return
        state.received += len(data)
        if state.robots:
            if state.received > MAX_ROBOTS_BYTES:
                raise _stop(request)
            return
        if not state.kind:
            state.head += data[:SNIFF_BYTES]
            if len(state.head) < SNIFF_BYTES:
                return
            self._identify(state)
        if not state.cut and max(state.received, state.expected) > self._limit(state):
            state.cut = RequestStopped(Outcome.TOO_LARGE, f"over {self._limit(state):,} bytes")
        if state.cut and state.received != state.expected:  # A download that is complete keeps its connection.
            raise _stop(request)
        if state.received - len(data) <= LARGE_BYTES < state.received != state.expected:
            self._large.admit(state)

    def _identify(self, state: RequestState) -> None:
        assert state.headers is not None
        content_type = (state.headers.get("Content-Type") or b"").decode("latin-1")
        head = _decompressed(state.head, _codings(state.headers))
        state.kind = sniff(head, content_type)[0] if head else kind_of_type(content_type) or "html"
        if state.kinds is not None and state.kind not in state.kinds:
            state.cut = RequestStopped(Outcome.UNWANTED, state.kind)

    def _limit(self, state: RequestState) -> int:
        return self._page_limit if state.kind in ("", "html") else self._file_limit


def _stop(request: Request) -> StopDownload:
    request.meta["dont_cache"] = True  # A later run may want the whole body.
    return StopDownload(fail=False)


def _codings(headers: Headers) -> list[bytes]:
    names = b",".join(headers.getlist("Content-Encoding")).lower().replace(b",", b" ").split()
    return [name for name in names if name in _CODINGS]


def _decompressed(head: bytes, codings: list[bytes]) -> bytes:
    """The start of the real body, or b'' if it cannot be had from so little."""
    if len(codings) != 1:
        return b"" if codings else head
    try:
        return zlib.decompressobj(wbits=47).decompress(head, SNIFF_BYTES)
    except zlib.error:
        return b""
