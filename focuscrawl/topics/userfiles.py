"""Read the files that users write, however their editor or spreadsheet saved them."""

import csv
import html
import io
import re
from collections.abc import Iterator
from pathlib import Path

from focuscrawl.core.errors import FocusError, Warn
from focuscrawl.web.encoding import decode
from focuscrawl.web.locating.urls import hide_passwords, normalise

MAX_LIST_BYTES = 20 * 2**20


_SCHEME = re.compile(r"https?://", re.I)
_BARE_DOMAIN = re.compile(
    r"(?:(?:[^\W_][\w-]*\.)+(?:[^\W\d_]{2,}|xn--\w+)|localhost|\d{1,3}(?:\.\d{1,3}){3})(?::\d+)?(?:[/?]\S*)?", re.I
)
_LONE_URL = re.compile(r"(?:[-*\u2022] )?<?https?://(?:(?![,;|]https?:)\S)+(?: [-(].*)?", re.I)
_URL = re.compile(r"https?://\S+", re.I)
# A comma as in "Oslo,_Norway" or "59.9,10.7" belongs to its URL.
_INNER_COMMA = re.compile(r",(?=_|%20)|(?<=\d\.)(\d+),(?=-?\d+\.\d)")
_HIDDEN_COMMA = "\ue000"
_PATH_WITH_SPACES = re.compile(
    r"https?://[^\s/]+/(?:\S*/)?[^\s./?]+(?: [\w()-]+){1,8}\.(?:html?|pdf|docx?|odt|txt)", re.I
)
_MARKDOWN_LINK = re.compile(r"\[[^\[\]\n]*\]\((https?://\S+)\)", re.I)
_FILE_NAME = re.compile(r"[^/]*\.(?:txt|csv|tsv|html?|json|xlsx?|pdf|docx?|lst|list)", re.I)
_BOOKMARK = re.compile(r"""<a\s[^>]*?href\s*=\s*["']([^"']*)|"ur[li]"\s*:\s*"([^"]*)""", re.I)
_URL_HEADER = re.compile(r"\b(?:urls?|links?|address|websites?|sites?|domains?|seeds?|href)\b", re.I)
_WRAPPING = " \t\u00a0\u200b\ufeff\"'<>\u201c\u201d\u2018\u2019"


def read_bytes(path: Path, limit: int = MAX_LIST_BYTES) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise FocusError(f"{path} is over the limit of {limit >> 20} MiB")
        return path.read_bytes()
    except OSError as error:
        raise FocusError(f"cannot read {path}: {error.strerror}") from error


def text_of(data: bytes, name: str) -> str:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise FocusError(f"{name} is a workbook or an office document; save it as CSV or plain text")
    text = re.sub(r"\r+\n|\r", "\n", decode(data)[0]).replace("\ufeff", "").rstrip("\x1a\x00")
    if "\0" in text:
        raise FocusError(f"{name} is not text, or is UTF-16 with no byte order mark; save it as UTF-8")
    return text


def rows_of(text: str) -> Iterator[tuple[int, list[str]]]:
    """Numbered rows of trimmed cells, without blank rows and comments. A plain list has one cell a row."""
    text = _URL.sub(lambda url: _INNER_COMMA.sub(rf"\1{_HIDDEN_COMMA}", url[0]), text) if "," in text else text
    lines = [line for line in text.split("\n", 200)[:200] if line.strip() and not line.lstrip().startswith("#")]
    delimiter = _delimiter([re.split(r"\s+#", line)[0].strip(" ") for line in lines])
    # Only well-formed quoting may span lines: a stray quote must not swallow the rest of the file.
    try:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
        rows = [(reader.line_num, row) for row in reader]
    except csv.Error:
        rows = [(number, line.split(delimiter)) for number, line in enumerate(text.split("\n"), 1)]
    for number, row in rows:
        cells = [cell.replace(_HIDDEN_COMMA, ",").strip(_WRAPPING) for cell in row]
        if any(cells) and not (cells[0].startswith(("#", "//", "sep=")) and cells[0] != "#"):
            yield number, cells


def _delimiter(lines: list[str]) -> str:
    """A comma or semicolon inside a lone URL is no separator, unless every line has as many."""

    def evidence(mark: str) -> int:
        counts = {line.count(mark) for line in lines}
        if len(lines) > 2 and len(counts) == 1 and counts != {0}:
            return len(lines)
        return sum(
            mark in line and (mark == "\t" or line[-1] == mark or not _LONE_URL.fullmatch(line)) for line in lines
        )

    best = max("\t;,|", key=evidence)
    return best if evidence(best) else "\t"


def as_url(cell: str) -> str | None:
    """The URL that a user means by a cell, credentials included; a bare domain means https."""
    cell = re.split(r"\s+#", cell.strip(_WRAPPING))[0]
    if not _SCHEME.match(cell):
        if not _BARE_DOMAIN.fullmatch(cell) or _FILE_NAME.fullmatch(cell):
            return None
        cell = ("http://" if re.match(r"localhost|[\d.]+(?:[:/]|$)", cell) else "https://") + cell
    return cell if normalise(cell) else None


def urls_in(data: bytes, name: str, warn: Warn) -> list[str]:
    """The URLs in a plain list, a spreadsheet's CSV or TSV, or browser bookmarks."""
    text = text_of(data, name)
    if text.lstrip()[:1] in "<{[" and (marks := _BOOKMARK.findall(text)):
        hrefs = (html.unescape(anchor) or entry.replace("\\/", "/") for anchor, entry in marks)
        return list(dict.fromkeys(href for href in hrefs if _SCHEME.match(href) and normalise(href)))
    urls: list[str] = []
    skipped: list[tuple[int, list[str]]] = []
    column = None
    for number, cells in rows_of(_MARKDOWN_LINK.sub(r"\1", text)):
        if found := _urls_of_row(cells, column):
            urls += found
        elif not urls and (headers := [n for n, cell in enumerate(cells) if _is_url_header(cell)]):
            column, skipped = headers[0], []  # Whatever stands above a header is a title.
        else:
            skipped.append((number, cells))
    for number, cells in skipped[:20]:
        warn(f"{name}, line {number}: no URL in {hide_passwords(' '.join(cells))[:60]!r}")
    if len(skipped) > 20:
        warn(f"{name}: {len(skipped) - 20} more lines have no URL")
    return list(dict.fromkeys(urls))


def _is_url_header(cell: str) -> bool:
    return len(cell) < 30 and ":/" not in cell and bool(_URL_HEADER.search(cell))


def _urls_of_row(cells: list[str], column: int | None) -> list[str]:
    if column is not None and column < len(cells) and (url := as_url(cells[column])):
        return [url]
    if spaced := [cell for cell in cells if _PATH_WITH_SPACES.fullmatch(cell) and as_url(cell)]:
        return spaced
    # A URL may have a note or a bullet beside it.
    words = [word.strip(_WRAPPING) for cell in cells for word in re.split(r"\s+#", cell)[0].split()]
    explicit = [word for word in words if _SCHEME.match(word)]
    return [url for url in map(as_url, explicit or cells) if url]


def split_urls(value: str) -> list[str]:
    """URLs given in one argument, split only at a comma before 'http'."""
    return [
        part.strip() for part in re.split(r",\s*(?=https?:)", value.strip().rstrip(","), flags=re.I) if part.strip()
    ]
