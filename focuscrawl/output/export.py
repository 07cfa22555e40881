"""Write a stored crawl out, a batch at a time."""

import gzip
import io
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import fields
from functools import partial
from http import HTTPStatus
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from scrapy.exporters import BaseItemExporter, JsonItemExporter, JsonLinesItemExporter

from focuscrawl import __version__
from focuscrawl.collection.items import items_of, timestamp
from focuscrawl.collection.selection import Selection
from focuscrawl.core.atomic import replacing
from focuscrawl.core.errors import FocusError, missing_extra
from focuscrawl.core.items import PageItem
from focuscrawl.output.chunks import CHUNK_COLUMNS, chunks_of
from focuscrawl.output.exporters import SafeCsvExporter
from focuscrawl.output.markdown_folder import write_folder
from focuscrawl.store import Store
from focuscrawl.store.pages import StoredPage
from focuscrawl.web.conversion import as_markdown

FORMATS = ("jsonl", "json", "csv", "parquet", "markdown", "warc")
ITEM_COLUMNS = {field.name: field.type for field in fields(PageItem)}

_SYNONYMS = {"jl": "jsonl", "jsonlines": "jsonl", "ndjson": "jsonl", "md": "markdown"}
# The stored body is decoded, so these would misdescribe it.
_TRANSPORT_HEADERS = ("content-encoding", "transfer-encoding", "content-length")

Batches = Iterable[list[StoredPage]]
Columns = Mapping[str, Any]  # Their types, by name.


def format_of(target: str) -> str:
    if target == "-":
        return "jsonl"
    suffix = Path(target.lower().removesuffix(".gz")).suffix[1:]
    if target.endswith("/") or not suffix or Path(target).is_dir():
        return "markdown"
    if _SYNONYMS.get(suffix, suffix) not in FORMATS:
        raise FocusError(f"cannot tell a format from {target!r}; use .jsonl, .json, .csv, .parquet, .warc or a folder")
    return _SYNONYMS.get(suffix, suffix)


def export(store: Store, selection: Selection, target: str, format_name: str, text: str = "") -> int:
    """Returns the number of pages written."""
    batches = _Counted(selection.batches(store))
    if format_name == "markdown":
        write_folder(store, selection, batches, Path(target))
    elif format_name == "warc":  # Its readers expect each record to be compressed on its own.
        with _opened(target, compress=False) as file:
            _write_warc(store, batches, file, target.lower().endswith(".gz"))
    else:
        write_rows((items_of(store, pages, text) for pages in batches), ITEM_COLUMNS, target, format_name)
    return batches.count


def export_chunks(store: Store, selection: Selection, target: str, format_name: str, text: str, most_words: int) -> int:
    """Returns the number of chunks written."""
    batches = (
        list(chunks_of(item, markdown, most_words))
        for pages in selection.batches(store)
        for item, markdown in items_with_markdown(store, pages, text)
    )
    return write_rows(batches, CHUNK_COLUMNS, target, format_name)


def items_with_markdown(
    store: Store, pages: list[StoredPage], text: str, wanted: bool = True
) -> Iterator[tuple[dict[str, Any], str]]:
    """Each item, and its text as Markdown if that is wanted."""
    is_markdown = (text or store.get("choices", {}).get("text")) == "markdown"
    for page, item in zip(pages, items_of(store, pages, text), strict=True):
        if not wanted or is_markdown:
            yield item, item["text"] if wanted else ""
        else:
            yield item, as_markdown(page.document, store.pages.response(page.record.id), page.template)


def write_rows(batches: Iterable[list[dict[str, Any]]], columns: Columns, target: str, format_name: str) -> int:
    """Returns the number of rows written."""
    if format_name not in _WRITERS:
        raise FocusError(f"these rows cannot be written as {format_name}; use .jsonl, .json, .csv or .parquet")
    if format_name == "parquet" and not find_spec("pyarrow"):
        raise missing_extra("Parquet", "parquet")
    with _opened(target, target.lower().endswith(".gz")) as file:
        _WRITERS[format_name](counted := _Counted(batches), columns, file)
    return counted.count


class _Counted:
    def __init__(self, batches: Iterable[list[Any]]) -> None:
        self._batches, self.count = batches, 0

    def __iter__(self) -> Iterator[list[Any]]:
        for batch in self._batches:
            self.count += len(batch)
            yield batch


@contextmanager
def _opened(target: str, compress: bool) -> Iterator[Any]:
    with ExitStack() as stack:
        file: Any = sys.stdout.buffer if target == "-" else stack.enter_context(replacing(Path(target)))
        yield stack.enter_context(gzip.GzipFile("", "wb", 6, file)) if compress else file


def _write_with(
    exporter_class: type[BaseItemExporter], batches: Iterable[list[dict[str, Any]]], columns: Columns, file: Any
) -> None:
    exporter = exporter_class(file, encoding="utf-8", fields_to_export=list(columns), indent=0)  # type: ignore[call-arg]
    exporter.start_exporting()
    for items in batches:
        for item in items:
            exporter.export_item(item)
    exporter.finish_exporting()


def _write_parquet(batches: Iterable[list[dict[str, Any]]], columns: Columns, file: Any) -> None:
    import pyarrow
    import pyarrow.parquet

    types = {
        list[str]: pyarrow.list_(pyarrow.string()),
        float: pyarrow.float64(),
        bool: pyarrow.bool_(),
        int: pyarrow.int64(),
    }
    schema = pyarrow.schema([(name, types.get(kind, pyarrow.string())) for name, kind in columns.items()])
    with pyarrow.parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        group: list[dict[str, Any]] = []
        for items in batches:
            group += items
            if len(group) >= 2000:
                writer.write_table(pyarrow.Table.from_pylist(group, schema))
                group = []
        writer.write_table(pyarrow.Table.from_pylist(group, schema))


def _write_warc(store: Store, batches: Batches, file: Any, compressed: bool) -> None:
    from warcio.statusandheaders import StatusAndHeaders
    from warcio.warcwriter import WARCWriter

    writer = WARCWriter(file, gzip=compressed)
    writer.write_record(writer.create_warcinfo_record("", {"software": f"focuscrawl/{__version__}"}))
    for page in (page for pages in batches for page in pages):
        for fetched_at, reply in reversed(store.pages.responses(page.record.id)):
            headers = [(name, value) for name, value in reply.headers if name.lower() not in _TRANSPORT_HEADERS]
            headers = [(name, " ".join(value.split())) for name, value in headers if name.isascii()]
            status = f"{reply.status} {HTTPStatus(reply.status).phrase}"
            record = writer.create_warc_record(
                page.record.url,
                "response",
                payload=io.BytesIO(reply.body),
                length=len(reply.body),
                http_headers=StatusAndHeaders(status, [*headers, ("Content-Length", str(len(reply.body)))], "HTTP/1.1"),
                warc_headers_dict={"WARC-Date": timestamp(fetched_at)},
            )
            writer.write_record(record)


_WRITERS: dict[str, Callable[[Iterable[list[dict[str, Any]]], Columns, Any], None]] = {
    "jsonl": partial(_write_with, JsonLinesItemExporter),
    "json": partial(_write_with, JsonItemExporter),
    "csv": partial(_write_with, SafeCsvExporter),
    "parquet": _write_parquet,
}
