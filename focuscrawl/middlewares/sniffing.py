"""Look at a download's first bytes, and cut it short if the file is unwanted or too large."""

import time
import zlib
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, Response

from focuscrawl.core.records import Outcome
from focuscrawl.download.request_state import REQUEST_STATE, RequestState, RequestStopped, reply_of
from focuscrawl.web.media import SNIFF_BYTES, kind_of_type, sniff
from focuscrawl.web.robots import MAX_ROBOTS_BYTES


class SniffingMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._page_limit = crawler.settings.getint("DOWNLOAD_MAXSIZE") or 2**40
        self._file_limit = crawler.settings.getint("FOCUS_MAX_FILE_SIZE") or 2**40
        crawler.signals.connect(self._on_headers, signals.headers_received)
        crawler.signals.connect(self._on_bytes, signals.bytes_received)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        if (state := request.meta.get(REQUEST_STATE)) and not state.render:
            request.meta["download_maxsize"] = 0  # The limit depends on what the file turns out to be.

    def process_response(self, request: Request, response: Response) -> Response:
        state: RequestState | None = request.meta.get(REQUEST_STATE)
        if state is None or state.render:
            return response
        request.meta["download_maxsize"] = self._limit(state)  # For decompression, which comes next.
        if state.robots:
            return response
        if response.status not in (200, 203):
            headers = response.headers.copy()
            headers.pop("Content-Encoding", None)
            return response.replace(body=b"", headers=headers)
        if not state.kind and response.body:
            state.headers, state.head = response.headers, response.body[:SNIFF_BYTES]
            self._identify(state)
        if state.cut:
            state.cut.reply = reply_of(response)._replace(body=b"")
            raise state.cut
        return response

    def _on_headers(self, headers: Headers, body_length: object, request: Request) -> None:
        if state := request.meta.get(REQUEST_STATE):
            state.headers, state.seconds = headers, time.monotonic() - state.sent_at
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

    def _identify(self, state: RequestState) -> None:
        assert state.headers is not None
        content_type = (state.headers.get("Content-Type") or b"").decode("latin-1")
        head = _decompressed(state.head, (state.headers.get("Content-Encoding") or b"").lower())
        state.kind = sniff(head, content_type)[0] if head else kind_of_type(content_type) or "html"
        if state.kinds is not None and state.kind not in state.kinds:
            state.cut = RequestStopped(Outcome.UNWANTED, state.kind)

    def _limit(self, state: RequestState) -> int:
        return self._page_limit if state.kind in ("", "html") else self._file_limit


def _stop(request: Request) -> StopDownload:
    request.meta["dont_cache"] = True  # A later run may want the whole body.
    return StopDownload(fail=False)


def _decompressed(head: bytes, encoding: bytes) -> bytes:
    """The start of the real body, or b'' if it cannot be had from so little."""
    if encoding not in (b"gzip", b"x-gzip", b"deflate", b"br", b"zstd"):
        return head
    try:
        return zlib.decompressobj(wbits=47).decompress(head, SNIFF_BYTES)
    except zlib.error:
        return b""
