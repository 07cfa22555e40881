"""The fetched pages and examples that a crawl learns from: a bounded window, so that memory stays flat."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import repeat

import numpy as np
from scipy import sparse

from focuscrawl.focus.text import TERM_SPACE
from focuscrawl.records import Bag, Floats, Ints, Lead

WINDOW = 1000
MAX_OUTLINKS = 600
OPENING_CHARS = 400


@dataclass(eq=False, slots=True)
class Visit:
    """A page to learn from. `lead` is None for an example that was never fetched."""

    id: int
    bag: Bag
    opening: str = ""
    language: str = ""
    lead: Lead | None = None
    outlinks: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    kind: str = "html"
    score: float = 0.0
    support: float = 0.0  # How far the user's own words and examples speak for it.
    label: bool | None = None
    example: bool = False
    link_features: Floats | None = None  # How its link looked before the fetch.
    embedding: Floats | None = None


class Memory:
    def __init__(self) -> None:
        self.visits: dict[int, Visit] = {}
        self.seen = 0
        self.graph = Graph(self.visits)

    def add(self, visit: Visit) -> None:
        visit.outlinks = visit.outlinks[:MAX_OUTLINKS]
        self.visits[visit.id] = visit
        self.seen += visit.lead is not None

    def fetched(self) -> list[Visit]:
        return [visit for visit in self.visits.values() if visit.lead is not None]

    def trim(self) -> None:
        """Forget the oldest pages of the larger class, so that a dry spell never erases the topic."""
        if len(self.visits) <= WINDOW:
            return
        classes: tuple[list[int], list[int]] = ([], [])
        for visit in reversed(self.visits.values()):
            if visit.label is None:
                classes[visit.score >= 0.5].append(visit.id)
        while len(self.visits) > WINDOW and max(map(len, classes)) > WINDOW / 4:
            del self.visits[max(classes, key=len).pop()]

    def rebuild_graph(self) -> None:
        self.graph = Graph(self.visits)
        self.graph.extend(self.fetched())


class Graph:
    """For each remembered page, the verdicts on the pages that it links to, as running totals in link order."""

    def __init__(self, visits: dict[int, Visit]) -> None:
        self._visits = visits
        self._score_of = {identity: visit.score for identity, visit in visits.items()}
        self._row_of: dict[int, int] = {}
        self.scores: Floats = np.zeros(0)
        self.support: Floats = np.zeros(0)
        self.offsets: Ints = np.zeros(1, np.int64)
        self._fetched: Floats = np.zeros(1)
        self._found: Floats = np.zeros(1)

    def extend(self, visits: Sequence[Visit]) -> None:
        if not visits:
            return
        for row, visit in enumerate(visits, len(self.scores)):
            self._row_of[visit.id] = row
            self._score_of[visit.id] = visit.score
        targets = np.concatenate([visit.outlinks for visit in visits]).tolist()
        scores = np.fromiter(map(self._score_of.get, targets, repeat(-1.0)), float, len(targets))
        self.scores = np.append(self.scores, [visit.score for visit in visits])
        self.support = np.append(self.support, [visit.support for visit in visits])
        self.offsets = np.append(self.offsets, self.offsets[-1] + np.cumsum([len(v.outlinks) for v in visits]))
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


def term_matrix(bags: Sequence[Bag]) -> tuple[sparse.csr_array, Ints]:
    """One row a bag, one column for each term that occurs, and the columns' term ids."""
    ids = np.concatenate([np.zeros(0, np.int32), *(bag.ids for bag in bags)])
    present = np.zeros(TERM_SPACE, bool)
    present[ids] = True
    terms = np.flatnonzero(present).astype(np.int32)
    column_of = np.empty(TERM_SPACE, np.int32)
    column_of[terms] = np.arange(len(terms))
    columns = column_of[ids]
    weights = np.concatenate([np.zeros(0, np.float32), *(bag.weights for bag in bags)])
    offsets = np.cumsum([0, *(len(bag.ids) for bag in bags)])
    return sparse.csr_array((weights, columns, offsets), shape=(len(bags), len(terms))), terms


def by_term_id(terms: Ints, values: Floats) -> Floats:
    """A table that any term id can index."""
    table = np.zeros(TERM_SPACE, np.float32)
    table[terms] = values
    return table


def adjacency(visits: Sequence[Visit]) -> sparse.csr_array:
    """Entry (i, j) is 1 if visit i links to visit j."""
    row_of = {visit.id: row for row, visit in enumerate(visits)}
    targets = np.concatenate([np.zeros(0, np.int64), *(visit.outlinks for visit in visits)]).tolist()
    columns = np.fromiter(map(row_of.get, targets, repeat(-1)), np.int64, len(targets))
    rows = np.repeat(np.arange(len(visits)), [len(visit.outlinks) for visit in visits])
    kept = columns >= 0
    return sparse.csr_array((np.ones(kept.sum()), (rows[kept], columns[kept])), shape=(len(visits), len(visits)))
