"""Which link is worth a fetch? Every strategy answers through this interface."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from focuscrawl.core.records import Floats, UrlRecord
from focuscrawl.focus.context import FocusContext
from focuscrawl.focus.memory import TrainingPage


class Ranker:
    """A ranker keeps no state that `learn` cannot rebuild from memory, which is how it survives a resume."""

    # The scores say how promising a link is, so it pays to wait for a busy host and to spread over hosts.
    focused: ClassVar[bool] = True
    # Links at the end of a long off-topic path go to the back of the queue.
    parks_barren_paths: ClassVar[bool] = False
    # `learn` can change the scores of queued links.
    learns: ClassVar[bool] = True

    def __init__(self, context: FocusContext) -> None:
        self.context = context
        self.memory = context.memory

    def score(self, records: Sequence[UrlRecord]) -> Floats:
        """A number between 0 and 1 for each URL; the highest is fetched first."""
        raise NotImplementedError

    def chances(self, records: Sequence[UrlRecord]) -> Floats | None:
        """Each URL's chance of being on topic, if this ranker's numbers are chances."""
        return None

    def observe(self, pages: Sequence[TrainingPage]) -> None:
        """Take note of pages just judged, before their links are scored."""

    def observe_visit(self, record: UrlRecord, page: TrainingPage | None, uncovered: Sequence[UrlRecord]) -> None:
        """Take note of any fetch, and of the URLs that it was the first to tell of, before those are scored."""

    def observe_kind(self, record: UrlRecord, kind: str, content_type: str = "") -> None:
        """Take note of what kind of file a link led to."""

    def learn(self) -> Iterator[None]:
        """Refit on the remembered pages, which have just been judged again. Yield between long steps."""
        yield from ()
