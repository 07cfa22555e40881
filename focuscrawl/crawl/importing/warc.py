"""Read the pages in a WARC or WET file."""

import io
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

import brotli
from warcio.bufferedreaders import ChunkedDataReader
from warcio.limitreader import LimitReader
from warcio.statusandheaders import StatusAndHeadersParser

from focuscrawl.core.errors import Warn
from focuscrawl.core.packing import zstd
from focuscrawl.core.records import Reply
from focuscrawl.crawl.importing.messages import Capture
from focuscrawl.crawl.importing.rows import extracted, seconds_of
from focuscrawl.crawl.importing.unzipping import CUT, DAMAGED

RECORD_START = re.compile(rb"WARC/[01]\.\d+\r?\n")

_HEADERS = StatusAndHeadersParser([], verify=False)
_BLOCK = 2**20
_LEFT_OUT = ("set-cookie", "content-encoding", "transfer-encoding")  # As in a crawl.


def read_warc(stream: IO[bytes], limit: int, complain: Warn) -> Iterator[Capture | str]:
    """Each page, or why it is left out. warcio's own iterator would stop at damage, and take a cut record as whole."""
    while line := stream.readline(_BLOCK):
        start = RECORD_START.search(line)
        if line[: start.start() if start else None].strip():
            complain(DAMAGED if line.endswith(b"\n") else CUT)
        if not start:
            continue
        headers = _HEADERS.parse(LimitReader(stream, _BLOCK), start[0])
        if not re.fullmatch("[0-9]{1,15}", length := headers.get_header("Content-Length", "")):
            complain(DAMAGED)
            continue
        content = LimitReader(stream, int(length))
        block = content.read(limit + 1)
        while content.read(_BLOCK):
            pass
        url, kind = headers.get_header("WARC-Target-URI", "").strip("<>"), headers.get_header("WARC-Type", "").lower()
        if content.limit:
            complain(CUT)
        elif stream.readline(2).strip():  # The length was wrong.
            complain(DAMAGED)
        elif kind in ("response", "resource", "conversion") and block and url.lower().startswith(("http:", "https:")):
            reply = _reply(kind, headers.get_header("Content-Type", ""), block, limit)
            fetched_at = seconds_of(headers.get_header("WARC-Date"))
            yield Capture(url, reply, fetched_at) if len(block) <= limit else "too large"


def _reply(kind: str, content_type: str, block: bytes, limit: int) -> Reply:
    if kind == "conversion" and content_type.startswith("text/plain"):
        return extracted("", block.decode("utf-8", "replace"))
    if kind != "response" or not block.startswith(b"HTTP/"):
        return Reply(200, (("Content-Type", _as_received(content_type)),), block)
    stream: Any = io.BytesIO(block)
    http = _HEADERS.parse(stream)
    if "chunked" in http.get_header("Transfer-Encoding", "").lower():
        stream = ChunkedDataReader(stream)
    body = stream.read()
    for coding in reversed(http.get_header("Content-Encoding", "").lower().split(",")):
        body = _decoded(body, coding.strip(), limit + 1)
    kept = [(_as_received(name), _as_received(value)) for name, value in http.headers if name.lower() not in _LEFT_OUT]
    status = re.match("[0-9]{3}", http.statusline)
    return Reply(int(status[0]) if status else 0, tuple(kept[:100]), body)


def _as_received(text: str) -> str:
    """The parser expects a header's bytes as Latin-1."""
    return text.encode().decode("latin-1").replace("\0", " ")[:4096]


def _decoded(body: bytes, coding: str, limit: int) -> bytes:
    """Some archives keep the header of a body that they have decoded, so a body that fails stays as it is."""
    with suppress(zlib.error, brotli.error, zstd.ZstdError):
        if coding in ("gzip", "x-gzip", "deflate"):
            is_bare = coding == "deflate" and int.from_bytes(body[:2]) % 31 and not body.startswith(b"\x1f\x8b")
            return zlib.decompressobj(wbits=-15 if is_bare else 47).decompress(body, limit)
        if coding == "br":
            return bytes(brotli.Decompressor().process(body, output_buffer_limit=limit)) or body
        if coding == "zstd":
            return zstd.ZstdDecompressor().decompress(body, limit)
    return body
