"""Which link is worth a fetch? Every strategy answers through this interface."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from focuscrawl.core.errors import Warn
from focuscrawl.core.records import Floats, UrlRecord
from focuscrawl.focus.calibration import Calibration
from focuscrawl.focus.judging.sections import SectionEvidence
from focuscrawl.focus.memory import PageMemory, TrainingPage
from focuscrawl.focus.model import Model
from focuscrawl.focus.text.features import FeatureExtractor
from focuscrawl.focus.text.word_vectors import WordVectors

if TYPE_CHECKING:
    from focuscrawl.focus.semantic import Embedder


@dataclass(frozen=True)
class RankerContext:
    """What a ranker may draw on."""

    extractor: FeatureExtractor
    memory: PageMemory
    weights: Calibration
    model: Model | None = None
    embedder: "Embedder | None" = None
    wordnet_folder: str = ""
    warn: Warn = print

    @cached_property
    def word_vectors(self) -> WordVectors:
        return WordVectors(self.extractor)

    @cached_property
    def sections(self) -> SectionEvidence:
        return SectionEvidence(self.extractor, self.word_vectors)


class Ranker:
    """A ranker keeps no state that `learn` cannot rebuild from memory, which is how it survives a resume."""

    # The scores say how promising a link is, so it pays to wait for a busy host and to spread over hosts.
    focused: ClassVar[bool] = True
    # Links at the end of a long off-topic path go to the back of the queue.
    parks_barren_paths: ClassVar[bool] = False
    # `learn` can change the scores of queued links.
    learns: ClassVar[bool] = True

    def __init__(self, context: RankerContext) -> None:
        self.context = context
        self.memory = context.memory

    def score(self, records: Sequence[UrlRecord]) -> Floats:
        """A number between 0 and 1 for each URL; the highest is fetched first."""
        raise NotImplementedError

    def cool_down(self) -> None:
        """Until `warm_up`, learn only what needs nothing to be loaded."""

    def warm_up(self) -> None:
        """Start loading whatever the first refit will need, without waiting for it."""

    def observe(self, pages: Sequence[TrainingPage]) -> None:
        """Take note of pages just judged, before their links are scored."""

    def observe_uncovered(self, page: TrainingPage) -> None:
        """Take note of what a page just observed has uncovered, before its links are scored."""

    def observe_failure(self, record: UrlRecord) -> None:
        """Take note of a link that gave no page."""

    def observe_kind(self, record: UrlRecord, kind: str, content_type: str = "") -> None:
        """Take note of what kind of file a link led to."""

    def learn(self) -> Iterator[None]:
        """Refit on the remembered pages, which have just been judged again. Yield between long steps."""
        yield from ()
