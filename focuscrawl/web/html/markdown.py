"""A page's main content as Markdown."""

import html
import re
from collections.abc import Container

from html_to_markdown import ConversionOptions, PreprocessingOptions, convert
from selectolax.lexbor import LexborNode

from focuscrawl.web.html.text import text_of, with_exponents
from focuscrawl.web.locating.urls import hide_passwords, resolve

_OPTIONS = ConversionOptions(
    bullets="-",
    escape_asterisks=True,
    escape_underscores=True,
    escape_misc=True,
    compact_tables=True,
    extract_metadata=False,
    expand_abbreviations=False,
    include_blockquote_citations=False,
    skip_images=True,
    hidden_content="all",
    preprocessing=PreprocessingOptions(enabled=False),
)
_CODE_LANGUAGE = re.compile(r"\b(?:highlight-|lang-|language-|brush: ?)(?!none|default|text\b)(?:source-)?([\w+#]+)")
_BLOCKS = "p, div, li, h1, h2, h3, h4, h5, h6, header, dt, dd"
_SIGNS_OF_LAYOUT = "table table, h1, h2, h3, pre, td > p + p, td > div + div"
_LONGEST_TEMPLATE_BLOCK = 3000
# The converter would escape these signs inside words too, where they mean nothing. They pass it as noncharacters.
_HARMLESS = "-=+#.)"
_DISGUISE = {ord(sign): 0xFDD0 + number for number, sign in enumerate(_HARMLESS)}
_SIGN_IN_WORD = re.compile(
    r"""<(?:[^>"]++|"[^"]*+")*+>|&#\w+;|((?<=\w)[-=+#]|(?<=\w )[-=+]|(?<=\d)\.(?=\w)|(?<=[^\W\d] )\d+[.)])"""
)
_OUTER_RULES = re.compile(r"\A(?:---\n+)+|(?:\n\n---)+\Z")


def markdown_of(content: LexborNode, url: str, base: str, unwanted_lines: Container[str]) -> str:
    """Convert the content, without the blocks that hold only unwanted lines. This changes the tree."""
    for block in content.css(_BLOCKS) if unwanted_lines else ():
        lines = text_of(block).split("\n") if len(block.text()) < _LONGEST_TEMPLATE_BLOCK else []
        if block != content and any(lines) and all(not line or line in unwanted_lines for line in lines):
            block.decompose(recursive=False)
    for link in content.css("a"):
        href = link.attributes.get("href") or ""
        target = resolve(href, base) if href[:1] not in ("", "#") and link.text(strip=True) else None
        if target and target.partition("#")[0] != url:
            link.attrs["href"] = target
            if "title" in link.attributes:
                del link.attrs["title"]
        else:
            link.unwrap()
    for code in content.css("pre"):
        _name_language(code)
    for node in content.css("noscript"):
        node.unwrap()
    _unwrap_layout_tables(content)
    markup = (content.inner_html if content.tag != "table" else content.html) or ""
    if content.tag in ("tbody", "tr"):
        markup = f"<table>{content.html}</table>"
    markup = with_exponents(markup.replace("\u00ad", ""), after_letters_too=True)
    markup = _SIGN_IN_WORD.sub(lambda match: match[1].translate(_DISGUISE) if match[1] else match[0], markup)
    converted = (convert(markup, _OPTIONS).content or "").strip()
    for sign, disguise in _DISGUISE.items():
        converted = converted.replace(chr(disguise), chr(sign))
    return hide_passwords(_OUTER_RULES.sub("", converted))


def _name_language(code: LexborNode) -> None:
    """Mark a code block with the language that a class on it, or on one of its two wrappers, names."""
    wrapper = code.parent
    nearby = (code.css_first("code"), code, wrapper, wrapper and wrapper.parent)
    match = _CODE_LANGUAGE.search(" ".join(node.attributes.get("class") or "" for node in nearby if node))
    name = f' class="language-{match[1]}"' if match else ""
    code.inner_html = f"<code{name}>{html.escape(text_of(code))}</code>"


def _unwrap_layout_tables(content: LexborNode) -> None:
    """Turn tables that lay out the page into blocks, as a Markdown cell holds only one line."""
    for table in content.css("table"):
        if any(node != table for node in table.css(_SIGNS_OF_LAYOUT)):
            for node in [row for group in table.iter() for row in (group, *group.iter())]:
                for cell in [cell for cell in node.iter() if cell.is_element_node] if node.tag == "tr" else ():
                    cell.inner_html = f"<div>{cell.inner_html}</div>"
                    cell.unwrap()
            for node in [row for group in table.iter() for row in (*group.iter(), group)]:
                if node.tag in ("tr", "tbody", "thead", "tfoot"):
                    node.unwrap()
            if table != content:
                table.unwrap()
