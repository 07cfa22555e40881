"""Make Scrapy's feeds safe to run twice, and safe to open in a spreadsheet."""

import io
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlparse

from scrapy import Spider
from scrapy.exporters import CsvItemExporter
from scrapy.extensions.feedexport import FileFeedStorage, ItemFilter
from scrapy.settings import BaseSettings

from focuscrawl.errors import FocusError, program
from focuscrawl.output.cells import csv_cell

REPLAYED = "_replayed"


class CarefulFileStorage(FileFeedStorage):
    """Writes each item through at once, and leaves the file alone when a run has nothing to stand on."""

    def open(self, spider: Spider) -> IO[bytes]:
        session = getattr(spider, "session", None)
        if session is None:
            return super().open(spider)
        path = Path(self.path)
        if session.keep_old_feeds and (session.failure or path.exists()):
            return io.BytesIO()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if self.write_mode == "ab" and path.suffix in (".jsonl", ".jl", ".jsonlines"):
                _end_last_line(path)
            return _FeedFile(path, self.write_mode[0], session.fail)
        except OSError as error:
            session.fail(_cannot_write(path, error))
            return io.BytesIO()


class _FeedFile(io.FileIO):
    def __init__(self, path: Path, mode: str, fail: Any) -> None:
        super().__init__(path, mode)
        self._fail = fail

    def write(self, data: Any) -> int:
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self._fail(_cannot_write(Path(str(self.name)), error))
        return len(data)


class OnlyNew(ItemFilter):
    """For a feed that appends, beside one that overwrites."""

    def accepts(self, item: Any) -> bool:
        return not getattr(item, REPLAYED, False) and super().accepts(item)


class SafeCsvExporter(CsvItemExporter):
    def __init__(self, file: io.BytesIO, **options: Any) -> None:
        with suppress(OSError, AttributeError):
            if file.tell():  # Appending, so the header is there already.
                options["include_headers_line"] = False
        super().__init__(file, **options)

    def _build_row(self, values: Iterable[Any]) -> Iterable[Any]:
        return map(csv_cell, super()._build_row(values))


def prepare_feeds(settings: BaseSettings) -> bool:
    """Check that local feeds can be written, and return whether any feed wants the whole collection."""
    feeds = {uri: dict(options) for uri, options in settings.getdict("FEEDS").items()}
    overwrites = False
    for uri, options in feeds.items():
        scheme = urlparse(str(uri)).scheme
        if not scheme and "%(" not in str(uri):
            _check_writable(Path(uri))
        if options.get("overwrite", scheme in ("s3", "gs", "ftp")):
            overwrites = True
        elif options.get("format") in ("json", "xml") and os.path.isfile(uri) and os.path.getsize(uri):
            raise FocusError(f"appending would make {uri} invalid; use -O to rewrite it, or -o with a .jsonl file")
        else:
            options.setdefault("item_filter", OnlyNew)
    settings.set("FEEDS", feeds, "cmdline")
    return overwrites


def _check_writable(path: Path) -> None:
    nearest = next(folder for folder in (path, *path.absolute().parents) if os.path.exists(folder))
    if nearest.is_dir() == (nearest == path):
        raise FocusError(f"cannot write {path}: {nearest} is {'a folder' if nearest.is_dir() else 'not a folder'}")
    if not os.access(nearest, os.W_OK):
        raise FocusError(f"cannot write {path}: permission denied")


def _end_last_line(path: Path) -> None:
    """A crash can leave half a line, which must not swallow the next item."""
    if path.is_file() and path.stat().st_size:
        with path.open("rb+") as file:
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":
                file.write(b"\n")


def _cannot_write(path: Path, error: OSError) -> FocusError:
    return FocusError(f"cannot write {path}: {error.strerror}; `{program()} export` gives the stored pages")
