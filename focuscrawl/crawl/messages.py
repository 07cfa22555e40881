"""What passes between the Scrapy side and a running crawl."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from focuscrawl.config.arguments import Arguments
from focuscrawl.config.options import Options
from focuscrawl.core.records import Lease, PageScores, Reply
from focuscrawl.crawl.packed import PackedResult
from focuscrawl.topics.topic import Topic

Item = dict[str, Any]


class RunConfig(NamedTuple):
    topic: Topic
    media: list[str]
    render: str
    credentials: dict[str, tuple[str, str]]
    files_location: str
    link_terms: bool = True  # Without, parsers leave it to the store's process to analyse the links that it wants.


class Progress(NamedTuple):
    sent: int
    budget: int
    found: int
    recent_rate: float
    hosts: int
    queued: int
    latest: list[tuple[float, str, str]]  # Score, title and URL.
    dry: bool


class Delivery(NamedTuple):
    item: Item
    replayed: bool = False  # An earlier run's feed had it already.
    body: bytes = b""  # Of a file that only Scrapy's storage can save.
    maybe_written: bool = False  # An earlier run died while it was writing this.


class OwnRequest(NamedTuple):
    """A request that the spider has yielded."""

    url: str
    ticket: int  # The URL's id, if any plain fetch of that URL would do.
    needs_callback: bool  # It has a callback other than `parse`, an errback or `cb_kwargs`.
    score: float
    depth: int
    parent: int
    reach: int
    redirects: int


class Exchange(NamedTuple):
    results: list[PackedResult]
    own_requests: list[OwnRequest]
    may_lease: bool = True
    with_link_scores: bool = False
    items_awaited: int = 0  # How many more items would reach a CLOSESPIDER limit.
    backlog: int = 0  # Replies that wait for a parser.


class ExchangeReply(NamedTuple):
    scores: list[PageScores]  # One for each result.
    leases: list[Lease]
    deliveries: list[Delivery]
    wait: float  # Seconds until it is worth asking again.
    progress: Progress | None = None
    ending: str = ""


@dataclass
class Summary:
    ending: str
    location: str
    sent: int = 0
    found: int = 0
    collection: int = 0
    queued: int = 0
    pages_left: int | None = None  # An estimate of the on-topic pages among those queued.
    best_hosts: str = ""
    languages: list[tuple[str, int]] = field(default_factory=list)  # With their pages, if nothing was found.
    script_shells: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)
    refusals: dict[str, int] = field(default_factory=dict)
    waiting_hosts: list[tuple[str, str]] = field(default_factory=list)
    changes: Counter[str] | None = None
    failure: str = ""
    has_pages: bool = False


class RunInterface(Protocol):
    """A run as the Scrapy side calls it, in this order."""

    def open(self, arguments: Arguments, options: Options, replay: bool) -> RunConfig:
        """With `replay`, the items of earlier runs are delivered too."""

    def exchange(self, given: Exchange) -> ExchangeReply:
        """Judge the fetched pages, score and queue their links, and lease the next URLs."""

    def flush(self) -> list[Delivery]:
        """The items still held, a batch at a time."""

    def finish(self, ending: str) -> Summary:
        """Give back the leases that were never used."""

    def feeds_written(self) -> Counter[str] | None:
        """The count of each kind of change, in a refresh."""

    def close(self, discard: bool) -> None:
        """With `discard`, a crawl that this run began is removed."""


class ParserInterface(Protocol):
    def configure(self, config: RunConfig, agent: str) -> None:
        """Called once, before any reply."""

    def read_all(self, jobs: list[tuple[Lease, Reply]]) -> list[PackedResult]:
        """One result for each job."""
