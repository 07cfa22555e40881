"""One robots.txt, as it applies to one agent."""

import codecs
import math
import re
from collections.abc import Iterator
from urllib.parse import quote

from protego import Protego

from focuscrawl.web.locating.urls import normalise

MAX_ROBOTS_BYTES = 512 * 1024
ROBOTS_LIFETIME = 86400.0
ROBOTS_REFUSAL = "robots.txt"

_RECORD = re.compile(
    r"(?:(?P<agent>user[- ]?agent)|(?P<rule>allow|di[as]{1,3}l{1,2}[oa]w)|(?P<sitemap>site-?maps?)"
    r"|crawl[- ]delay|request[- ]rate)(?:\s*:|\s|$)\s*(?P<value>.*)",
    re.I,
)
_PRODUCT_TOKEN = re.compile(r"\*(?!\S)|[a-z_-]+")
_NON_ASCII = re.compile(r"[^\0-\x7f]+")
_HIGH_OCTET = re.compile(r"%([89a-f][0-9a-f])", re.I)
_PRIVATE_USE = 0xE000


class RobotsRules:
    """Protego matches the paths. The groups are chosen here, as it reads them otherwise than RFC 9309 does."""

    def __init__(self, url: str, body: bytes, agent: str) -> None:
        records = list(_records(body))
        self._parser = Protego.parse("\n".join(["User-agent: *", *_lines_for(_product_token(agent), records)]))
        self.sitemaps = tuple(
            filter(None, (normalise(r["value"], url) for r in records if r["sitemap"] and r["value"]))
        )
        rate = self._parser.request_rate("*")
        gaps = (self._parser.crawl_delay("*"), rate.seconds / rate.requests if rate and rate.requests > 0 else None)
        self.delay = max((gap for gap in gaps if gap and gap > 0 and not math.isnan(gap)), default=0.0)

    def allows(self, url: str) -> bool:
        return bool(self._parser.can_fetch(_octets(_escaped(url)), "*"))


def _records(body: bytes) -> Iterator[re.Match[str]]:
    if len(body) > MAX_ROBOTS_BYTES:  # Half a rule could allow or forbid the wrong thing.
        body = body[: max(body.rfind(end, 0, MAX_ROBOTS_BYTES) for end in (b"\n", b"\r")) + 1]
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        body = body.decode("utf-16", "ignore").encode()
    for line in body.lstrip(codecs.BOM_UTF8).splitlines():  # Half a byte order mark goes too.
        words = line.partition(b"#")[0].decode("utf-8", "surrogateescape").split()
        if record := _RECORD.match(_escaped(" ".join(words))):
            yield record


def _lines_for(agent: str, records: list[re.Match[str]]) -> list[str]:
    """Those of the groups that name the agent, or else of the groups for all. Only a rule ends a group's names."""
    lines: dict[str, list[str]] = {}
    group, paced = set[str](), set[str]()  # A delay is meant for the names just above it.
    after_rule = after_name = False
    for record in (record for record in records if not record["sitemap"]):
        if record["agent"]:
            named = {_product_token(record["value"])} & {agent, "*"}
            group, paced = named if after_rule else group | named, paced | named if after_name else named
            lines |= {name: [] for name in named - lines.keys()}
            after_rule = False
        else:
            for name in group if record["rule"] else paced:
                lines[name].append(_octets(record[0]))
            after_rule |= bool(record["rule"])
        after_name = bool(record["agent"])
    return lines.get(agent, lines.get("*", []))


def _product_token(name: str) -> str:
    """The name without the version or comment that may follow it."""
    token = _PRODUCT_TOKEN.search(name.lower())
    return token[0] if token else ""


def _escaped(text: str) -> str:
    return _NON_ASCII.sub(lambda raw: quote(raw[0], errors="surrogateescape"), text)


def _octets(text: str) -> str:
    """Protego takes all octets that are not UTF-8 for the same one, so each gets a character of its own."""
    return _HIGH_OCTET.sub(lambda octet: chr(_PRIVATE_USE + int(octet[1], 16)), text)
