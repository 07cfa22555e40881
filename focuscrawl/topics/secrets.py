"""The headers and cookies that the user has given for particular hosts. No message here quotes a value."""

import json
import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from focuscrawl.core.errors import FocusError
from focuscrawl.topics.userfiles import read_bytes, text_of
from focuscrawl.web.locating.urls import host_of, normalise, origin_of, path_of

HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_SECRET_NAME = re.compile(r"auth|cookie|token|secret|key|session|password", re.I)
_COOKIE_LINE = re.compile(
    r"(?:#HttpOnly_)?(\S+)\t(true|false)\t(/\S*)\t(true|false)\t(-?\d*)(?:\.\d+)?\t([^\t]*)\t?([^\t]*)", re.I
)
_USAGE = 'FOCUS_HEADERS must look like {"example.org": {"Name": "value"}}'


class _Cookie(NamedTuple):
    subdomains: bool
    path: str
    secure: bool
    pair: str


class Secrets:
    def __init__(self, headers: object, cookie_file: object) -> None:
        self._headers = _read_headers(headers or {})
        self._cookies = _read_cookies(Path(str(cookie_file)).expanduser()) if cookie_file else {}

    @property
    def domains(self) -> tuple[str, ...]:
        return (*(host_of(f"http://{site.rpartition('://')[2]}/") for site in self._headers), *self._cookies)

    def headers_for(self, url: str) -> dict[str, str]:
        if not (self._headers or self._cookies):
            return {}
        host, origin, headers = host_of(url), origin_of(url), dict[str, str]()
        for key in (host, origin.partition("://")[2], origin):
            headers |= self._headers.get(key, {})
        if pairs := self._cookies_for(host, path_of(url).partition("?")[0], origin.startswith("https")):
            headers["Cookie"] = "; ".join(filter(None, [*pairs, headers.get("Cookie")]))
        return headers

    def _cookies_for(self, host: str, path: str, secure: bool) -> list[str]:
        labels = host.split(".")
        return [
            cookie.pair
            for level in range(max(1, len(labels) - 1))
            for cookie in self._cookies.get(".".join(labels[level:]), ())
            if (cookie.subdomains or not level)
            and (secure or not cookie.secure)
            and f"{path}/".startswith(cookie.path.rstrip("/") + "/")
        ]


def merged_cookies(older: bytes | None, newer: bytes | None) -> bytes:
    pairs = [pair.strip() for header in (older, newer) for pair in (header or b"").split(b";") if pair.strip()]
    return b"; ".join({pair.partition(b"=")[0]: pair for pair in pairs}.values())


def secrets_sent_everywhere(default_headers: Mapping[str, object]) -> list[str]:
    """Warnings."""
    return [
        f"DEFAULT_REQUEST_HEADERS sends {name} to every site that is crawled; FOCUS_HEADERS sends it to one"
        for name, value in default_headers.items()
        if value and _SECRET_NAME.search(str(name))
    ]


def _read_headers(given: object) -> dict[str, dict[str, str]]:
    try:
        table = json.loads(given) if isinstance(given, str) else given
    except ValueError:
        raise FocusError(f"{_USAGE}, in JSON") from None
    if not isinstance(table, Mapping) or not all(isinstance(headers, Mapping) for headers in table.values()):
        raise FocusError(_USAGE)
    by_site = {}
    for site, headers in table.items():
        url = normalise(site if "://" in str(site) else f"http://{site}")
        if url is None or path_of(url) != "/" or "*" in url:
            raise FocusError(f"{_USAGE}; each key is one host, with no path or wildcard")
        for name, value in headers.items():
            if not HEADER_NAME.fullmatch(name) or not isinstance(value, str | int) or not str(value).isprintable():
                raise FocusError(f"FOCUS_HEADERS has a header for {host_of(url)} whose name or value cannot be sent")
        key = origin_of(url) if "://" in site else origin_of(url).partition("://")[2]
        by_site[key] = {name.title(): str(value) for name, value in headers.items()}
    return by_site


def _read_cookies(path: Path) -> dict[str, list[_Cookie]]:
    """Netscape's format. Python's own reader refuses it once an editor has touched the first line or the tabs."""
    cookies: dict[str, list[_Cookie]] = {}
    for number, line in enumerate(map(str.strip, text_of(read_bytes(path), str(path)).split("\n")), 1):
        if not line or (line[0] == "#" and not line.startswith("#HttpOnly_")):
            continue
        fields = line.split("\t") if "\t" in line else line.split(None, 6)
        if not (match := _COOKIE_LINE.fullmatch("\t".join(field.strip() for field in fields))):
            raise FocusError(f"{path}, line {number}: not a cookie in the Netscape format of cookies.txt")
        domain, subdomains, folder, secure, expiry, name, value = match.groups()
        if not 0 < int(expiry.rstrip("-") or 0) < time.time():
            cookie = _Cookie(
                subdomains.lower() == "true", folder, secure.lower() == "true", f"{name}={value}" if name else value
            )
            cookies.setdefault(domain.lstrip(".").lower(), []).append(cookie)
    if not cookies:
        raise FocusError(f"{path} holds no cookie that is still valid; export it from your browser again")
    return cookies
