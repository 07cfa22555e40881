"""Turn an element into the plain text that a reader sees."""

import html
import re
from itertools import repeat

from selectolax.lexbor import LexborNode

# These work on the parser's own output, where every tag is well formed and in lower case.
_TAG = re.compile(r"""<(?:/?([a-z][a-z0-9]*+)(?:[^>"]++|"[^"]*+")*+>|!--.*?-->)""", re.S)
_PREFORMATTED = re.compile(r"""<pre(?: (?:[^>"]++|"[^"]*+")*+)?>(.*?)</pre>""", re.S)
_LINE, _PARAGRAPH, _CELL = "\x01", "\x02", "\x03"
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
_EXPONENT = re.compile(r"<sup\b[^<>]*>(<a [^<>]*>)?([-+\u2212]?[0-9]+)(?:</a>)?</sup>")
_RAISED = str.maketrans("0123456789+-\u2212", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_SPACES = re.compile("  +")


def text_of(node: LexborNode) -> str:
    pieces = _PREFORMATTED.split(node.html or "")
    texts = (_preformatted(piece) if number % 2 else _flowing(piece) for number, piece in enumerate(pieces))
    return "\n\n".join(filter(None, texts))


def _flowing(markup: str) -> str:
    """Every pattern here starts with a fixed character, which makes it many times as fast."""
    text = _without_tags(with_exponents(markup), _MARKS)
    text = text.replace("\n", " ").replace("\t", " ").replace("\r", " ").replace("\xa0", " ")
    text = _SPACES.sub(" ", text) if "  " in text else text
    text = _LINE_BREAK.sub("\n", _PARAGRAPH_BREAK.sub(_PARAGRAPH, text))
    if _CELL in text:
        text = _CELL_GAP.sub("\t", text).replace(" \t", "\t").replace("\t\n", "\n")
    return "\n\n".join(filter(None, map(str.strip, text.replace(" \n", "\n").split(_PARAGRAPH))))


def with_exponents(markup: str, after_letters_too: bool = False) -> str:
    """Raised digits stay raised, or 10<sup>6</sup> would read 106 and a footnote's mark would join its word."""

    def raised(match: re.Match[str]) -> str:
        after_digit = markup[match.start() - 1].isdecimal()
        return match[2].translate(_RAISED) if match[1] or after_digit or after_letters_too else match[0]

    return _EXPONENT.sub(raised, markup)


def _preformatted(markup: str) -> str:
    return _without_tags(markup.replace("</div>", "\n"), {"br": "\n"}).replace("\xa0", " ").strip("\n").rstrip()


def _without_tags(markup: str, marks: dict[str, str]) -> str:
    pieces = _TAG.split(markup)
    pieces[1::2] = map(marks.get, pieces[1::2], repeat(""))
    text = "".join(pieces)
    return (html.unescape(text) if "&" in text else text).replace("\u00ad", "")
