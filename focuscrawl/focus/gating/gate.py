"""May this URL be fetched at all? The answer is a reason to refuse it, or ''."""

from dataclasses import dataclass, field
from urllib.parse import unquote

from focuscrawl.core.records import FORGOTTEN, FetchPurpose, Relation, Tier, UrlRecord
from focuscrawl.focus.gating import traps
from focuscrawl.web.locating.addresses import out_of_reach, zone_of
from focuscrawl.web.locating.bars import Bars
from focuscrawl.web.locating.urls import matches, path_of
from focuscrawl.web.media import FEED, extension_of, kind_of_extension

MAX_REDIRECTS = 10

SCOPE = "out of scope"
MEDIA = "unwanted kind of file"
NOT_ALLOWED = "not matched by allow"
DENIED = "matched by deny"
DEPTH = "beyond DEPTH_LIMIT"
NOFOLLOW = "rel=nofollow"
UNREACHABLE = "its port or scheme did not answer"
STALE_PATTERN = "trap: pattern yields no new text"
IDLE_PARAMETER = "a parameter that changes nothing"
REDIRECT_LOOP = "redirect loop"
# A change of arguments or settings can lift these.
CHANGEABLE = (SCOPE, NOT_ALLOWED, DENIED, MEDIA, DEPTH, NOFOLLOW)


@dataclass
class Gate:
    hosts: frozenset[str] | None = None  # None lets in the whole web.
    subdomains: bool = False
    paths: dict[str, list[str]] = field(default_factory=dict)  # For the hosts of which only a part is in scope.
    allow: str = ""
    deny: str = ""
    media: frozenset[str] = frozenset(("html",))
    max_depth: int = 0
    obey_nofollow: bool = False
    cut_patterns: set[str] = field(default_factory=set)
    reads_feeds: bool = False  # Also where only pages are wanted, and not the files that feeds enclose.
    finds_traps: bool = True
    trials: set[int] = field(default_factory=set)  # URLs that are let through to test a cut.
    bars: Bars = field(default_factory=Bars)

    def refusal(self, record: UrlRecord) -> str:
        if self.bars.covers(record.url):
            return FORGOTTEN
        if reason := out_of_reach(zone_of(record.host) or 0, record.reach):
            return reason
        if record.redirects > MAX_REDIRECTS:
            return "trap: too many redirects"
        if self.deny and matches(self.deny, record.url):
            return DENIED
        if record.depth == 0 or record.tier == Tier.EXAMPLE:  # The user asked for it by name.
            return ""
        if not self.in_scope(record.host):
            return SCOPE
        if record.relation == Relation.FEED and not self.reads_feeds and self.media == {"html"}:
            return MEDIA
        if record.purpose != FetchPurpose.VISIT:
            return ""
        is_search = record.relation == Relation.SEARCH  # Like a sitemap, it lists the pages that are allowed.
        if self.paths and not is_search and not self._in_scope_by_path(record):
            return SCOPE
        if not is_search and not matches(self.allow, record.url):
            return NOT_ALLOWED
        if not self._may_be_wanted(record):
            return MEDIA
        if 0 < self.max_depth < record.depth:
            return DEPTH
        if self.obey_nofollow and 0 < record.inlinks <= record.nofollow_links:
            return NOFOLLOW
        if not self.finds_traps or record.id in self.trials:
            return ""
        if self.cut_patterns and not self.cut_patterns.isdisjoint(traps.patterns_of(record.url)):
            return STALE_PATTERN
        return traps.malformed(record.url)

    def in_scope(self, host: str) -> bool:
        if self.hosts is None or host.removeprefix("www.") in self.hosts:
            return True
        return self.subdomains and any(host.endswith(f".{domain}") for domain in self.hosts)

    def _in_scope_by_path(self, record: UrlRecord) -> bool:
        labels, path = record.host.split("."), unquote(path_of(record.url).partition("?")[0]) + "/"
        domains = (".".join(labels[level:]) for level in range(len(labels)))
        folders = [
            folder for domain in domains if domain in (self.hosts or ()) for folder in self.paths.get(domain, [""])
        ]
        return path.startswith(tuple(f"{unquote(folder)}/" for folder in folders))

    def _may_be_wanted(self, record: UrlRecord) -> bool:
        """Only a link whose every sign points to an unwanted file is refused unseen."""
        signs = {kind_of_extension(extension_of(record.url)), record.hint} - {""}
        if FEED in signs:
            return self.media != {"html"}
        return not signs or "html" in signs or not signs.isdisjoint(self.media)
