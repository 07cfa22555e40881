"""What passes between the reader of the files, the parsers and the store's process."""

from collections import Counter
from typing import NamedTuple, Protocol

from focuscrawl.config.arguments import Arguments
from focuscrawl.config.options import Options
from focuscrawl.core.records import Lease, Reply
from focuscrawl.crawl.messages import RunConfig
from focuscrawl.crawl.packed import PackedResult

# The type of a page of which only the text is known. Its body is a line with the title, and then the text.
EXTRACTED_TEXT = "text/x-extracted"
STORED = "stored"  # Every other count is named for why its records were left out.


class Capture(NamedTuple):
    """One page as a file has it."""

    url: str
    reply: Reply
    fetched_at: float = 0.0  # 0 if the file does not say.


class Bookmark(NamedTuple):
    """How far a file has been imported."""

    file: str
    records: int = 0
    finished: bool = False


class ImportSummary(NamedTuple):
    location: str
    collection: int
    queued: int


class ImportInterface(Protocol):
    def open(self, arguments: Arguments, options: Options, on_topic_only: bool) -> RunConfig:
        """Called once, before any other."""

    def bookmark(self, file: str) -> Bookmark:
        """Where an earlier import with the same choices stopped."""

    def admit(self, urls: list[str]) -> list[Lease | str]:
        """For each URL, what its parser needs, or the reason to leave it out."""

    def store(self, results: list[PackedResult], bookmark: Bookmark) -> Counter[str]:
        """Store the pages and the bookmark together, and count what became of the results."""

    def finish(self, ending: str) -> ImportSummary:
        """Bring the verdicts up to date, and close the store."""
