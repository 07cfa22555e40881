"""Say what a revisit has found, given the stored page."""

from enum import Enum, auto

from focuscrawl.core.packing import unpack
from focuscrawl.core.records import TEMPORARY_REDIRECTS, FetchResult, Outcome, Role
from focuscrawl.focus.freshness.changes import difference, may_be_edited
from focuscrawl.store.pages import Pages, StoredPage
from focuscrawl.web.answers import is_checkpoint
from focuscrawl.web.html.references import relinked
from focuscrawl.web.reading import plain
from focuscrawl.web.template import for_judging

_GONE = (404, 410)


class RevisitFinding(Enum):
    SAME = auto()
    RESTAMPED = auto()  # Most likely only a clock has moved. It is stored, in case it was an edit, but not reported.
    CHANGED = auto()
    GONE = auto()
    MOVED = auto()
    SHELL = auto()  # Only a render can tell.
    UNKNOWN = auto()


NO_CHANGE = (RevisitFinding.SAME, RevisitFinding.RESTAMPED)


def finding_of(result: FetchResult, old: StoredPage, pages: Pages) -> tuple[RevisitFinding, str]:
    """The finding, and a few words on it for the feed."""
    if result.reply.status in _GONE or result.outcome == Outcome.SOFT_404:
        return RevisitFinding.GONE, result.detail or "soft 404"
    elsewhere = result.outcome == Outcome.REDIRECT and result.links[0].id != old.record.id
    if elsewhere and result.reply.status not in TEMPORARY_REDIRECTS and not is_checkpoint(result.detail):
        return RevisitFinding.MOVED, f"moved to {result.detail}"
    if result.page is None:
        return (RevisitFinding.SAME if result.outcome == Outcome.UNCHANGED else RevisitFinding.UNKNOWN), ""
    document = result.page.document
    if document.noindex and old.exportable:
        return RevisitFinding.GONE, "now noindex"
    if document.script_shell and not old.script_shell:
        return RevisitFinding.SHELL, ""
    if old.document.text and not document.text and document.kind == "html":  # A broken template, not an edit.
        return RevisitFinding.UNKNOWN, ""
    if document.judged_by != "text" and result.checksum != old.checksum:
        return RevisitFinding.CHANGED, "the file changed"
    if result.checksum == old.checksum and not old.gone:
        return RevisitFinding.SAME, ""
    before, after, language = old.own_document, for_judging(document, old.template), document.language
    summary = difference(before.text, after.text, language) or difference(before.title, after.title, language)
    if (summary := summary or _relinked(result, old, pages)) or old.gone:
        return RevisitFinding.CHANGED, summary
    edited = may_be_edited(before.text, after.text, language) or before.provenance != after.provenance
    return (RevisitFinding.RESTAMPED if edited else RevisitFinding.SAME), ""


def _relinked(result: FetchResult, old: StoredPage, pages: Pages) -> str:
    """Both bodies must be parsed for this, so it is done only for a page that has a new link outside its menus."""
    assert result.page
    if (old.document.kind, result.page.document.kind, result.page.document.role) != ("html", "html", Role.CONTENT):
        return ""
    if all(link.link.menu or link.id.to_bytes(8, "little") in old.outlinks for link in result.page.links):
        return ""
    stored, reply = pages.response(old.record.id), result.reply
    bodies = (stored.body, stored.header("content-type")), (unpack(reply.body), reply.header("content-type"))
    return plain(relinked(old.record.url, *bodies))
