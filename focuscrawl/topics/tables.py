"""Read texts or URLs, with or without labels, from CSV, TSV or JSON lines."""

import csv
import io
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from focuscrawl.core.errors import FocusError
from focuscrawl.core.records import Document
from focuscrawl.topics.userfiles import as_url, text_of
from focuscrawl.web.language import detect_language
from focuscrawl.web.reading import plain

LABEL_HEADERS = ("label", "on topic", "answer", "relevant", "class", "target")
ANSWERS = {
    **dict.fromkeys(("y", "yes", "1", "1.0", "1,0", "true", "on", "on topic", "x", "ja", "ya", "sann", "wahr"), True),
    **dict.fromkeys(
        ("n", "no", "0", "0.0", "0,0", "false", "off", "off topic", "nei", "tidak", "usann", "falsch"), False
    ),
}
_TEXT_HEADERS = ("text", "content", "body", "document", "abstract")
_URL_HEADERS = ("url", "link", "address")
_LINES_ABOVE_A_HEADER = 20


class Row(NamedTuple):
    line: int
    document: Document  # Its text is empty if the row has only a URL.
    on_topic: bool | None


def plain_word(cell: object) -> str:
    return " ".join(re.sub("[_-]", " ", str(cell)).lower().split())


def read_table(data: bytes, name: str) -> list[Row]:
    text, rows = text_of(data, name), []
    for line, given in _json_rows(text, name) if text.lstrip()[:1] in ("{", "[") else _csv_rows(text, name):
        cells = {plain_word(key): "" if value is None else str(value).strip() for key, value in given.items()}
        body, url, label = (
            next((cells[key] for key in keys if cells.get(key)), "")
            for keys in (_TEXT_HEADERS, _URL_HEADERS, LABEL_HEADERS)
        )
        if label and (label.startswith("-") or plain_word(label) not in ANSWERS):
            raise FocusError(f"{name}, line {line}: {label[:40]!r} is no label; write yes or no")
        if body or as_url(url):
            title, language = plain(cells.get("title", "")), detect_language(body)
            document = Document(as_url(url) or "", title=title, text=plain(body), language=language)
            rows.append(Row(line, document, ANSWERS.get(plain_word(label))))
    if not rows:
        raise FocusError(f"{name} has no row with a 'text' or a 'url'")
    return rows


def _json_rows(text: str, name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """One object a line, or an array of them."""
    decoder, position, line = json.JSONDecoder(), 0, 1
    while start := re.compile(r"[^\s,\[\]]").search(text, position):
        line += text.count("\n", position, start.start())
        try:
            row, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            row = None
        if not isinstance(row, dict):
            raise FocusError(f"{name}, line {line}: not a JSON object")
        yield line, row
        line += text.count("\n", start.start(), position)


def _csv_rows(text: str, name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """The header tells the delimiter, which the texts below it could not. What stands above it is a title."""
    lines = text.split("\n", _LINES_ABOVE_A_HEADER)
    headers = [[plain_word(cell).strip("\"'") for cell in re.split(r"[,;\t|]", line)] for line in lines[:-1] or lines]
    above = next((n for n, cells in enumerate(headers) if not {*_TEXT_HEADERS, *_URL_HEADERS}.isdisjoint(cells)), None)
    if above is None:
        raise FocusError(f"{name} needs a header that names a column 'text' or 'url'")
    header, delimiter = headers[above], max(",;\t|", key=lines[above].count)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    # Programs write TSV with no quoting, and then a text may begin with a quotation mark.
    body = "\n".join(lines[above + 1 :])
    unquoted = delimiter == "\t" and re.search(r'(?:^|\t)"[^"\t\n]*"[^"\t\n]', body, re.M)
    quoting: Any = csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL
    reader = csv.reader(io.StringIO(body), delimiter=delimiter, skipinitialspace=True, quoting=quoting)
    for cells in reader:
        number = above + 1 + reader.line_num
        if any(map(str.strip, cells[len(header) :])):
            raise FocusError(f"{name}, line {number}: more cells than the header has; put the text in double quotes")
        if list(map(plain_word, cells)) != header:
            yield number, dict(zip(header, cells, strict=False))
