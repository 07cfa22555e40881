"""Look at a download's first bytes, and cut it short if the file is unwanted or too large."""

import time
import zlib
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, Response

from focuscrawl.middlewares.trip import TRIP, Stopped, Trip, reply_of
from focuscrawl.records import Outcome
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
        if (trip := request.meta.get(TRIP)) and not trip.render:
            request.meta["download_maxsize"] = 0  # The limit depends on what the file turns out to be.

    def process_response(self, request: Request, response: Response) -> Response:
        trip: Trip | None = request.meta.get(TRIP)
        if trip is None or trip.render:
            return response
        request.meta["download_maxsize"] = self._limit(trip)  # For decompression, which comes next.
        if trip.robots:
            return response
        if response.status not in (200, 203):
            headers = response.headers.copy()
            headers.pop("Content-Encoding", None)
            return response.replace(body=b"", headers=headers)
        if not trip.kind and response.body:
            trip.headers, trip.head = response.headers, response.body[:SNIFF_BYTES]
            self._identify(trip)
        if trip.cut:
            trip.cut.reply = reply_of(response)._replace(body=b"")
            raise trip.cut
        return response

    def _on_headers(self, headers: Headers, body_length: object, request: Request) -> None:
        if trip := request.meta.get(TRIP):
            trip.headers, trip.seconds = headers, time.monotonic() - trip.sent_at
            trip.expected = body_length if isinstance(body_length, int) else 0

    def _on_bytes(self, data: bytes, request: Request) -> None:
        trip: Trip | None = request.meta.get(TRIP)
        if trip is None or trip.render:
            return
        trip.received += len(data)
        if trip.robots:
            if trip.received > MAX_ROBOTS_BYTES:
                raise StopDownload(fail=False)
            return
        if not trip.kind:
            trip.head += data[:SNIFF_BYTES]
            if len(trip.head) < SNIFF_BYTES:
                return
            self._identify(trip)
        if not trip.cut and max(trip.received, trip.expected) > self._limit(trip):
            trip.cut = Stopped(Outcome.TOO_LARGE, f"over {self._limit(trip):,} bytes")
        if trip.cut and trip.received != trip.expected:  # A download that is complete keeps its connection.
            raise StopDownload(fail=False)

    def _identify(self, trip: Trip) -> None:
        assert trip.headers is not None
        content_type = (trip.headers.get("Content-Type") or b"").decode("latin-1")
        head = _decompressed(trip.head, (trip.headers.get("Content-Encoding") or b"").lower())
        trip.kind = sniff(head, content_type)[0] if head else kind_of_type(content_type) or "html"
        if trip.kinds is not None and trip.kind not in trip.kinds:
            trip.cut = Stopped(Outcome.UNWANTED, trip.kind)

    def _limit(self, trip: Trip) -> int:
        return self._page_limit if trip.kind in ("", "html") else self._file_limit


def _decompressed(head: bytes, encoding: bytes) -> bytes:
    """The start of the real body, or b'' if it cannot be had from so little."""
    if encoding not in (b"gzip", b"x-gzip", b"deflate", b"br", b"zstd"):
        return head
    try:
        return zlib.decompressobj(wbits=47).decompress(head, SNIFF_BYTES)
    except zlib.error:
        return b""
