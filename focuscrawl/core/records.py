"""The values that pass between layers. They are named tuples because they cross processes by the million."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import IntEnum, IntFlag, StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Floats = NDArray[Any]
    Ints = NDArray[Any]
else:  # Commands that never compute should not pay for importing NumPy.
    Floats = Ints = Any


REFUSING = (202, 401, 403, 451)  # Statuses with which sites turn robots away. Firewalls send 202 with a browser check.
TEMPORARY_REDIRECTS = (302, 303, 307)  # These often lead to a maintenance or sign-in page.

DEFERRED = "failed for now"  # Why a URL waits for a later run.
IMPORTED = "imported"  # The `place` of a URL that came with its page, and by no link.
FORGOTTEN = "forgotten"  # Why a URL that the user has barred is not fetched.


class Zone(IntFlag):
    """Kinds of network address. Public addresses need no flag."""

    PUBLIC = 0
    LOOPBACK = 1
    PRIVATE = 2
    LINK_LOCAL = 4
    ANY = 7


class Tier(IntEnum):
    """Added to a score between 0 and 1, so that a higher tier always goes first."""

    LINK = 0
    SEED = 2
    EXAMPLE = 4
    FOLLOW_UP = 6
    SPARE = 10  # This tier and those above it belong to a refresh.
    REVISIT = 12
    FRESH = 14


class FetchPurpose(StrEnum):
    """Why a URL is fetched."""

    VISIT = "visit"
    SITEMAP = "sitemap"
    RENDER = "render"
    REVISIT = "revisit"
    CALLBACK = "callback"  # A spider's own request, whose reply is not read as a page.
    CONTROL = "control"  # A stored page, asked for again to see whether its site still serves it.
    GATE = "gate"  # A step of a stored page's temporary redirect, taken for the cookie that it may set.
    PROBE = "probe"  # A known host's robots.txt, asked for to see whether the network is there.
    TERMS = "terms"  # A site's tdmrep.json.


class PatternYield(StrEnum):
    """What a fetch gave a URL pattern."""

    FRESH = "new text"
    STALE = "nothing new"
    LED_ON = "a link to new text"


class Outcome(StrEnum):
    PAGE = "page"
    DUPLICATE = "duplicate"
    REDIRECT = "redirect"
    SITEMAP = "sitemap"
    UNCHANGED = "unchanged"
    UNWANTED = "unwanted file"
    SOFT_404 = "soft 404"
    HTTP_ERROR = "http error"
    NETWORK_ERROR = "network error"
    TOO_LARGE = "too large"
    UNREADABLE = "unreadable"
    NOT_RENDERED = "not rendered"
    ANSWERED = "own request"
    CONTROL = "check for a block"
    EXCEPTION = "exception"  # In a middleware.
    # The request was never sent, or was not for a page, so these cost no budget.
    REFUSED = "refused"
    POSTPONED = "postponed"
    HOST_CLOSED = "host closed"
    PROBED = "probe"

    @property
    def sent(self) -> bool:
        return self not in (Outcome.REFUSED, Outcome.POSTPONED, Outcome.HOST_CLOSED, Outcome.PROBED)


class Cause(StrEnum):
    """Why a request got no usable reply."""

    NAME_NOT_FOUND = "name not found"
    CONNECTION_REFUSED = "connection refused"
    CONNECTION_LOST = "connection lost"
    TIMED_OUT = "timed out"
    CUT_SHORT = "cut short"
    BAD_CERTIFICATE = "bad certificate"
    TLS_FAILED = "TLS failed"
    PROXY_REFUSED = "proxy refused"
    PROXY_DOWN = "the proxy does not answer"
    INVALID_REPLY = "no valid reply"
    RENDERER_DOWN = "renderer down"


class Role(StrEnum):
    CONTENT = "content"
    LISTING = "listing"  # A page that is there to show other pages: a tag, a category or an archive.


class Relation(StrEnum):
    """What a link is to the page that holds it."""

    NONE = ""
    ENTRY = "entry"  # One of the posts that a listing shows.
    SECTION = "section"  # A tag's or a category's page.
    NEXT = "next"  # Another page of the same listing.
    SEARCH = "search"  # A page of results from a site's own search.
    RESULT = "result"  # An entry of such a page.
    SITEMAP = "sitemap"  # One that robots.txt or an index of sitemaps names.
    FEED = "feed"  # The site's feed, or the description of its search.
    GUESS = "guess"  # An address where sites often keep a list of their pages.


class Link(NamedTuple):
    url: str
    anchor: str = ""
    context: str = ""
    place: str = ""  # The link's tag and its ancestors, innermost first.
    hint: str = ""  # The kind of file that the markup promises.
    menu: bool = False
    nofollow: bool = False
    relation: str = Relation.NONE.value
    sections: tuple[str, ...] = ()  # The names of those that an entry is filed under, or a section's own.


class Provenance(NamedTuple):
    """Each is None where the document does not say."""

    published: str | None = None
    author: str | None = None
    license: str | None = None


class Document(NamedTuple):
    """What a response or a local file says."""

    url: str
    kind: str = "html"
    media_type: str = "text/html"
    title: str = ""
    text: str = ""
    language: str = ""
    links: tuple[Link, ...] = ()
    canonical: str = ""
    forward: str = ""  # The target of an immediate meta refresh.
    noindex: bool = False
    nofollow: bool = False
    script_shell: bool = False
    judged_by: str = "text"
    role: str = Role.CONTENT.value
    sections: tuple[str, ...] = ()  # The names of the tags and categories that it is filed under.
    provenance: Provenance = Provenance()
    search: str = ""  # The URL that its search box asks, with {searchTerms} for the words.
    truncated: tuple[str, ...] = ()  # What a limit has cut: "text", "links" or both.
    interjections: tuple[str, ...] = ()  # Short lines that break into its prose and head nothing. They are not stored.
    tags: tuple[str, ...] = ()  # As the site writes them, each once. `sections` has their other spellings too.
    restrictions: tuple[str, ...] = ()  # Those in its own markup and headers, without its site's.


class AnalysedLink(NamedTuple):
    """A link with its words reduced to terms."""

    id: int
    host: str
    link: Link
    anchor_terms: str = ""
    context_terms: str = ""
    url_terms: str = ""
    sections: str = ""  # Keys, as focus.text.analysis.section_keys makes them.


class PageTerms(NamedTuple):
    """A page's words as terms, in order and separated by spaces."""

    title: str
    body: str
    url: str


class TermVector(NamedTuple):
    """A text's TF-IDF vector, at unit length."""

    ids: Ints
    weights: Floats


class Fingerprint(NamedTuple):
    """Fingerprints of a text."""

    digest: str
    minhash: bytes
    shingles: bytes  # A sample with the digits masked, for telling new text from a template.


class PageSample(NamedTuple):
    """What one page can tell of its site's template."""

    id: int
    listing: bool
    lines: Sequence[int]
    title_parts: Sequence[int]
    links: Sequence[int]
    targets: Sequence[int]  # The id of each link's URL.


class AnalysedPage(NamedTuple):
    """A document, analysed and ready to be judged."""

    document: Document
    terms: PageTerms
    links: tuple[AnalysedLink, ...]
    fingerprint: Fingerprint
    sample: PageSample


class UrlRecord(NamedTuple):
    """A known URL and all that its in-links say about it."""

    id: int
    url: str
    host: str
    depth: int = 0
    parent: int = 0
    anchor: str = ""
    anchor_terms: str = ""
    context_terms: str = ""
    url_terms: str = ""
    place: str = ""
    hint: str = ""
    inlinks: int = 0
    menu_links: int = 0
    nofollow_links: int = 0
    relevance: float = 0.0  # Sum of the linking pages' scores when they were fetched.
    sources: bytes = b""  # Some of those pages, packed by focus.evidence.
    barren: int = 0  # Fewest off-topic pages in a row on any path here.
    first_seen: float = 0.0
    last_seen: float = 0.0
    reach: int = 0  # The Zone flags that this URL may resolve to.
    redirects: int = 0
    tier: int = Tier.LINK.value
    purpose: str = FetchPurpose.VISIT.value
    relation: str = Relation.NONE.value
    sections: str = ""


class SiteTemplate(NamedTuple):
    """What recurs across a host's pages. web.template says how it is learned and removed."""

    version: int = 0
    lines: frozenset[int] = frozenset()
    title_parts: frozenset[int] = frozenset()
    links: frozenset[int] = frozenset()  # Each with its place and the words around it.
    targets: frozenset[int] = frozenset()  # The ids of those links' URLs.


class RobotsFile(NamedTuple):
    """One origin's robots.txt. A missing one is empty."""

    url: str
    body: bytes
    age: float = 0.0  # Seconds.


class Lease(NamedTuple):
    """Permission to fetch one URL now."""

    record: UrlRecord
    score: float = 0.0
    token: int = 0
    attempts: int = 0
    etag: str = ""
    modified: str = ""
    asked_before: bool = False
    ticket: int = 0  # Names the spider's own request, for the purpose CALLBACK.
    template: bytes = b""  # See crawl.packed.
    language: str = ""  # That of its host's pages, for the words in a sitemap or a feed.
    robots: RobotsFile | None = None  # From the store, with the first lease of its origin.

    @property
    def key(self) -> int:
        return self.ticket or self.record.id


class Reply(NamedTuple):
    """What the network gave for a lease."""

    status: int = 0
    headers: tuple[tuple[str, str], ...] = ()
    body: bytes = b""

    def header(self, name: str) -> str:
        return next((value for key, value in self.headers if key.lower() == name), "")


class FetchResult(NamedTuple):
    """How a lease ended."""

    lease: Lease
    outcome: Outcome
    detail: str = ""
    reply: Reply = Reply()  # Its body is compressed for the store.
    page: AnalysedPage | None = None
    packed_text: bytes = b""
    links: tuple[AnalysedLink, ...] = ()  # A redirect's target or a sitemap's first entries.
    later_links: tuple[bytes, ...] = ()  # Its other entries, in packed slices.
    search: str = ""  # The template in an OpenSearch description.
    kind: str = ""
    checksum: str = ""
    size: int = 0
    modified_hints: tuple[tuple[int, float], ...] = ()
    zone: int = 0
    seconds: float = 0.0
    ended_at: float | None = None  # When the download ended, by `time.monotonic`.
    crawl_delay: float | None = None
    retry_after: float = 0.0
    sitemaps: tuple[str, ...] = ()
    cause: Cause | None = None
    transient: bool = False  # The failure says more about the host than about the URL, so a retry may work.
    answer: str = ""  # As web.answers sums it up.
    address: str = ""  # The one that the host's name led to.
    sets_cookie: bool = False
    robots: RobotsFile | None = None  # If it was fetched for this lease.
    fetched_at: float = 0.0  # Of an imported page. 0 is now.

    @property
    def may_pass(self) -> bool:
        """Whether this is a failure that a later run may not meet."""
        return self.transient or self.outcome == Outcome.NETWORK_ERROR or self.reply.status in REFUSING


class PageScores(NamedTuple):
    """What the judge and the ranker made of one response."""

    page: float | None = None  # None unless the response was a new page.
    links: Mapping[str, float] = {}
    redirect: str = ""
    will_retry: bool = False
