"""The fetched pages and examples that a crawl learns from: a bounded window, so that memory stays flat."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import repeat
from typing import Any

import numpy as np
from cachetools import LRUCache
from scipy import sparse

from focuscrawl.core.records import Document, Floats, Ints, PageTerms, Relation, Role, TermVector, Tier, UrlRecord
from focuscrawl.focus.text.analysis import section_keys, terms_of
from focuscrawl.focus.text.language import language_of
from focuscrawl.focus.text.lexicon import TERM_SPACE, TermTable, ids_of
from focuscrawl.focus.text.word_vectors import unit_rows, word_vectors

ON_TOPIC = 0.5
WINDOW = 1000
MAX_OUTLINKS = 1000
ENTRIES = (Relation.ENTRY, Relation.RESULT)
_OPENING_CHARS = 400
_VECTOR_TERMS = 300
_TITLE_WEIGHT = 3
_REMEMBERED_HOSTS = 10_000


@dataclass(eq=False, slots=True)
class TrainingPage:
    """A page to learn from. `record` is None for an example that was never fetched."""

    id: int
    language: str = ""
    record: UrlRecord | None = None
    outlinks: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    kind: str = "html"
    score: float = 0.0
    label: bool | None = None
    example: bool = False
    listing: bool = False
    sections: tuple[str, ...] = ()  # Keys of those that it is filed under, or of the one that it lists.
    shown: Sequence[UrlRecord] = ()  # The entries of a listing.
    # `read` sets the rest.
    title: Ints = field(init=False)
    body: Ints = field(init=False)
    url: Ints = field(init=False)
    vector: TermVector = field(init=False)
    meaning: Floats = field(init=False)
    opening: str = ""
    foreign: bool = False  # Its language is not among those to collect.
    ruled_out: str = ""  # Why the user's own logic excludes it.
    cache: dict[object, Any] = field(default_factory=dict)  # What has been worked out from its text.

    def read(self, document: Document, terms: PageTerms | None = None) -> "TrainingPage":
        self.title, self.body, self.url = map(ids_of, terms or terms_of(document))
        self.vector = vector_of(np.concatenate([self.body, *[self.title] * _TITLE_WEIGHT]), self.language)
        self.meaning = word_vectors(language_of(self.language).code).of_vector(self.vector)
        self.opening, self.cache = f"{document.title}. {document.text[:_OPENING_CHARS]}", {}
        return self

    @property
    def teaches(self) -> bool:
        """Whether it says anything about the topic. A listing does so only on the user's word."""
        return not self.listing or self.label is not None

    @property
    def reward(self) -> float:
        """What its fetch added to the collection."""
        return self.score * (self.teaches and not self.foreign)

    @property
    def host(self) -> str:
        return self.record.host if self.record else ""


def fetched_page(record: UrlRecord, document: Document, outlinks: Ints) -> TrainingPage:
    page = TrainingPage(record.id, document.language, record, outlinks[:MAX_OUTLINKS], document.kind)
    if record.tier == Tier.EXAMPLE:
        page.label = page.example = True
    page.listing = document.role == Role.LISTING
    # A post is also filed under the sections whose listings show it, and a listing's name may be only in its link.
    by_link = record.sections.split() if page.listing != (record.relation in ENTRIES) else []
    page.sections = tuple(dict.fromkeys([*section_keys(document.sections, document.language), *by_link]))
    return page


def vector_of(ids: Ints, language: str) -> TermVector:
    """Its weightiest terms. Of those that weigh the same, the earlier ones are kept."""
    # Sorting numbers that carry a position in their low half is several times as fast as a stable sort.
    placed = np.sort(ids.astype(np.int64) << 32 | np.arange(len(ids)))
    edges = np.append(np.diff(placed >> 32, prepend=-1).nonzero()[0], len(ids))
    first = placed[edges[:-1]] & 0xFFFFFFFF
    weights = (1 + np.log(edges[1:] - edges[:-1], dtype=np.float32)) * _idf_table(language)[ids[first]]
    kept = (-weights.view(np.int32).astype(np.int64) << 32 | first).argsort()[:_VECTOR_TERMS]
    return TermVector(ids[first[kept]], unit_rows(weights[kept]))


@lru_cache(maxsize=12)
def _idf_table(language: str) -> TermTable:
    return TermTable(language_of(language).idf)


class PageMemory:
    def __init__(self) -> None:
        self.pages: dict[int, TrainingPage] = {}
        self.seen = 0
        self.graph = LinkGraph([], {})
        self.template_targets: dict[str, frozenset[int]] = {}  # By host: the URLs that all its pages link to.
        self.given_languages: set[str] = set()  # Those of the user's seeds and examples.
        self._languages: LRUCache[str, str] = LRUCache(_REMEMBERED_HOSTS)

    def add(self, page: TrainingPage) -> None:
        self.pages[page.id] = page
        self.seen += page.record is not None
        if page.language and page.record:
            self._languages[page.host] = self._languages[""] = page.language

    def note_language(self, page: TrainingPage) -> None:
        """A start page with no text leaves the choice to the first page that has one."""
        if (
            page.language
            and page.id
            and (page.record is None or page.example or not page.record.depth or not self.given_languages)
        ):
            self.given_languages.add(page.language)

    def language_of(self, host: str) -> str:
        """That of the host's latest page, or else of the crawl's."""
        return self._languages.get(host) or self._languages.get("", "")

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
                classes[2 if page.listing else page.score >= ON_TOPIC].append(page.id)
        while len(self.pages) > WINDOW and max(map(len, classes)) > WINDOW / 5:
            del self.pages[max(classes, key=len).pop()]

    def rebuild_graph(self) -> None:
        self.graph = LinkGraph(self.fetched(), {page.id: page.score for page in self.teaching()})


class LinkGraph:
    """For each remembered page, the scores of the pages that it links to, as running totals in link order."""

    def __init__(self, pages: Sequence[TrainingPage], scores: Mapping[int, float]) -> None:
        self._score_of = dict(scores)
        self._row_of: dict[int, int] = {}
        self.scores: Floats = np.zeros(0)
        self._offsets: Ints = np.zeros(1, np.int64)
        self._fetched: Floats = np.zeros(1)
        self._found: Floats = np.zeros(1)
        self._add_rows(pages)

    def extend(self, pages: Sequence[TrainingPage]) -> None:
        self._score_of.update((page.id, page.score) for page in pages if page.teaches)
        self._add_rows(pages)

    def scores_of(self, ids: Ints) -> Floats:
        """-1 for a page that has no score."""
        return np.fromiter(map(self._score_of.get, ids.tolist(), repeat(-1.0)), float, len(ids))

    def rows(self, ids: Ints) -> Ints:
        """-1 for a page that is not remembered."""
        return np.fromiter(map(self._row_of.get, ids.tolist(), repeat(-1)), np.int64, len(ids))

    def siblings(self, rows: Ints, positions: Ints, radius: int | Ints) -> tuple[Floats, Floats]:
        """How many links near each position were fetched, and the sum of their scores. A column of radii gives rows."""
        first, end = self._offsets[rows], self._offsets[rows + 1]
        low = np.minimum(first + np.maximum(positions - radius, 0), end)
        high = np.where(rows >= 0, np.minimum(first + positions + radius + 1, end), low)
        return self._fetched[high] - self._fetched[low], self._found[high] - self._found[low]

    def _add_rows(self, pages: Sequence[TrainingPage]) -> None:
        if not pages:
            return
        self._row_of.update((page.id, row) for row, page in enumerate(pages, len(self.scores)))
        scores = self.scores_of(np.concatenate([page.outlinks for page in pages]))
        self.scores = np.append(self.scores, [page.score for page in pages])
        self._offsets = np.append(self._offsets, self._offsets[-1] + np.cumsum([len(v.outlinks) for v in pages]))
        self._fetched = np.append(self._fetched, self._fetched[-1] + np.cumsum(scores >= 0))
        self._found = np.append(self._found, self._found[-1] + np.cumsum(scores.clip(0)))


def by_term_id(terms: Ints, values: Floats) -> Floats:
    """A table that any term id can index."""
    table = np.zeros(TERM_SPACE, np.float32)
    table[terms] = values
    return table


def adjacency(pages: Sequence[TrainingPage]) -> sparse.csr_array:
    """Entry (i, j) is 1 if page i links to page j."""
    row_of = {page.id: row for row, page in enumerate(pages)}
    targets = np.concatenate([np.zeros(0, np.int64), *(page.outlinks for page in pages)]).tolist()
    columns = np.fromiter(map(row_of.get, targets, repeat(-1)), np.int64, len(targets))
    rows = np.repeat(np.arange(len(pages)), [len(page.outlinks) for page in pages])
    kept = columns >= 0
    return sparse.csr_array((np.ones(kept.sum()), (rows[kept], columns[kept])), shape=(len(pages), len(pages)))
