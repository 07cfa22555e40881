"""Turn an element into the plain text that a reader sees."""

import html
import re
from collections.abc import Callable
from itertools import repeat

from selectolax.lexbor import LexborNode

from focuscrawl.web.html.layout import LABEL

# These work on the parser's own output, where every tag is well formed and in lower case.
_TAG = re.compile(r"""<(?:/?([a-z][a-z0-9]*+)(?:[^>"]++|"[^"]*+")*+>|!--.*?-->)""", re.S)
_PREFORMATTED = re.compile(r"""<pre(?: (?:[^>"]++|"[^"]*+")*+)?>(.*?)</pre>""", re.S)
_LINE, _PARAGRAPH, _CELL, _COLUMN = "\x01", "\x02", "\x03", "\x04"
_BLOCKS = """div li br tr ul ol dl dt dd table section article main header footer aside nav figure figcaption caption hr
    form fieldset legend address details summary center menu dir"""
_MARKS = {
    **dict.fromkeys(_BLOCKS.split(), _LINE),
    **dict.fromkeys(("p", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote"), _PARAGRAPH),
    **dict.fromkeys(("td", "th"), _CELL),
}
_PARAGRAPH_BREAK = re.compile("\x02[\x01\x02\x03 ]*")
_LINE_BREAK = re.compile("\x01[\x01\x03 ]*")
_CELL_GAP = re.compile("\x03[ \x03]*")
_TABLE = re.compile(r"<table\b(?:[^<]++|<(?!/?table\b|h[1-3]\b))*+</table>")
_CELL_START = re.compile(r"""<t[dh]\b(?:[^>"]++|"[^"]*+")*+>""")
_BREAK_IN_CELL = re.compile(r"""</?(?:p|div|br|li|ul|ol|h[4-6])\b(?:[^>"]++|"[^"]*+")*+>""")
_COLUMN_GAP = re.compile(" ?\x04 ?")
_LABELLED_ITEM = re.compile(rf"""{LABEL}="([-\w]+)"[^<>]*>(?:\s*<(?:p|div|h[1-6])\b[^<>]*>)*+(?!\s*(?:</li>|<[ou]l))""")
_SCRIPT = re.compile(r"<su([pb])\b[^<>]*>((?:[^<]++|<(?!/?su[pb]\b))*+)</su\1>")
_SIGNS = "0123456789+-\u2212\u2013=()"
_SHIFTED = {"p": str.maketrans(_SIGNS, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾"), "b": str.maketrans(_SIGNS, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎")}
# Endings of ordinals and titles, marks such as [1] or ®, and small print mean the same on the line.
_READS_THE_SAME = re.compile(r"st|nd|rd|th|[eè]re?|re|i?[eè]me|nde|me|lle|[ºª]|TM|SM|\[.*|\W*|.*\w\w \w\w.*", re.S)
_ORDINAL_LETTERS = {"a": "ᵃ", "e": "ᵉ", "o": "ᵒ"}


def text_of(node: LexborNode, may_have: Callable[[str], bool] = lambda selector: True) -> str:
    """`may_have` tells which elements the page lacks, which saves a pass over the markup for each."""
    markup = with_scripts(node.html or "") if may_have("sup, sub") else node.html or ""
    markup = _LABELLED_ITEM.sub(r"\g<0>\1. ", markup) if LABEL in markup else markup
    pieces = _PREFORMATTED.split(markup) if may_have("pre") else [markup]
    if may_have("table"):
        pieces[::2] = (_TABLE.sub(_with_columns, piece) for piece in pieces[::2])
    texts = (_preformatted(piece) if number % 2 else _flowing(piece) for number, piece in enumerate(pieces))
    return "\n\n".join(filter(None, texts))


def _flowing(markup: str) -> str:
    """Every pattern here starts with a rare character, which makes it many times as fast."""
    text = _without_tags(markup, _MARKS)
    text = text.replace("\n", " ").replace("\t", " ").replace("\r", " ").replace("\xa0", " ")
    text = " ".join(filter(None, map(str.strip, _PARAGRAPH_BREAK.sub(_PARAGRAPH, text).split("  "), repeat(" "))))
    text = _LINE_BREAK.sub("\n", text).replace(" \n", "\n") if _LINE in text else text
    if _CELL in text:
        text = _CELL_GAP.sub("\t", text).replace(" \t", "\t").replace("\t\n", "\n")
    text = "\n\n".join(filter(None, map(str.strip, text.split(_PARAGRAPH))))
    return _COLUMN_GAP.sub("\t", text) if _COLUMN in text else text


def _with_columns(table: re.Match[str]) -> str:
    """A row of data is one line, in which an empty cell keeps its place. A table of long passages stays as it is."""
    markup = table[0]
    breaks = markup.count("<br") + markup.count("</p>") + markup.count("</li>")
    if markup.count("</tr>") < 2 or breaks > markup.count("</td>") + markup.count("</th>"):
        return markup
    rows = []
    for row in markup.split("</tr>"):
        start, *cells = _CELL_START.split(row)
        line = _without_tags(_BREAK_IN_CELL.sub(" ", _COLUMN.join(cells)), {}).rstrip(f"{_COLUMN} \n\t\r\xa0")
        rows.append(start + html.escape(line, quote=False))
    return "</tr>".join(rows)


def with_scripts(markup: str) -> str:
    """What is raised or lowered stays so, or 10<sup>6</sup> would read 106. Without a Unicode form it is as in TeX."""
    for _ in range(3):  # From the inside out, for a power of a power.
        markup, found = _SCRIPT.subn(_shifted, markup)
        if not found:
            break
    return markup


def _shifted(script: re.Match[str]) -> str:
    side, text = script[1], _without_tags(script[2], {}).strip()
    before, after = " " * script[2][:1].isspace(), " " * script[2][-1:].isspace()
    if text and not text.strip(_SIGNS + ", "):
        return before + text.translate(_SHIFTED[side]) + after
    if _READS_THE_SAME.fullmatch(text):
        return script[2]
    if side == "p" and text in _ORDINAL_LETTERS:
        return before + _ORDINAL_LETTERS[text] + after
    return before + "^_"[side == "b"] + html.escape(text if len(text) == 1 else f"{{{text}}}", quote=False) + after


def _preformatted(markup: str) -> str:
    return (
        _without_tags(markup.replace("</div>", "\n").replace("</li>", "\n"), {"br": "\n"})
        .replace("\xa0", " ")
        .strip("\n")
        .rstrip()
    )


def _without_tags(markup: str, marks: dict[str, str]) -> str:
    pieces = _TAG.split(markup)
    pieces[1::2] = map(marks.get, pieces[1::2], repeat(""))
    text = "".join(pieces)
    return (html.unescape(text) if "&" in text else text).replace("\u00ad", "")
