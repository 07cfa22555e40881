"""Resolve links as a browser does, and give each page one spelling and one id."""

import re
from functools import lru_cache
from hashlib import blake2b
from urllib.parse import quote, unquote, urlsplit

from ada_url import join_url, normalize_url

MAX_URL_LENGTH = 2000

_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")
_HARMLESS = re.compile(r"%(?:2[1789AC]|3A|40|5[BDE]|7C)")
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid|sessionid|sid)=[^/;]*|/\((?:[ASF]\(\w+\))+\)(?=/)", re.I)
_NOISE_PARAMETER = re.compile(
    r"(?:utm_\w+|[dgf]b?clid|gbraid|wbraid|msclkid|yclid|twclid|ttclid|igshid|mc_[ce]id|_ga|_gl|_hs(?:enc|mi)|mkt_tok"
    r"|pk_(?:campaign|kwd|source|medium)|mtm_\w+|jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid)(?:=|$)"
    r"|_=\d+$",  # It only defeats caches.
    re.I,
)
# These names also number real things, such as a story, so even a value that looks like a token is only a guess.
LIKELY_SESSION = re.compile(
    r"(?:sid|sess|sessid|session|session_?id)=(?:(?=[\w-]*\d)(?=[\w-]*[a-z])\w{8,}[\w-]*|\w{16,})$|s=[0-9a-f]{32}$",
    re.I,
)
_PASSWORD = re.compile(r"(://[^\s/:@]{0,200}):[^\s/]{1,200}@")
_PASSWORD_PARAMETER = re.compile(r"([?&]password=)[^&\s]*")


def resolve(href: str, base: str | None = None) -> str | None:
    """The absolute http(s) URL that a browser would make of a link, or None."""
    try:
        url = join_url(base, href) if base else normalize_url(href)
    except (ValueError, UnicodeError):
        return None
    return url if url.startswith(("http://", "https://")) else None


def normalise(href: str, base: str | None = None, encoding: str = "utf-8") -> str | None:
    """The URL as a browser would send it, without credentials, tracking parameters or certain session ids."""
    if len(href) > 2 * MAX_URL_LENGTH:
        return None
    if encoding != "utf-8" and "?" in href and not href.isascii():
        href = _encode_query(href, encoding)
    url = resolve(href, base)
    return _tidy(url.partition("#")[0]) if url else None


def _encode_query(href: str, encoding: str) -> str:
    """Browsers send a query in the encoding of the page that holds the link."""
    path, _, query = href.partition("?")
    if encoding.startswith("utf"):
        return href
    return path + "?" + re.sub(r"[^\x00-\x7f]+", lambda m: quote(m[0], encoding=encoding, errors="replace"), query)


def _tidy(url: str) -> str | None:
    scheme, _, rest = url.partition("://")
    authority, _, rest = rest.partition("/")
    path, _, query = ("/" + rest).partition("?")
    if ";" in path or "(" in path:
        path = _PATH_SESSION.sub("", path)
    if query:
        query = "&".join(part for part in query.split("&") if not _NOISE_PARAMETER.match(part))
    authority = authority.rpartition("@")[2]
    if authority.endswith(".") or ".:" in authority:
        authority = re.sub(r"\.+(?=(:\d+)?$)", "", authority)
    url = f"{scheme}://{authority}{path}{'?' if query else ''}{query}"
    return url if len(url) <= MAX_URL_LENGTH and authority[:1] not in ("", ":", ".") else None


def _normal_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if _UNRESERVED.match(character) else escape[0].upper()


@lru_cache(maxsize=10_000)  # Most links of a site recur.
def url_id(url: str) -> int:
    """A 63-bit id that every worker computes alike. It ignores parameter order and optional escapes."""
    if "%" in url:
        url = _ESCAPE.sub(_normal_escape, url)
    path, _, query = url.partition("?")
    if "&" in query:
        parts = sorted(filter(None, query.split("&")), key=lambda part: part.partition("=")[0])
        url = f"{path}?{'&'.join(parts)}" if parts else path
    if "%" in url:
        url = _HARMLESS.sub(lambda escape: unquote(escape[0]), url)
    return int.from_bytes(blake2b(url.encode(), digest_size=8).digest()) >> 1


def matches(pattern: str, url: str) -> bool:
    """Anywhere in the URL, as it is sent or as an address bar shows it."""
    return not pattern or bool(re.search(pattern, url) or re.search(pattern, unquote(url)))


def origin_of(url: str) -> str:
    return url[: url.index("/", 8)]


def path_of(url: str) -> str:
    """The path and the query."""
    return url[url.index("/", 8) :]


def host_of(url: str) -> str:
    authority = origin_of(url).partition("://")[2]
    return authority[: authority.index("]") + 1] if authority[0] == "[" else authority.partition(":")[0]


def credentials_of(href: str) -> tuple[str, str] | None:
    parts = urlsplit(resolve(href) or "")
    return (unquote(parts.username), unquote(parts.password or "")) if parts.username else None


def hide_passwords(text: str) -> str:
    if "://" not in text:
        return text
    text = _PASSWORD.sub(r"\1:***@", text) if "@" in text else text
    return _PASSWORD_PARAMETER.sub(r"\1***", text) if "password=" in text else text
