"""Turn a reply into a result. This runs in a helper process, where a parser may hang or crash at little cost."""

import re
import resource
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from urllib.parse import quote

from focuscrawl.errors import Unreadable
from focuscrawl.focus.analysis import Analyst
from focuscrawl.packing import pack
from focuscrawl.records import Document, Errand, Lead, Lease, Link, Outcome, Reply, Result
from focuscrawl.topic import Topic
from focuscrawl.web.html import robots_rules
from focuscrawl.web.media import FEED, sniff
from focuscrawl.web.reading import plain, read_document
from focuscrawl.web.sitemaps import read_listing
from focuscrawl.web.soft_404 import says_not_found
from focuscrawl.web.urls import normalise, origin_of, path_of, resolve

MAX_MEMORY = 2**30
REDIRECTS = (301, 302, 303, 307, 308)

_TRY_AGAIN = (408, 429, 500, 502, 503, 504, 522, 524)
_IMMEDIATE_REFRESH = re.compile(r"\s*0\s*[;,]\s*url\s*=\s*['\"]?([^'\"]+)", re.I)


def with_context(document: Document, lead: Lead) -> Document:
    """What the judge reads: a file with no text of its own is described by the links to it."""
    if document.judged_by == "text":
        return document
    described = f"{document.text} {lead.anchor_terms} {lead.context_terms} {lead.url_terms}"
    return document._replace(title=f"{document.title} {lead.anchor}", text=described)


class Reader:
    def configure(self, topic: Topic, media: Iterable[str], agent: str) -> None:
        with suppress(ValueError, OSError):  # Not every system can cap a process's memory.
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
        self._analyst, self._agent, self._images = Analyst(topic), agent.lower(), "image" in media
        self._analyst.query()

    def read_all(self, jobs: Iterable[tuple[Lease, Reply]]) -> list[Result]:
        return [self.read(lease, reply) for lease, reply in jobs]

    def read(self, lease: Lease, reply: Reply) -> Result:
        result = Result(lease, Outcome.HTTP_ERROR, f"HTTP {reply.status}", reply._replace(body=b""))
        try:
            if reply.status == 304 and lease.lead.errand == Errand.REVISIT:
                return result._replace(outcome=Outcome.UNCHANGED, detail="")
            if reply.status in REDIRECTS:
                return self._redirect(result, reply.header("location"))
            if reply.status not in (200, 203):
                return result._replace(transient=reply.status in _TRY_AGAIN or reply.status >= 500)
            if refresh := _IMMEDIATE_REFRESH.match(reply.header("refresh")):
                return self._redirect(result, refresh[1])
            kind = sniff(reply.body, reply.header("content-type"))[0]
            if lease.lead.errand == Errand.SITEMAP or kind == FEED:
                return self._listing(result, reply.body)
            return self._page(result._replace(detail="", kind=kind), reply)
        except Unreadable as error:
            return result._replace(outcome=Outcome.UNREADABLE, detail=plain(str(error))[:200])
        except Exception as error:  # Whatever a page does to a parser costs only that page.
            return result._replace(outcome=Outcome.UNREADABLE, detail=f"parser failed: {type(error).__name__}")

    def _redirect(self, result: Result, location: str) -> Result:
        # Headers arrive as Latin-1. Escaping each byte keeps raw UTF-8, or any other encoding, as it was sent.
        href = re.sub(r"[\x80-\xff]+", lambda raw: quote(raw[0], encoding="latin-1"), location)
        lead = result.lease.lead
        target = normalise(href, lead.url) if href else None
        if target is None:
            return result._replace(detail="redirect to no http(s) URL")
        clue = self._analyst.clue(Link(target))
        if clue.id == lead.id:  # The site insists on what normalising removes, such as a session id.
            clue = clue._replace(
                link=Link(origin_of(target) + path_of(resolve(href, lead.url) or target).partition("#")[0])
            )
        return result._replace(outcome=Outcome.REDIRECT, detail=target, clues=(clue,))

    def _listing(self, result: Result, body: bytes) -> Result:
        lead = result.lease.lead
        barred = lead.errand != Errand.SITEMAP and "nofollow" in robots_rules(_robots_tags(result.reply), self._agent)
        entries = [] if barred else read_listing(lead.url, body)
        clues = tuple(self._analyst.clue(entry.link) for entry in entries)
        hints = tuple((clue.id, entry.modified) for clue, entry in zip(clues, entries, strict=True) if entry.modified)
        return result._replace(outcome=Outcome.SITEMAP, detail=f"{len(clues)} URLs", clues=clues, modified_hints=hints)

    def _page(self, result: Result, reply: Reply) -> Result:
        lead = result.lease.lead
        document = read_document(
            lead.url, reply.body, reply.header("content-type"), _robots_tags(reply), self._agent, self._images
        )
        if document.forward:
            return self._redirect(result, document.forward)
        if document.kind == "html" and says_not_found(document):
            return result._replace(outcome=Outcome.SOFT_404)
        page = self._analyst.page(with_context(document, lead))
        checksum = sha256(reply.body).hexdigest()
        if document.judged_by != "text":
            page = page._replace(sketch=page.sketch._replace(digest=checksum, minhash=b"", shingles=b""))
        return result._replace(
            outcome=Outcome.PAGE,
            reply=reply._replace(body=pack(reply.body)),
            page=page._replace(document=document._replace(links=())),
            packed_text=pack(document.text.encode()),
            checksum=checksum,
            size=len(reply.body),
        )


def _robots_tags(reply: Reply) -> list[str]:
    return [value for name, value in reply.headers if name.lower() == "x-robots-tag"]
