"""One file to import: what kind it is, and its pages."""

import re
from collections.abc import Container, Iterator
from importlib.util import find_spec
from pathlib import Path

from focuscrawl.core.errors import FocusError, missing_extra
from focuscrawl.crawl.importing.messages import EXTRACTED_TEXT, Capture
from focuscrawl.crawl.importing.rows import NO_COLUMNS, encoding_of, read_json_lines, read_parquet
from focuscrawl.crawl.importing.unzipping import unzipped
from focuscrawl.crawl.importing.warc import RECORD_START, read_warc
from focuscrawl.focus.gating.gate import MEDIA
from focuscrawl.web.locating.urls import normalise, path_of
from focuscrawl.web.media import sniff

_HEAD_BYTES = 2**16


class InputFile:
    def __init__(self, name: str) -> None:
        self.path = path = Path(name).expanduser()
        self.problems: list[str] = []
        self.bytes_read = 0
        self._has_pages = False
        try:
            status = path.stat()
            if not path.is_file():
                raise FocusError(f"{path} is not a file" + f"; name its files, as in {path}/*" * path.is_dir())
            with path.open("rb") as file:
                self.kind = _kind_of(unzipped(file, self._complain).read(_HEAD_BYTES))
        except OSError as error:
            raise FocusError(f"cannot read {path}: {error.strerror}") from error
        self.size = status.st_size
        self.identity = repr((path.resolve(), status.st_size, status.st_mtime_ns))
        if not self.kind:
            self._complain("it is not WARC, WET, JSON lines or Parquet" if self.size else "it is empty")
        elif self.kind == "parquet" and not find_spec("pyarrow"):
            raise missing_extra("importing Parquet", "parquet")

    @property
    def failed(self) -> bool:
        """Whether a problem has left nothing of it."""
        return bool(self.problems) and not self._has_pages

    def records(self, media: Container[str], limit: int) -> Iterator[Capture | str]:
        """Each page of these kinds and at most `limit` bytes, and for every other the reason to leave it out."""
        if not self.kind:
            return
        try:
            with self.path.open("rb") as file:
                if self.kind == "parquet":
                    records = read_parquet(file, self._complain)
                else:
                    read = read_warc if self.kind == "warc" else read_json_lines
                    records = read(unzipped(file, self._complain), limit, self._complain)
                lacks_columns = False
                for record in records:
                    self.bytes_read = file.tell()
                    self._has_pages |= isinstance(record, Capture)
                    lacks_columns |= record == NO_COLUMNS
                    yield record if isinstance(record, str) else _checked(record, media, limit)
                if lacks_columns and not self._has_pages:
                    self._complain(f"its rows have {NO_COLUMNS}")
        except OSError as error:
            self._complain(f"the rest of it cannot be read ({error.strerror})")

    def _complain(self, problem: str) -> None:
        if problem not in self.problems:
            self.problems.append(problem)


def _kind_of(head: bytes) -> str:
    if head.startswith(b"PAR1"):
        return "parquet"
    if RECORD_START.search(head):  # A file's first record may be damaged, or be the end of another's.
        return "warc"
    return "json" if re.search(r'\A\s*\{|\n\{"', head.decode(encoding_of(head), "replace")) else ""


def _checked(capture: Capture, media: Container[str], limit: int) -> Capture | str:
    url, reply = normalise(capture.url), capture.reply
    if url is None:
        return "no http(s) URL"
    if reply.status != 200:
        return "redirect" if 300 <= reply.status < 400 else "http error"
    if len(reply.body) > limit:
        return "too large"
    content_type = reply.header("content-type")
    kind = "html" if content_type == EXTRACTED_TEXT else sniff(reply.body, content_type)[0]
    if (kind != "html" and kind not in media) or path_of(url) == "/robots.txt":
        return MEDIA
    return capture._replace(url=url)
