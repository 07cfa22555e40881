"""Reduce a document and its links to terms. Nothing here knows the topic."""

import re
from collections import Counter
from collections.abc import Container, Iterable
from functools import lru_cache
from urllib.parse import unquote

from focuscrawl.core.records import (
    AnalysedLink,
    AnalysedPage,
    Document,
    Link,
    PageTerms,
    Relation,
    SiteTemplate,
    UrlRecord,
)
from focuscrawl.focus.text.language import language_of, without_accents
from focuscrawl.web.fingerprints import fingerprint_of
from focuscrawl.web.locating.addresses import literal_address
from focuscrawl.web.locating.urls import host_of, path_of, url_id
from focuscrawl.web.template import for_judging, link_key, sample_of

JUDGED_CHARS = 10_000

_ANCHOR_TERMS, _URL_TERMS, _SECTION_TERMS = 12, 16, 6
_TEASER_TERMS, _TEASER_REPEATS = 90, 3
_MAX_SECTIONS = 24
_NO_TEMPLATE = SiteTemplate()

_URL_SEAMS = re.compile(r"(?<=[a-z])(?=[A-Z]|\d)|(?<=\d)(?=[A-Za-z])")
_URL_NOISE = re.compile(r"\.(?:s?html?|php|aspx?|jsp)\b")


def analyse_page(
    document: Document,
    template: SiteTemplate = _NO_TEMPLATE,
    record: UrlRecord | None = None,
    fetched: Container[str] = (),
    link_terms: bool = True,
) -> AnalysedPage:
    """The document stays whole. Its terms, links and fingerprint leave out the site's template."""
    own = for_judging(document, template)
    links = tuple(
        analyse_link(Link(link.url) if link.url in fetched else link, document.language)
        if link_terms
        else AnalysedLink(url_id(link.url), "", link)
        for link in document.links
        if link.url != document.url and (link.relation == Relation.ENTRY or link_key(link) not in template.links)
    )
    terms = terms_of(with_context(own, record) if record else own)
    return AnalysedPage(document._replace(links=()), terms, links, fingerprint_of(own.text), sample_of(document))


def terms_of(document: Document) -> PageTerms:
    # The host's name is the same for all its pages, so it says nothing about this one.
    texts = (document.title, document.text[:JUDGED_CHARS], _words_in_path(document.url) if document.url else "")
    return PageTerms(*(" ".join(language_of(document.language).terms(text)) for text in texts))


def analyse_link(link: Link, language: str = "") -> AnalysedLink:
    identity, host, url_terms = _target(link.url, language)
    terms = language_of(language).terms
    # A sitemap has no anchors, and the words of a URL are usually its page's title.
    words = link.anchor or (_words_in_path(link.url) if link.place == "sitemap" else "")
    anchor = " ".join(terms(words)[:_ANCHOR_TERMS])
    if link.relation == Relation.ENTRY:
        context = _teaser_terms(link.context, language)
    else:
        context = " ".join(dict.fromkeys(terms(link.context))) if link.context else ""
    printable = link.anchor if link.anchor.isprintable() else "".join(filter(str.isprintable, link.anchor))
    sections = " ".join(section_keys(link.sections, language)) if link.sections else ""
    bare = Link(link.url, printable, "", link.place, link.hint, link.menu, link.nofollow, link.relation)
    return AnalysedLink(identity, host, bare, anchor, context, url_terms, sections)


def section_keys(names: Iterable[str], language: str = "") -> list[str]:
    """A section's key is the terms of its name, without accents, as its URL would spell them."""
    return list(dict.fromkeys(filter(None, (_section_key(name, language) for name in names))))[:_MAX_SECTIONS]


def with_context(document: Document, record: UrlRecord) -> Document:
    """What the judge reads: a file with no text of its own is described by the links to it."""
    if document.judged_by == "text":
        return document
    described = f"{document.text} {record.anchor_terms} {record.context_terms} {record.url_terms}"
    return document._replace(title=f"{document.title} {record.anchor}", text=described)


@lru_cache(1000)  # A post is shown on several listings.
def _teaser_terms(teaser: str, code: str) -> str:
    """Its most telling terms, which repeat as they do in the teaser."""
    language = language_of(code)
    counts = Counter(language.terms(teaser))
    ranked = sorted(counts, key=lambda term: -language.idf(term) * counts[term])
    return " ".join([term for term in ranked for _ in range(min(counts[term], _TEASER_REPEATS))][:_TEASER_TERMS])


@lru_cache(10_000)
def _section_key(name: str, language: str) -> str:
    terms = language_of(language).phrase_terms(without_accents(name).lower())
    return "_".join(terms[:_SECTION_TERMS]) if not all(map(str.isdecimal, terms)) else ""


@lru_cache(10_000)
def _target(url: str, language: str) -> tuple[int, str, str]:
    host = host_of(url)
    site = "" if literal_address(host) else host.removeprefix("www.").rpartition(".")[0]
    return url_id(url), host, " ".join(language_of(language).terms(f"{site} {_words_in_path(url)}")[-_URL_TERMS:])


def _words_in_path(url: str) -> str:
    return _URL_SEAMS.sub(" ", _URL_NOISE.sub("", unquote(path_of(url))))
