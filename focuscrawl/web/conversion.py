"""Convert a stored page to Markdown. That costs about as much as reading it, so it is done only on request."""

import re

from focuscrawl.core.notices import warn
from focuscrawl.core.records import Document, Reply, SiteTemplate
from focuscrawl.web.documents import MAX_TEXT_CHARS
from focuscrawl.web.html.markup import Markup, parse
from focuscrawl.web.html.roles import markers_of
from focuscrawl.web.locating.urls import resolve
from focuscrawl.web.media import MARKDOWN
from focuscrawl.web.reading import plain
from focuscrawl.web.template import for_reading

_LEAST_SHARE = 0.8
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>#|&~]|^[-+=]", re.M)


def as_markdown(document: Document, reply: Reply, template: SiteTemplate) -> str:
    """The main content without the site's template. A file gives its plain text, escaped."""
    markdown = ""
    if document.media_type == MARKDOWN:
        return document.text
    if document.kind == "html":
        try:
            markdown = _converted(parse(reply.body, reply.header("content-type")), document, template)
        except Exception as error:  # One odd page must not stop an export.
            warn(f"{document.url} is exported as plain text ({type(error).__name__})")
    return markdown or escaped(for_reading(document, template).text)


def _converted(markup: Markup, document: Document, template: SiteTemplate) -> str:
    from focuscrawl.web.html.markdown import markdown_of

    tag = markup.tree.css_first("base[href]")
    base = (tag and resolve(tag.attributes["href"] or "", document.url)) or document.url
    content, whole = markup.content(markers_of(markup.tree, document.url).thread)
    kept = for_reading(document._replace(text=whole), template).text
    unwanted = set(whole.split("\n")) - set(kept.split("\n"))
    converted = plain(markdown_of(content, document.url, base, unwanted)[: 2 * MAX_TEXT_CHARS]) if content else ""
    # The converter gives up on markup that is nested very deep.
    return converted if len(converted.split()) >= _LEAST_SHARE * len(kept.split()) else escaped(kept)


def escaped(text: str) -> str:
    """Plain text that shows as it is in Markdown."""
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text)
