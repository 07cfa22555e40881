"""One robots.txt, as it applies to one agent."""

import codecs
import math
import re
from collections.abc import Iterator
from itertools import takewhile
from urllib.parse import quote, unquote

from protego import Protego

from focuscrawl.web.locating.urls import normalise, path_of

DEFAULT_AGENT = "focuscrawl"
MAX_ROBOTS_BYTES = 512 * 1024
ROBOTS_LIFETIME = 86400.0
ROBOTS_REFUSAL = "robots.txt"

_RECORD = re.compile(
    r"(?:(?P<agent>user[- ]?agent)|(?P<rule>allow|di[as]{1,3}l{1,2}[oa]w)|(?P<sitemap>site-?maps?)"
    r"|(?P<preference>content-usage|content-signal)s?|(?P<licence>license)"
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
        ours = _records_for(_product_token(agent), records)
        self._parser = Protego.parse(
            "\n".join(["User-agent: *", *(_octets(r[0]) for r in ours if not r["preference"])])
        )
        above_the_groups = takewhile(lambda record: not record["agent"], records)
        self._preferences = [_preference_in(r) for r in (*above_the_groups, *ours) if r["preference"]]
        self.names_a_licence = any(r["licence"] and r["value"].lower().startswith("http") for r in records)
        self.sitemaps = tuple(
            filter(None, (normalise(r["value"], url) for r in records if r["sitemap"] and r["value"]))
        )
        rate = self._parser.request_rate("*")
        gaps = (self._parser.crawl_delay("*"), rate.seconds / rate.requests if rate and rate.requests > 0 else None)
        self.delay = max((gap for gap in gaps if gap and gap > 0 and not math.isnan(gap)), default=0.0)

    def allows(self, url: str) -> bool:
        return bool(self._parser.can_fetch(_octets(_escaped(url)), "*"))

    def preferences(self, field: str, url: str) -> list[str]:
        """The values of the Content-Usage or Content-Signal lines whose paths match the URL the longest."""
        found = [
            (len(path), value) for name, path, value in self._preferences if name == field and path_matches(path, url)
        ]
        longest = max((length for length, _ in found), default=0)
        return [value for length, value in found if length == longest]


def path_matches(pattern: str, url: str) -> bool:
    """Whether the URL's path starts as the pattern does, where * is any text and a last $ is the end."""
    path, (first, *others) = unquote(path_of(url)) + "\n", unquote(re.sub(r"\$\Z", "\n", pattern)).split("*")
    position = len(first)
    for piece in others:  # A regular expression could take exponential time here.
        if (position := path.find(piece, position)) < 0:
            return False
        position += len(piece)
    return path.startswith(first)


def _preference_in(record: re.Match[str]) -> tuple[str, str, str]:
    """Its field, its path and its value."""
    path, _, value = record["value"].partition(" ") if record["value"].startswith("/") else ("", "", record["value"])
    return record["preference"].lower(), path, value


def _records(body: bytes) -> Iterator[re.Match[str]]:
    if len(body) > MAX_ROBOTS_BYTES:  # Half a rule could allow or forbid the wrong thing.
        body = body[: max(body.rfind(end, 0, MAX_ROBOTS_BYTES) for end in (b"\n", b"\r")) + 1]
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        body = body.decode("utf-16", "ignore").encode()
    for line in body.lstrip(codecs.BOM_UTF8).splitlines():  # Half a byte order mark goes too.
        words = line.partition(b"#")[0].decode("utf-8", "surrogateescape").split()
        if record := _RECORD.match(_escaped(" ".join(words))):
            yield record


def _records_for(agent: str, records: list[re.Match[str]]) -> list[re.Match[str]]:
    """Those of the groups that name the agent, or else of the groups for all. Only a rule ends a group's names."""
    lines: dict[str, list[re.Match[str]]] = {}
    group, paced = set[str](), set[str]()  # A delay or a preference is meant for the names just above it.
    after_rule = after_name = False
    for record in (record for record in records if not (record["sitemap"] or record["licence"])):
        if record["agent"]:
            named = {_product_token(record["value"])} & {agent, "*"}
            group, paced = named if after_rule else group | named, paced | named if after_name else named
            lines |= {name: [] for name in named - lines.keys()}
            after_rule = False
        else:
            for name in group if record["rule"] else paced:
                lines[name].append(record)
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
