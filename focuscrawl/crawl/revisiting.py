"""Say what a revisit has found, given the stored page."""

from enum import Enum, auto

from focuscrawl.focus.changes import difference
from focuscrawl.records import Outcome, Result
from focuscrawl.store.pages import StoredPage

_GONE = (404, 410)
_TEMPORARY = (302, 303, 307)  # These often lead to a maintenance or sign-in page.


class Finding(Enum):
    SAME = auto()
    CHANGED = auto()
    GONE = auto()
    MOVED = auto()
    SHELL = auto()  # Only a render can tell.
    UNKNOWN = auto()


def finding_of(result: Result, old: StoredPage) -> tuple[Finding, str]:
    """The finding, and a few words on it for the feed."""
    if result.reply.status in _GONE or result.outcome == Outcome.SOFT_404:
        return Finding.GONE, result.detail or "soft 404"
    elsewhere = result.outcome == Outcome.REDIRECT and result.clues[0].id != old.lead.id
    if elsewhere and result.reply.status not in _TEMPORARY:
        return Finding.MOVED, f"moved to {result.detail}"
    if result.page is None:
        return (Finding.SAME if result.outcome == Outcome.UNCHANGED else Finding.UNKNOWN), ""
    document = result.page.document
    if document.noindex and old.exportable:
        return Finding.GONE, "now noindex"
    if document.script_shell and not old.script_shell:
        return Finding.SHELL, ""
    if old.document.text and not document.text and document.kind == "html":  # A broken template, not an edit.
        return Finding.UNKNOWN, ""
    if document.judged_by != "text" and result.checksum != old.checksum:
        return Finding.CHANGED, "the file changed"
    summary = difference(old.document.text, document.text)
    return (Finding.CHANGED if summary or old.gone else Finding.SAME), summary
