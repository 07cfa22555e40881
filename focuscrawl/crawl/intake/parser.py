"""Turn a reply into a result. This runs in a helper process, where a parser may hang or crash at little cost."""

import re
import resource
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from urllib.parse import quote

from focuscrawl.core.errors import Unreadable
from focuscrawl.core.packing import pack, pack_links
from focuscrawl.core.records import (
    Document,
    FetchPurpose,
    FetchResult,
    Lease,
    Link,
    Outcome,
    Relation,
    Reply,
    Role,
    Tier,
)
from focuscrawl.crawl.messages import ParserInterface, RunConfig
from focuscrawl.crawl.packed import PackedResult, unpack_template
from focuscrawl.focus.text.analysis import analyse_link, analyse_links, analyse_page
from focuscrawl.focus.text.language import without_accents
from focuscrawl.web.answers import NOT_FOUND, file_answer, is_challenge, page_answer, redirect_answer, status_answer
from focuscrawl.web.html.page import REFRESH, robots_rules
from focuscrawl.web.html.search_box import opensearch_template
from focuscrawl.web.html.soft_404 import says_not_found
from focuscrawl.web.locating.urls import normalise, origin_of, path_of, resolve, url_id
from focuscrawl.web.media import FEED, OTHER, sniff
from focuscrawl.web.reading import plain, read_document, with_headers
from focuscrawl.web.sitemaps import INDEX_PLACE, LINKS_AT_ONCE, is_listing, read_listing

MAX_MEMORY = 2**30
_REMEMBERED_URLS = 50_000
_FIRST_PAGE = b"<html lang=en><p>This page is long enough to have its language checked."

_LINK_HEADER = re.compile(r"""<([^<>]*)>[^,<]*?\b(?:rel\s*=\s*"?(?:[^";,]* )?next\b|(hreflang)\s*=)""", re.I)
REDIRECTS = (301, 302, 303, 307, 308)

_TRY_AGAIN = (408, 429, 500, 502, 503, 504, 522, 524)
_FORWARDING_CHARS = 200  # A page with more text is worth keeping, even if it moves on after a while.


class ResponseParser(ParserInterface):
    def __init__(self) -> None:
        analyse_page(read_document("http://local.invalid/", _FIRST_PAGE))  # This loads the models while the run opens.

    def configure(self, config: RunConfig, agent: str) -> None:
        with suppress(ValueError, OSError):  # Not every system can cap a process's memory.
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
        self._phrases, self._agent, self._images = config.topic.phrases, agent.lower(), "image" in config.media
        self._fetched: set[str] = set()
        self._link_terms = config.link_terms

    def read_all(self, jobs: Iterable[tuple[Lease, Reply]]) -> list[PackedResult]:
        return [PackedResult.of(self.read(lease, reply)) for lease, reply in jobs]

    def read(self, lease: Lease, reply: Reply) -> FetchResult:
        result = FetchResult(lease, Outcome.HTTP_ERROR, f"HTTP {reply.status}", reply._replace(body=b""))
        try:
            if lease.record.purpose == FetchPurpose.PROBE:
                return result._replace(outcome=Outcome.PROBED)
            if lease.record.purpose == FetchPurpose.TERMS:
                return result._replace(outcome=Outcome.PROBED, reply=reply)
            if is_challenge(reply):
                refused = result.reply._replace(status=403)
                return result._replace(detail="a browser check", reply=refused, answer="a browser check")
            if reply.status == 304 and lease.record.purpose == FetchPurpose.REVISIT:
                return result._replace(outcome=Outcome.UNCHANGED, detail="")
            if reply.status in REDIRECTS:
                return self._redirect(result, reply.header("location"))
            if lease.record.purpose in (FetchPurpose.CALLBACK, FetchPurpose.GATE) and reply.status < 300:
                return result._replace(outcome=Outcome.ANSWERED, detail="")
            if not (reply.status == 200 or (200 < reply.status < 300 and reply.body)):
                transient = reply.status in _TRY_AGAIN or reply.status >= 500
                return result._replace(transient=transient, answer=status_answer(reply.status))
            if (refresh := _refresh_of(reply, lease.record.url)) and not (refresh[0] and reply.body):
                return self._redirect(result, refresh[1])
            kind = sniff(reply.body, reply.header("content-type"))[0]
            is_seed = lease.record.depth == 0 and lease.record.tier != Tier.EXAMPLE and kind in (OTHER, "doc")
            if lease.record.purpose == FetchPurpose.SITEMAP or kind == FEED or (is_seed and is_listing(reply.body)):
                return self._listing(result._replace(kind=kind if kind == "html" else ""), reply.body)
            if kind == OTHER:
                answer = file_answer(lease.record.url, reply.body)
                return result._replace(outcome=Outcome.UNWANTED, detail=kind, kind=kind, answer=answer)
            return self._page(result._replace(detail="", kind=kind), reply)
        except Unreadable as error:
            return result._replace(outcome=Outcome.UNREADABLE, detail=plain(str(error))[:200])
        except Exception as error:  # Whatever a page does to a parser costs only that page.
            return result._replace(outcome=Outcome.UNREADABLE, detail=f"parser failed: {type(error).__name__}")

    def _redirect(self, result: FetchResult, location: str) -> FetchResult:
        href = _as_sent(location)
        record = result.lease.record
        target = normalise(href, record.url) if href else None
        if target is None:
            return result._replace(detail="redirect to no http(s) URL")
        analysed = analyse_link(Link(target), result.lease.language)
        if analysed.id == record.id:  # The site insists on what normalising removes, such as a session id.
            analysed = analysed._replace(
                link=Link(origin_of(target) + path_of(resolve(href, record.url) or target).partition("#")[0])
            )
        return result._replace(
            outcome=Outcome.REDIRECT, detail=target, links=(analysed,), answer=redirect_answer(target)
        )

    def _listing(self, result: FetchResult, body: bytes) -> FetchResult:
        record = result.lease.record
        barred = record.purpose != FetchPurpose.SITEMAP and "nofollow" in robots_rules(
            _robots_tags(result.reply), self._agent
        )
        entries = [] if barred else read_listing(record.url, body)
        hints = tuple((url_id(entry.link.url), entry.modified) for entry in entries if entry.modified)
        links = [entry.link for entry in entries]
        if len(links) > LINKS_AT_ONCE:  # The rest are queued later, so those that name the topic go first.
            stems = [without_accents(word)[:5] for phrase in self._phrases for word in phrase.split() if len(word) > 2]
            names_topic = re.compile("|".join(map(re.escape, stems)), re.I).search
            links.sort(key=lambda link: not (link.place == INDEX_PLACE or names_topic(f"{link.url} {link.anchor}")))
        return result._replace(
            outcome=Outcome.SITEMAP,
            detail=f"{len(links)} URLs",
            links=tuple(analyse_links(links[:LINKS_AT_ONCE], result.lease.language)),
            later_links=pack_links(links[LINKS_AT_ONCE:]),
            modified_hints=hints,
            search=opensearch_template(body, record.url),
        )

    def _page(self, result: FetchResult, reply: Reply) -> FetchResult:
        record = result.lease.record
        document = read_document(
            record.url,
            reply.body,
            reply.header("content-type"),
            _robots_tags(reply),
            self._agent,
            self._images,
            self._fetched,
            Role.LISTING if record.relation == Relation.SEARCH else None,
        )
        if document.forward:
            return self._redirect(result, document.forward)
        if refresh := _refresh_of(reply, record.url):
            if document.kind == "html" and len(document.text) <= _FORWARDING_CHARS:
                return self._redirect(result, refresh[1])
            if not document.nofollow:
                document = document._replace(links=(*document.links, Link(refresh[1], place="header")))
        if document.kind == "html" and says_not_found(document):
            return result._replace(outcome=Outcome.SOFT_404, answer=NOT_FOUND)
        document = document._replace(links=(*document.links, *self._links_in_headers(document, reply)))
        return self.analysed(result, reply, with_headers(document, reply, self._agent))

    def analysed(self, result: FetchResult, reply: Reply, document: Document) -> FetchResult:
        record = result.lease.record
        page = analyse_page(document, unpack_template(result.lease.template), record, self._fetched, self._link_terms)
        # Links to fetched pages lose their context. Menu links lead to depth 1, and the template needs theirs.
        if len(self._fetched) < _REMEMBERED_URLS and record.depth > 1:
            self._fetched.add(record.url)
        checksum = sha256(reply.body).hexdigest()
        if document.judged_by != "text":
            page = page._replace(fingerprint=page.fingerprint._replace(digest=checksum, minhash=b"", shingles=b""))
        return result._replace(
            outcome=Outcome.PAGE,
            reply=reply._replace(body=pack(reply.body)),
            page=page,
            packed_text=pack(document.text.encode()),
            checksum=checksum,
            size=len(reply.body),
            answer=page_answer(document),
        )

    def _links_in_headers(self, document: Document, reply: Reply) -> list[Link]:
        header = ", ".join(value for name, value in reply.headers if name.lower() == "link")
        if not header or document.nofollow:
            return []
        named = {normalise(href, document.url): translation for href, translation in _LINK_HEADER.findall(header)}
        known = {link.url for link in document.links}
        return [Link(url, place="header", menu=bool(other)) for url, other in named.items() if url and url not in known]


def _as_sent(href: str) -> str:
    """Headers arrive as Latin-1. Escaping each byte keeps raw UTF-8, or any other encoding, as it was sent."""
    return re.sub(r"[\x80-\xff]+", lambda raw: quote(raw[0], encoding="latin-1"), href)


def _refresh_of(reply: Reply, url: str) -> tuple[int, str] | None:
    """The seconds and the target of a Refresh header that leads to another page."""
    refresh = REFRESH.match(reply.header("refresh").strip())
    target = refresh and normalise(_as_sent(refresh[2]), url)
    return (int(refresh[1] or 0), target) if refresh and target and target != url else None


def _robots_tags(reply: Reply) -> list[str]:
    return [value for name, value in reply.headers if name.lower() == "x-robots-tag"]
