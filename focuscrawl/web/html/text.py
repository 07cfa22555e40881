"""Turn an element into the plain text that a reader sees."""

import html
import re

from selectolax.lexbor import LexborNode

# These work on the parser's own output, where every tag is well formed and in lower case.
_REST_OF_TAG = r"""(?:\s(?:[^>"]+|"[^"]*")*+)?>"""
_PARAGRAPH = re.compile(rf"</?(?:p|h[1-6]|blockquote){_REST_OF_TAG}")
_LINE = re.compile(
    "</?(?:div|li|br|tr|ul|ol|d[ltd]|table|section|article|main|header|footer|aside|nav|figure|figcaption|caption|hr"
    rf"|form|fieldset|legend|address|details|summary|center|menu|dir|option){_REST_OF_TAG}"
)
_ANY_TAG = re.compile(r"""<!--.*?-->|<(?:[^>"]+|"[^"]*")*+>""", re.S)
_CELL_END = re.compile("</t[dh]>")
_PREFORMATTED = re.compile(rf"<pre{_REST_OF_TAG}(.*?)</pre>", re.S)
_LINE_MARK, _PARAGRAPH_MARK, _CELL_MARK = "\x01", "\x02", "\x03"
_MARKS = re.compile("[\x01\x02][\x01\x02\x03 ]*")
_CELL_GAP = re.compile(" ?\x03[ \x03]*")


def text_of(node: LexborNode) -> str:
    pieces = _PREFORMATTED.split(node.html or "")
    texts = (_preformatted(piece) if number % 2 else _flowing(piece) for number, piece in enumerate(pieces))
    return "\n\n".join(filter(None, texts))


def _flowing(markup: str) -> str:
    marked = _CELL_END.sub(_CELL_MARK, _LINE.sub(_LINE_MARK, _PARAGRAPH.sub(_PARAGRAPH_MARK, markup)))
    flat = " ".join(_unescaped(_ANY_TAG.sub("", marked)).split())
    lines = _MARKS.sub(lambda marks: "\n\n" if _PARAGRAPH_MARK in marks[0] else "\n", flat)
    if _CELL_MARK in lines:
        lines = _CELL_GAP.sub("\t", lines).replace("\t\n", "\n")
    return lines.replace(" \n", "\n").strip()


def _preformatted(markup: str) -> str:
    return _unescaped(_ANY_TAG.sub("", re.sub("<br>|</div>", "\n", markup))).strip("\n").rstrip()


def _unescaped(text: str) -> str:
    return (html.unescape(text) if "&" in text else text).replace("\u00ad", "")
