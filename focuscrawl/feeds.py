"""Make Scrapy's feeds safe to run twice, and safe to open in a spreadsheet."""

import io
import os
from pathlib import Path
from typing import IO, Any

from scrapy import Spider
from scrapy.extensions.feedexport import FileFeedStorage

from focuscrawl.core.errors import FocusError, program
from focuscrawl.output.exporters import SafeCsvExporter

__all__ = ["CarefulFileStorage", "SafeCsvExporter"]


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


def _end_last_line(path: Path) -> None:
    """A crash can leave half a line, which must not swallow the next item."""
    if path.is_file() and path.stat().st_size:
        with path.open("rb+") as file:
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":
                file.write(b"\n")


def _cannot_write(path: Path, error: OSError) -> FocusError:
    return FocusError(f"cannot write {path}: {error.strerror}; `{program()} export` gives the stored pages")
