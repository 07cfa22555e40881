"""What a running crawl tells the Scrapy side."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from focuscrawl.records import Lease
from focuscrawl.topic import Topic

Item = dict[str, Any]


class Opening(NamedTuple):
    topic: Topic
    media: list[str]
    render: str
    credentials: dict[str, tuple[str, str]]
    files_location: str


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


class Turn(NamedTuple):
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
    script_shells: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)
    refusals: dict[str, int] = field(default_factory=dict)
    waiting_hosts: list[tuple[str, str]] = field(default_factory=list)
    changes: Counter[str] | None = None
    failure: str = ""
