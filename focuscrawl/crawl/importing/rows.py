"""Read the pages in JSON lines or Parquet: rows with a URL, and a text or HTML."""

import codecs
import io
import json
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import IO, Any

from focuscrawl.core.errors import Warn
from focuscrawl.core.records import Reply
from focuscrawl.crawl.importing.messages import EXTRACTED_TEXT, Capture
from focuscrawl.crawl.importing.unzipping import CUT, DAMAGED

_URL = ("url", "uri", "link", "warc-target-uri")
_HTML = ("html", "raw_html")
_TEXT = ("text", "content", "raw_content", "body", "markdown")
_TIME = ("fetched_at", "warc_date", "date_download", "date", "timestamp")
_COLUMNS = (*_URL, *_HTML, *_TEXT, *_TIME, "title", "metadata", "meta")
_PARQUET_ROWS = 64
NO_COLUMNS = "no `url` with a `text` or `html`"


def encoding_of(head: bytes) -> str:
    return "utf-16" if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def read_json_lines(stream: io.BufferedReader, limit: int, complain: Warn) -> Iterator[Capture | str]:
    """Each page, or why it is left out."""
    encoding = encoding_of(stream.peek(2))
    lines = io.TextIOWrapper(stream, encoding, "replace" if encoding == "utf-16" else "surrogateescape")
    number, named = 0, False
    while line := lines.readline(limit):
        number += 1
        if len(line) == limit:
            while line and not line.endswith("\n"):
                line = lines.readline(limit)
            yield "too large"
        elif line := line.strip(" \t\n\ufeff\x1a\0"):
            try:
                row = json.loads(line.encode())
            except (ValueError, RecursionError) as error:
                if not named:
                    fault = "not UTF-8" if isinstance(error, UnicodeError) else "cut short, or is not JSON"
                    complain(f"line {number:,} is {fault}")
                named = True
                yield "unreadable line"
            else:
                yield _capture(row) if isinstance(row, dict) else NO_COLUMNS


def read_parquet(file: IO[bytes], complain: Warn) -> Iterator[Capture | str]:
    """Each page, or why it is left out. Damage costs only its own row group."""
    import pyarrow.parquet

    errors = (pyarrow.ArrowException, OSError, ValueError, OverflowError)
    try:
        table = pyarrow.parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
    except errors:
        return complain(f"{CUT} or damaged, and Parquet cannot be read without its end")
    columns = [name for name in table.schema_arrow.names if name.lower() in _COLUMNS]
    moment = pyarrow.timestamp("s")  # Python's times have no nanoseconds.
    for group in range(table.num_row_groups):
        try:
            for batch in table.iter_batches(_PARQUET_ROWS, [group], columns, use_threads=False):
                fields = [field.with_type(moment) if field.type.id == moment.id else field for field in batch.schema]
                yield from map(_capture, batch.cast(pyarrow.schema(fields), safe=False).to_pylist())
        except errors:
            complain(DAMAGED)


def _capture(row: dict[str, Any]) -> Capture | str:
    cells: dict[str, Any] = {}
    for part in (row.get("meta"), row.get("metadata"), row):  # Dolma and datatrove nest all but the text.
        if isinstance(part, dict):
            cells |= {name.strip().lower(): value for name, value in part.items() if value}

    def first(names: tuple[str, ...], kinds: Any = str) -> Any:
        return next((cells[name] for name in names if name in cells and isinstance(cells[name], kinds)), "")

    url, html, text = first(_URL), first(_HTML, str | bytes), first(_TEXT, str | bytes)
    if not url or not (html or text):
        return NO_COLUMNS
    if not html and _encoded(text[:200]).lstrip().lower().startswith((b"<!doctype html", b"<html")):
        html = text
    if html:
        content_type = "text/html; charset=utf-8" if isinstance(html, str) else "text/html"
        reply = Reply(200, (("Content-Type", content_type),), _encoded(html))
    else:
        reply = extracted(first(("title",)), text)
    return Capture(url, reply, seconds_of(first(_TIME, object)))


def extracted(title: str, text: str | bytes) -> Reply:
    return Reply(200, (("Content-Type", EXTRACTED_TEXT),), _encoded(" ".join(title.split())) + b"\n" + _encoded(text))


def _encoded(text: str | bytes) -> bytes:
    return text if isinstance(text, bytes) else text.encode("utf-8", "replace")


def seconds_of(value: object) -> float:
    """Takes ISO 8601, an archive's 14 digits, and Unix seconds or milliseconds. 0 unless it is a time in the past."""
    text, seconds = str(value).strip(), 0.0
    with suppress(ValueError, OverflowError):
        if text.replace(".", "", 1).isdecimal() and len(text.partition(".")[0]) in (9, 10, 12, 13):
            seconds = float(text) / (1000 if float(text) >= 1e11 else 1)
        else:
            moment = datetime.fromisoformat(f"{text[:8]}T{text[8:]}" if text.isdecimal() and text[8:] else text)
            seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return seconds if 0 < seconds < time.time() else 0.0
