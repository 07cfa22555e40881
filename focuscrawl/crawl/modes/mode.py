"""What differs between discovering pages and refreshing them."""

from collections.abc import Container
from typing import ClassVar

from focuscrawl.crawl.modes.feeding import Feed
from focuscrawl.crawl.start import OpenedCrawl
from focuscrawl.crawl.tally import RunTally
from focuscrawl.store.queue.pace import Pace
from focuscrawl.store.queue.urls import QueueEntry


class Mode:
    discovers: ClassVar[bool]  # Whether it takes seeds, and may stop for lack of finds.
    follows_sitemaps: bool  # Whether it reads the sitemaps that robots.txt names.
    robots_since = 0.0  # A stored robots.txt that is older is fetched again, even within its day.
    feed: Feed

    def __init__(self, crawl: OpenedCrawl, replay: bool) -> None:
        """With `replay`, a feed wants what earlier runs found too."""
        self.crawl, self.store = crawl, crawl.store

    def pace(self, usual: Pace) -> Pace:
        return usual

    def prepare_queue(self) -> None:
        """Called once, before the first lease."""

    def place(self, entries: list[QueueEntry], known: Container[int]) -> list[QueueEntry]:
        """Where scored URLs go in the queue. `known` holds those that were there already."""
        return entries

    def note_new_page(self, identity: int) -> None:
        """Called in the transaction that stores the page."""

    def finish(self) -> None:
        """Called once no request is open any more."""

    def failure(self, tally: RunTally, ending: str) -> str:
        """Why a run achieved nothing, or ''."""
        raise NotImplementedError
