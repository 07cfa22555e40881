"""Sum a reply up so that a site's stock answer, such as a browser check, looks the same for every URL."""

import re
from zlib import crc32

from focuscrawl.core.records import Document, Reply
from focuscrawl.web.encoding import decode
from focuscrawl.web.media import extension_of, kind_of_extension

SAME_PAGE = "the same page"
REDIRECT_TO = "a redirect to "
NOT_FOUND = "not found"
PLACEHOLDER_CHARS = 600
_COMPARED_CHARS = 400
_VARYING = re.compile(r"[!-~]*[0-9/][!-~]*|\b[A-Za-z]{16,}\b")  # Request ids, times and the URL itself.
_CHECKPOINT = re.compile(
    r"(?<!/)/(?:(?:wp-)?log-?[io]n|sign[-_]?in|o?auth\w{0,9}|sso|consent|captcha|challenge|maintenance)(?![\w-])", re.I
)
# What a browser check or a consent page speaks of. Most languages borrow these words.
_WALL_WORDS = re.compile(
    "cookie|captcha|javascript|browser|navigateur|navegador|przeglądark|tarayıcı|браузер|ブラウザ|브라우저|浏览器|瀏覽器",
    re.I,
)
_WALL_CHARS, _WALL_LINKS = 3000, 12
# Headers by which common firewalls mark their browser checks.
_CHALLENGE_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated")


def page_answer(document: Document) -> str:
    if document.kind != "html":
        return (
            file_answer(document.url, document.text.encode("utf-8", "replace")) if document.judged_by == "text" else ""
        )
    return _same_words(f"{document.title[:100]} {document.text[:_COMPARED_CHARS]} {document.text[-_COMPARED_CHARS:]}")


def file_answer(url: str, body: bytes) -> str:
    """In place of a page, a maintenance notice may come as a line of plain text or JSON."""
    text = decode(body[:PLACEHOLDER_CHARS])[0]
    is_line = 0 < len(body) < PLACEHOLDER_CHARS and "".join(text.split()).isprintable() and "\ufffd" not in text
    return _same_words(text) if is_line and kind_of_extension(extension_of(url)) in ("", "html") else ""


def _same_words(text: str) -> str:
    words = (word for word in text.split() if (word.isalpha() and len(word) < 16) or not _VARYING.search(word))
    return f"{SAME_PAGE} {crc32(' '.join(words).encode('utf-8', 'replace')):08x}"


def redirect_answer(target: str) -> str:
    address = target.partition("?")[0]
    checkpoint = _CHECKPOINT.search(address)
    return REDIRECT_TO + (address[: checkpoint.end()] if checkpoint else address)  # A token may follow its name.


def is_checkpoint(url: str) -> bool:
    """Whether it is named as a page that asks for a password, consent or proof of being human."""
    return bool(_CHECKPOINT.search(url.partition("?")[0]))


def reads_like_wall(document: Document, links: int) -> bool:
    """Whether it is a short page about browsers or cookies, without a site's menus."""
    small = document.kind == "html" and len(document.text) < _WALL_CHARS and links <= _WALL_LINKS
    return small and bool(_WALL_WORDS.search(f"{document.title} {document.text}"))


def status_answer(status: int) -> str:
    """Other server errors have no answer here, because a host that gives them is backed off anyway."""
    if status in (404, 410):
        return NOT_FOUND
    return "" if status > 500 or status in (408, 429) else f"HTTP {status}"


def is_challenge(reply: Reply) -> bool:
    return any(name.lower() in _CHALLENGE_HEADERS for name, _ in reply.headers)


def in_words(answer: str) -> str:
    return f"every URL gives {SAME_PAGE if answer.startswith(SAME_PAGE) else answer}"
