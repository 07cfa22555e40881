"""A page's main content as Markdown."""

import html
import re
from collections.abc import Container

from html_to_markdown import ConversionOptions, PreprocessingOptions, convert
from selectolax.lexbor import LexborNode

from focuscrawl.web.html.layout import LABEL, lays_out_page
from focuscrawl.web.html.text import text_of, with_scripts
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
_CODE_LANGUAGE = re.compile(
    r"\b(?:highlight-|lang-|language-|brush: ?|sourceCode (?!sourceCode))"
    r"(?!none|default|(?:plain)?text\b)(?:source-)?([\w+#]+)"
)
_BLOCKS = "p, div, li, h1, h2, h3, h4, h5, h6, header, dt, dd"
_LONGEST_TEMPLATE_BLOCK = 3000
# The converter would escape these signs inside words too, where they mean nothing. They pass it as noncharacters.
_HARMLESS = "-=+#.)"
_DISGUISE = {ord(sign): 0xFDD0 + number for number, sign in enumerate(_HARMLESS)}
_SIGN_IN_WORD = re.compile(
    r"""<(?:[^>"]++|"[^"]*+")*+>|&#\w+;|((?<=\w)[-=+#]|(?<=\w )[-=+]|(?<=\d)\.(?=\w)|(?<=[^\W\d] )\d+[.)])"""
)
# A single dollar sign opens a formula only as in Pandoc, so that "$5 or $6" is none.
_FORMULA = re.compile(
    r"""<code\b.*?</code>|<(?:[^>"]++|"[^"]*+")*+>|"""
    r"(\$\$[^<$]++\$\$|\$(?!\s)[^<$]++(?<!\s)\$(?!\d)|\\\([^<]{1,2000}?\\\)|\\\[[^<]{1,2000}?\\\])",
    re.S,
)
_FIRST_WORD = re.compile(r"\A\s*(?:<p\b[^<>]*>)?")
_HELD_FORMULA = re.compile("\ufde0([0-9]+)\ufde1")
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
    for listing in reversed(content.css("ol")):
        _keep_numbers(listing)
    _unwrap_layout_tables(content)
    markup = (content.inner_html if content.tag != "table" else content.html) or ""
    if content.tag in ("tbody", "tr"):
        markup = f"<table>{content.html}</table>"
    markup, formulas = _without_formulas(with_scripts(markup.replace("\u00ad", "")))
    markup = _SIGN_IN_WORD.sub(lambda match: match[1].translate(_DISGUISE) if match[1] else match[0], markup)
    converted = (convert(markup, _OPTIONS).content or "").strip()
    for sign, disguise in _DISGUISE.items():
        converted = converted.replace(chr(disguise), chr(sign))
    return hide_passwords(_OUTER_RULES.sub("", _with_formulas(converted, formulas)))


def _without_formulas(markup: str) -> tuple[str, list[str]]:
    """LaTeX must not be escaped, so a number stands for each formula during the conversion."""
    formulas: list[str] = []

    def held(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        # A space means nothing in LaTeX, and keeps a tag or a link from forming in Markdown.
        latex = " ".join(html.unescape(match[1]).split())
        formulas.append(re.sub(r"<(?=[A-Za-z/!?])|\](?=\()", r"\g<0> ", latex))
        return f"\ufde0{len(formulas) - 1}\ufde1"

    return _FORMULA.sub(held, markup.replace("\ufde0", "")), formulas


def _with_formulas(markdown: str, formulas: list[str]) -> str:
    def restored(match: re.Match[str]) -> str:
        in_table = markdown.startswith("|", markdown.rfind("\n", 0, match.start()) + 1)
        latex = formulas[int(match[1])] if int(match[1]) < len(formulas) else ""
        return latex.replace("\\|", r"\Vert ").replace("|", r"\vert ") if in_table else latex

    return _HELD_FORMULA.sub(restored, markdown)


def _keep_numbers(listing: LexborNode) -> None:
    """Markdown only counts up in digits, so any other numbers become part of the items' text."""
    items = [item for item in listing.iter() if item.tag == "li"]
    labels = [item.attrs.get(LABEL) or "" for item in items]
    if not (items and all(labels)):
        return
    if labels[0].isdecimal() and labels == [str(int(labels[0]) + number) for number in range(len(items))]:
        listing.attrs["start"] = labels[0]
        return
    stop = ".".translate(_DISGUISE)
    inner = (
        _FIRST_WORD.sub(rf"\g<0>{label}{stop} ", item.inner_html or "", 1)
        for label, item in zip(labels, items, strict=True)
    )
    listing.inner_html = f"<ul><li>{'</li><li>'.join(inner)}</li></ul>"
    listing.unwrap()


def _name_language(code: LexborNode) -> None:
    """Mark a code block with the language that an attribute of it, or of one of its two wrappers, names."""
    wrapper = code.parent
    nearby = (code.css_first("code"), code, wrapper, wrapper and wrapper.parent)
    attributes = [node.attributes for node in nearby if node]
    declared = [f"lang-{own[name]}" for own in attributes for name in ("data-language", "data-lang") if own.get(name)]
    match = _CODE_LANGUAGE.search(" ".join([*declared, *(own.get("class") or "" for own in attributes)]))
    name = f' class="language-{match[1]}"' if match else ""
    code.inner_html = f"<code{name}>{html.escape(text_of(code))}</code>"


def _unwrap_layout_tables(content: LexborNode) -> None:
    """Turn tables that lay out the page into blocks, as a Markdown cell holds only one line."""
    for table in content.css("table"):
        if lays_out_page(table):
            for node in [row for group in table.iter() for row in (group, *group.iter())]:
                for cell in [cell for cell in node.iter() if cell.is_element_node] if node.tag == "tr" else ():
                    cell.inner_html = f"<div>{cell.inner_html}</div>"
                    cell.unwrap()
            for node in [row for group in table.iter() for row in (*group.iter(), group)]:
                if node.tag in ("tr", "tbody", "thead", "tfoot"):
                    node.unwrap()
            if table != content:
                table.unwrap()
