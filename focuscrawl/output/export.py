"""Write a stored crawl out, a batch at a time."""

import gzip
import io
import json
import re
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
from focuscrawl.output.exporters import SafeCsvExporter
from focuscrawl.store import Store
from focuscrawl.store.pages import StoredPage
from focuscrawl.topics.topic import slug_of
from focuscrawl.web.conversion import escaped
from focuscrawl.web.template import title_parts

FORMATS = ("jsonl", "json", "csv", "parquet", "markdown", "warc")

_SYNONYMS = {"jl": "jsonl", "jsonlines": "jsonl", "ndjson": "jsonl", "md": "markdown"}
_HEADING = re.compile(r"#{1,4} (.*)")
_BLOCKS_ABOVE_A_TITLE = 3
_ITEM_COLUMNS = {field.name: field.type for field in fields(PageItem)}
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
        _write_markdown(store, batches, Path(target))
    elif format_name == "warc":  # Its readers expect each record to be compressed on its own.
        with _opened(target, compress=False) as file:
            _write_warc(store, batches, file, target.lower().endswith(".gz"))
    else:
        write_rows((items_of(store, pages, text) for pages in batches), _ITEM_COLUMNS, target, format_name)
    return batches.count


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


def _write_markdown(store: Store, batches: Batches, folder: Path) -> None:
    """One file a page, with its fields as front matter. JSON values are valid YAML."""
    if str(folder) == "-" or folder.is_file():
        raise FocusError(f"a Markdown export is a folder, and {folder} is not one")
    for pages in batches:
        for page, item in zip(pages, items_of(store, pages, "markdown"), strict=True):
            text = _under_its_title(item["text"], item["title"])
            values = {name: json.dumps(value, ensure_ascii=False) for name, value in item.items() if name != "text"}
            front = "".join(f"{name}: {value}\n" for name, value in values.items())
            front = re.sub("[<\u2028\u2029]", lambda mark: f"\\u{ord(mark[0]):04x}", front)
            with replacing(folder / f"{slug_of(item['title'][:50] or 'page')}-{page.record.id:016x}.md") as file:
                file.write(f"---\n{front}---\n\n{text}\n".encode())


def _under_its_title(text: str, title: str) -> str:
    """The text with its title as the first heading. A heading near the top that gives the title is moved there."""
    blocks = text.split("\n\n", _BLOCKS_ABOVE_A_TITLE)
    for number, block in enumerate(blocks[:_BLOCKS_ABOVE_A_TITLE]):
        if (heading := _HEADING.fullmatch(block)) and (
            text.startswith("# ") or _letters(heading[1]) in map(_letters, (title, *title_parts(title)))
        ):
            return "\n\n".join([f"# {heading[1]}", *blocks[:number], *blocks[number + 1 :]])
    return f"# {escaped(title)}\n\n{text}" if title else text


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()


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
