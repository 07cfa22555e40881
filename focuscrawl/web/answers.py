"""Sum a reply up so that a site's stock answer, such as a browser check, looks the same for every URL."""

import re
from zlib import crc32

from focuscrawl.core.records import Document, Reply

SAME_PAGE = "the same page"
REDIRECT_TO = "a redirect to "
NOT_FOUND = "not found"
PLACEHOLDER_CHARS = 600
_COMPARED_CHARS = 400
_VARYING = re.compile(r"[!-~]*[0-9/][!-~]*|\b[A-Za-z]{16,}\b")  # Request ids, times and the URL itself.
# Headers by which common firewalls mark their browser checks.
_CHALLENGE_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated")


def page_answer(document: Document) -> str:
    if document.kind != "html":
        return ""
    ends = f"{document.title[:100]} {document.text[:_COMPARED_CHARS]} {document.text[-_COMPARED_CHARS:]}"
    words = (word for word in ends.split() if (word.isalpha() and len(word) < 16) or not _VARYING.search(word))
    return f"{SAME_PAGE} {crc32(' '.join(words).encode('utf-8', 'replace')):08x}"


def redirect_answer(target: str) -> str:
    return REDIRECT_TO + target.partition("?")[0]


def status_answer(status: int) -> str:
    """Other server errors have no answer here, because a host that gives them is backed off anyway."""
    if status in (404, 410):
        return NOT_FOUND
    return "" if status > 500 or status in (408, 429) else f"HTTP {status}"


def is_challenge(reply: Reply) -> bool:
    return any(name.lower() in _CHALLENGE_HEADERS for name, _ in reply.headers)


def in_words(answer: str) -> str:
    return f"every URL gives {SAME_PAGE if answer.startswith(SAME_PAGE) else answer}"
