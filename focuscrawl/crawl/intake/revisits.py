"""Say what a revisit has found, given the stored page."""

from enum import Enum, auto

from focuscrawl.core.records import TEMPORARY_REDIRECTS, FetchResult, Outcome
from focuscrawl.focus.freshness.changes import difference, may_be_edited
from focuscrawl.store.pages import StoredPage
from focuscrawl.web.answers import is_checkpoint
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


def finding_of(result: FetchResult, old: StoredPage) -> tuple[RevisitFinding, str]:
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
    before, after = old.own_document.text, for_judging(document, old.template).text
    if (summary := difference(before, after)) or old.gone:
        return RevisitFinding.CHANGED, summary
    return (RevisitFinding.RESTAMPED if may_be_edited(before, after) else RevisitFinding.SAME), ""
