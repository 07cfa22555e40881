"""Reduce a document and its links to terms. Nothing here knows the topic."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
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
from focuscrawl.web.template import for_judging, is_in_template, sample_of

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
    links = [link for link in document.links if link.url != document.url and not is_in_template(link, template)]
    unfetched = [link for link in links if link.url not in fetched]
    if link_terms:
        new = iter(analyse_links(unfetched, document.language))
    else:
        new = (AnalysedLink(url_id(link.url), "", link) for link in unfetched)
    analysed = tuple(_fetched_link(link.url) if link.url in fetched else next(new) for link in links)
    terms = terms_of(with_context(own, record) if record else own)
    return AnalysedPage(document._replace(links=()), terms, analysed, fingerprint_of(own.text), sample_of(document))


def terms_of(document: Document) -> PageTerms:
    # The host's name is the same for all its pages, so it says nothing about this one.
    texts = (document.title, document.text[:JUDGED_CHARS], _words_in_path(document.url) if document.url else "")
    return PageTerms(*language_of(document.language).terms_of_each(texts))


def analyse_link(link: Link, language: str = "") -> AnalysedLink:
    return analyse_links([link], language)[0]


def analyse_links(links: Sequence[Link], language: str = "") -> list[AnalysedLink]:
    # A sitemap has no anchors, and the words of a URL are usually its page's title.
    anchors = [link.anchor or (_words_in_path(link.url) if link.place == "sitemap" else "") for link in links]
    terms = language_of(language).terms_of_each([*anchors, *[link.context for link in links]])
    analysed = []
    for link, anchor, context in zip(links, map(str.split, terms), map(str.split, terms[len(links) :]), strict=False):
        identity, host, url_terms = _target(link.url, language)
        printable = link.anchor if link.anchor.isprintable() else "".join(filter(str.isprintable, link.anchor))
        bare = Link(link.url, printable, "", link.place, link.hint, link.menu, link.nofollow, link.relation)
        around = _teaser_terms(context, language) if link.relation == Relation.ENTRY else dict.fromkeys(context)
        sections = " ".join(section_keys(link.sections, language)) if link.sections else ""
        analysed.append(
            AnalysedLink(identity, host, bare, " ".join(anchor[:_ANCHOR_TERMS]), " ".join(around), url_terms, sections)
        )
    return analysed


def section_keys(names: Iterable[str], language: str = "") -> list[str]:
    """A section's key is the terms of its name, without accents, as its URL would spell them."""
    return list(dict.fromkeys(filter(None, (_section_key(name, language) for name in names))))[:_MAX_SECTIONS]


def with_context(document: Document, record: UrlRecord) -> Document:
    """What the judge reads: a file with no text of its own is described by the links to it."""
    if document.judged_by == "text":
        return document
    described = f"{document.text} {record.anchor_terms} {record.context_terms} {record.url_terms}"
    return document._replace(title=f"{document.title} {record.anchor}", text=described)


@lru_cache(10_000)
def _fetched_link(url: str) -> AnalysedLink:
    """Its words can teach nothing more."""
    return AnalysedLink(url_id(url), host_of(url), Link(url))


def _teaser_terms(terms: list[str], code: str) -> list[str]:
    """The most telling of a teaser's terms, which repeat as they do in it."""
    language, counts = language_of(code), Counter(terms)
    ranked = sorted(counts, key=lambda term: -language.idf(term) * counts[term])
    return [term for term in ranked for _ in range(min(counts[term], _TEASER_REPEATS))][:_TEASER_TERMS]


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
