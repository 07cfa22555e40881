"""Make Scrapy's feeds safe to run twice, and safe to open in a spreadsheet."""

import io
import json
import mmap
import os
from contextlib import suppress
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
            elif self.write_mode == "ab" and path.suffix == ".csv":
                _end_last_row(path)
            return _FeedFile(path, self.write_mode[0], session.fail)
        except OSError as error:
            session.fail(_cannot_write(path, error))
            return io.BytesIO()


class _FeedFile(io.FileIO):
    def __init__(self, path: Path, mode: str, fail: Any) -> None:
        super().__init__(path, mode)
        self._fail, self._failed = fail, False

    def write(self, data: Any) -> int:
        rest = memoryview(data)
        try:
            while rest and not self._failed:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self._failed = True
            with suppress(OSError):  # Half a record is worse than none.
                self.truncate(os.fstat(self.fileno()).st_size - (len(data) - len(rest)))
            self._fail(_cannot_write(Path(str(self.name)), error))
        return len(data)


def _end_last_line(path: Path) -> None:
    """A crash can leave half an item, which will be written again. Any other last line only lacks its end."""
    if not (path.is_file() and path.stat().st_size):
        return
    with path.open("rb+") as file:
        with mmap.mmap(file.fileno(), 0) as content:
            start = content.rfind(b"\n") + 1
            last = content[start:]
        try:
            if last.startswith(b"{"):
                json.loads(last)
        except ValueError:
            file.truncate(start)
        else:
            file.seek(0, os.SEEK_END)
            file.write(b"\n" if last else b"")


def _end_last_row(path: Path) -> None:
    """An editor may have saved the file without its last line break."""
    if path.is_file() and path.stat().st_size:
        with path.open("rb+") as file:
            file.seek(-1, os.SEEK_END)
            if file.read(1) not in b"\r\n\0":  # In UTF-16, a line break ends with a zero byte.
                file.write(b"\r\n")


def _cannot_write(path: Path, error: OSError) -> FocusError:
    return FocusError(f"cannot write {path}: {error.strerror}; `{program()} export` gives the stored pages")
