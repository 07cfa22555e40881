"""The fetched pages and examples that a crawl learns from: a bounded window, so that memory stays flat."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import repeat

import numpy as np
from scipy import sparse

from focuscrawl.core.records import Floats, Ints, TermVector, UrlRecord
from focuscrawl.focus.text.language import TERM_SPACE
from focuscrawl.focus.text.word_vectors import LanguageVectors, WordVectors

WINDOW = 1000
MAX_OUTLINKS = 600
OPENING_CHARS = 400


@dataclass(eq=False, slots=True)
class TrainingPage:
    """A page to learn from. `record` is None for an example that was never fetched."""

    id: int
    vector: TermVector
    opening: str = ""
    language: str = ""
    record: UrlRecord | None = None
    outlinks: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    kind: str = "html"
    score: float = 0.0
    support: float = 0.0  # How far the user's own words and examples speak for it.
    label: bool | None = None
    example: bool = False
    link_features: Floats | None = None  # How its link looked before the fetch.
    embedding: Floats | None = None
    meaning: Floats | None = None  # From word vectors, where `embedding` is from the sentence model.
    listing: bool = False
    sections: tuple[str, ...] = ()  # Keys of those that it is filed under, or of the one that it lists.
    uncovered: Sequence[UrlRecord] = ()  # The URLs that were first seen on a listing, or on a host's first page.

    @property
    def teaches(self) -> bool:
        """Whether it says anything about the topic. A listing does so only on the user's word."""
        return not self.listing or self.label is not None

    @property
    def host(self) -> str:
        return self.record.host if self.record else ""


class PageMemory:
    def __init__(self) -> None:
        self.pages: dict[int, TrainingPage] = {}
        self.seen = 0
        self.graph = LinkGraph(self.pages)
        self.template_targets: dict[str, frozenset[int]] = {}  # By host: the URLs that all its pages link to.

    def add(self, page: TrainingPage) -> None:
        page.outlinks = page.outlinks[:MAX_OUTLINKS]
        self.pages[page.id] = page
        self.seen += page.record is not None

    def fetched(self) -> list[TrainingPage]:
        return [page for page in self.pages.values() if page.record is not None]

    def teaching(self) -> list[TrainingPage]:
        return [page for page in self.pages.values() if page.teaches]

    def trim(self) -> None:
        """Forget the oldest pages of the largest class, so that a dry spell never erases the topic."""
        if len(self.pages) <= WINDOW:
            return
        classes: tuple[list[int], ...] = ([], [], [])
        for page in reversed(self.pages.values()):
            if page.label is None:
                classes[2 if page.listing else page.score >= 0.5].append(page.id)
        while len(self.pages) > WINDOW and max(map(len, classes)) > WINDOW / 5:
            del self.pages[max(classes, key=len).pop()]

    def rebuild_graph(self) -> None:
        self.graph = LinkGraph(self.pages)
        self.graph.extend(self.fetched())


class LinkGraph:
    """For each remembered page, the verdicts on the pages that it links to, as running totals in link order."""

    def __init__(self, pages: dict[int, TrainingPage]) -> None:
        self._pages = pages
        self._score_of = {identity: page.score for identity, page in pages.items() if page.teaches}
        self._row_of: dict[int, int] = {}
        self.scores: Floats = np.zeros(0)
        self.support: Floats = np.zeros(0)
        self.offsets: Ints = np.zeros(1, np.int64)
        self._fetched: Floats = np.zeros(1)
        self._found: Floats = np.zeros(1)

    def extend(self, pages: Sequence[TrainingPage]) -> None:
        if not pages:
            return
        for row, page in enumerate(pages, len(self.scores)):
            self._row_of[page.id] = row
            if page.teaches:
                self._score_of[page.id] = page.score
        targets = np.concatenate([page.outlinks for page in pages]).tolist()
        scores = np.fromiter(map(self._score_of.get, targets, repeat(-1.0)), float, len(targets))
        self.scores = np.append(self.scores, [page.score for page in pages])
        self.support = np.append(self.support, [page.support for page in pages])
        self.offsets = np.append(self.offsets, self.offsets[-1] + np.cumsum([len(v.outlinks) for v in pages]))
        self._fetched = np.append(self._fetched, self._fetched[-1] + np.cumsum(scores >= 0))
        self._found = np.append(self._found, self._found[-1] + np.cumsum(scores.clip(0)))

    def rows(self, ids: Ints) -> Ints:
        """-1 for a page that is not remembered."""
        return np.fromiter(map(self._row_of.get, ids.tolist(), repeat(-1)), np.int64, len(ids))

    def siblings(self, rows: Ints, positions: Ints, radius: int) -> tuple[Floats, Floats]:
        """How many links near each position were fetched, and the sum of their scores."""
        first, end = self.offsets[rows], self.offsets[rows + 1]
        low = np.minimum(first + (positions - radius).clip(0), end)
        high = np.where(rows >= 0, np.minimum(first + positions + radius + 1, end), low)
        return self._fetched[high] - self._fetched[low], self._found[high] - self._found[low]


def term_matrix(vectors: Sequence[TermVector]) -> tuple[sparse.csr_array, Ints]:
    """One row a vector, one column for each term that occurs, and the columns' term ids."""
    ids = np.concatenate([np.zeros(0, np.int32), *(vector.ids for vector in vectors)])
    present = np.zeros(TERM_SPACE, bool)
    present[ids] = True
    terms = np.flatnonzero(present).astype(np.int32)
    column_of = np.empty(TERM_SPACE, np.int32)
    column_of[terms] = np.arange(len(terms))
    columns = column_of[ids]
    weights = np.concatenate([np.zeros(0, np.float32), *(vector.weights for vector in vectors)])
    offsets = np.cumsum([0, *(len(vector.ids) for vector in vectors)])
    return sparse.csr_array((weights, columns, offsets), shape=(len(vectors), len(terms))), terms


def by_term_id(terms: Ints, values: Floats) -> Floats:
    """A table that any term id can index."""
    table = np.zeros(TERM_SPACE, np.float32)
    table[terms] = values
    return table


def adjacency(pages: Sequence[TrainingPage]) -> sparse.csr_array:
    """Entry (i, j) is 1 if visit i links to visit j."""
    row_of = {page.id: row for row, page in enumerate(pages)}
    targets = np.concatenate([np.zeros(0, np.int64), *(page.outlinks for page in pages)]).tolist()
    columns = np.fromiter(map(row_of.get, targets, repeat(-1)), np.int64, len(targets))
    rows = np.repeat(np.arange(len(pages)), [len(page.outlinks) for page in pages])
    kept = columns >= 0
    return sparse.csr_array((np.ones(kept.sum()), (rows[kept], columns[kept])), shape=(len(pages), len(pages)))


def meanings(
    pages: Sequence[TrainingPage], word_vectors: WordVectors
) -> Iterator[tuple[LanguageVectors, Ints, Floats]]:
    """For each language that has word vectors: those, the positions of its pages, and a row for each such page."""
    for language in sorted({page.language for page in pages}):
        if vectors := word_vectors.of(language):
            positions = [number for number, page in enumerate(pages) if page.language == language]
            for page in (pages[number] for number in positions if pages[number].meaning is None):
                page.meaning = vectors.of_vector(page.vector)
            yield vectors, np.array(positions), np.array([pages[number].meaning for number in positions])
