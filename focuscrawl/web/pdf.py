"""The text and the links of a PDF's pages, in reading order and without running headers."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import Any, NamedTuple

# PDFium marks a hyphen at the end of a line with one of two control characters, or leaves it.
_BROKEN_WORD = re.compile(r"\b([^\W\d_]++)(?:[\x02\ufffe\u00ad](?:\r?\n)?|-\r?\n)([^\W\d_]+)")
_LIGATURES = str.maketrans({"\ufb00": "ff", "\ufb01": "fi", "\ufb02": "fl", "\ufb03": "ffi", "\ufb04": "ffl"})
_NUMBER = re.compile(r"(?<!\d)\d{1,4}(?!\d)")
_MARGIN = 0.18  # Of a page's height.
_MARGIN_ROWS, _RECURS, _SAMPLED_CHARS, _MAX_BOXES = 3, 3, 20, 2000
_APART, _LARGER = 1.3, 1.25  # Times the height of a usual row.


class PdfPage(NamedTuple):
    lines: list[str]
    header: list[str]  # The lines that stand apart in the top margin.
    footer: list[str]
    link_targets: list[str]


def read_page(pdf: Any, number: int) -> PdfPage:
    page = pdf[number]
    try:
        text = page.get_textpage()
        # PDFium orders text as the page is shown, so the page must be turned until its text is upright.
        if (turn := _upright_turn(text)) != page.get_rotation():
            page.set_rotation(turn)
            text = page.get_textpage()
        # Text within bounds leaves out what is off the page, but it loses the line ends of sideways text.
        lines = re.split(r"\r\n?|\n", text.get_text_range() if turn % 180 else text.get_text_bounded())
        return PdfPage(lines, *_margins(page, text, turn), list(_link_targets(pdf, page)))
    finally:
        page.close()


def running_text(pages: list[PdfPage]) -> str:
    """A line in a margin goes if other pages have it too. The first page keeps its header, which may be the title."""
    counts = Counter(
        key
        for number, page in enumerate(pages)
        for key in {key for line in (*page.header, *page.footer) for key in _keys(line, number)}
    )
    enough, kept = max(2, min(_RECURS, len(pages))), []
    for number, page in enumerate(pages):
        lines = list(page.lines)
        for margin in (page.header if number else [], page.footer):  # The header from the top, the footer from the end.
            for line in margin:
                if any(counts[key] >= enough for key in _keys(line, number)):
                    _remove(lines, line)
            lines.reverse()
        kept += lines
    return _with_whole_words("\n".join(kept))


def _remove(lines: list[str], unwanted: str) -> None:
    for index, line in enumerate(lines):
        if "".join(line.split()) == "".join(unwanted.split()):
            del lines[index]
            return


def _keys(line: str, page_number: int) -> Iterator[str]:
    """The line, and the line with each of its numbers taken for the page's."""
    yield line
    for found in _NUMBER.finditer(line):
        yield f"{line[: found.start()]}\0{int(found[0]) - page_number}\0{line[found.end() :]}"


def _upright_turn(text: Any) -> int:
    from pypdfium2 import raw

    count = text.count_chars()
    indexes = range(0, count, count // _SAMPLED_CHARS + 1)
    angles = (raw.FPDFText_GetCharAngle(text, i) for i in indexes if raw.FPDFText_GetUnicode(text, i) > 32)
    turns = Counter(-round(2 * angle / math.pi) % 4 * 90 for angle in angles)
    return max(turns, key=turns.__getitem__, default=0)


def _margins(page: Any, text: Any, turn: int) -> tuple[list[str], list[str]]:
    axis = int(turn in (0, 180))  # The coordinate that changes from row to row.
    rows: list[list[float]] = []
    boxes = (text.get_rect(index) for index in range(min(text.count_rects(), _MAX_BOXES)))
    for low, high in sorted((box[axis], box[axis + 2]) for box in boxes):
        if rows and low < rows[-1][1]:
            rows[-1][1] = max(high, rows[-1][1])
        else:
            rows.append([low, high])
    if len(rows) < 2:
        return [], []
    bounds, usual = list(page.get_bbox()), median(high - low for low, high in rows)
    start, end = bounds[axis], bounds[axis + 2]

    def band(inwards: list[list[float]], edge: float) -> list[str]:
        lines: list[str] = []
        for (low, high), following in pairwise(inwards[: _MARGIN_ROWS + 1]):
            if max(abs(low - edge), abs(high - edge)) > _MARGIN * (end - start) or high - low > _LARGER * usual:
                break
            bounds[axis], bounds[axis + 2] = low, high
            lines += filter(None, map(str.strip, text.get_text_bounded(*bounds).splitlines()))
            if max(following[0] - high, low - following[1]) > _APART * usual:
                return lines
        return []

    first, last = band(rows, start), band(rows[::-1], end)
    return (last, first) if turn in (0, 270) else (first, last)


def _with_whole_words(text: str) -> str:
    """Join words broken at a line's end. The hyphen stays before a capital, or if the text has that compound."""
    text = text.translate(_LIGATURES)
    compounds = set(re.findall(r"\b[^\W\d_]++-[^\W\d_]+", text.lower()))

    def joined(match: re.Match[str]) -> str:
        head, tail = match.groups()
        is_compound = f"{head}-{tail}".lower() in compounds or head[-1].isupper() != tail[0].isupper()
        return f"{head}-{tail}" if is_compound else head + tail

    return re.sub("[\x02\ufffe]", "-", _BROKEN_WORD.sub(joined, text))


def _link_targets(pdf: Any, page: Any) -> Iterator[str]:
    from pypdfium2 import raw

    position, link, buffer = ctypes.c_int(0), raw.FPDF_LINK(), ctypes.create_string_buffer(2048)
    while raw.FPDFLink_Enumerate(page, ctypes.byref(position), ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if action and 1 < raw.FPDFAction_GetURIPath(pdf, action, buffer, len(buffer)) <= len(buffer):
            yield buffer.value.decode("utf-8", "replace")
