"""The default: fitted models price a link by its chance of being on topic, and by what it may uncover otherwise."""

from collections import deque
from collections.abc import Iterator, Sequence

from focuscrawl.core.records import Floats, Relation, UrlRecord
from focuscrawl.focus.context import FocusContext
from focuscrawl.focus.evidence import LISTS
from focuscrawl.focus.memory import WINDOW, TrainingPage
from focuscrawl.focus.ranking.link_features import LinkDescriber
from focuscrawl.focus.ranking.ranker import Ranker
from focuscrawl.focus.ranking.yields import Visit

_KEPT_UNCOVERED = 20
_NEVER_CONTENT = frozenset((*LISTS, Relation.SEARCH))
UNCOVERED_SHARE = 0.7  # What a fetch uncovers might have been found another way, so it counts for only this much.


def may_be_on_topic(record: UrlRecord) -> bool:
    """A sitemap, a feed or a page of search results never is."""
    return record.relation not in _NEVER_CONTENT


class Learned(Ranker):
    parks_barren_paths = True

    def __init__(self, context: FocusContext) -> None:
        super().__init__(context)
        self.describer = LinkDescriber(context)
        self._visits: deque[Visit] = deque(maxlen=WINDOW)
        self._unpriced: list[tuple[Visit, list[int]]] = []  # With the ids that they uncovered, which are scored next.

    def score(self, records: Sequence[UrlRecord]) -> Floats:
        chances, worth = self.prices(records)
        return chances + (1 - chances) * UNCOVERED_SHARE * worth

    def prices(self, records: Sequence[UrlRecord]) -> tuple[Floats, Floats]:
        """Each URL's chance of being on topic, and the finds a request that it leads to if it is not."""
        features = self.describer.describe(records)
        chances = self.context.fitted("chance").chances(features) * list(map(may_be_on_topic, records))
        if self._unpriced:
            chance_of = dict(zip((record.id for record in records), chances.tolist(), strict=True))
            for visit, ids in self._unpriced:
                best = sorted((i for i in ids if i in chance_of), key=chance_of.__getitem__, reverse=True)
                visit.uncovered.update((identity, chance_of[identity]) for identity in best[:_KEPT_UNCOVERED])
                self.describer.yields.add_gain(visit, self.memory.pages)
            self._unpriced, features = [], {**features, **self.describer.yields.gains(records)}
        return chances, self.context.fitted("worth").chances(features)

    def chances(self, records: Sequence[UrlRecord]) -> Floats:
        return self.prices(records)[0]

    def observe_visit(self, record: UrlRecord, page: TrainingPage | None, uncovered: Sequence[UrlRecord]) -> None:
        self._visits.append(visit := self.describer.yields.visit_of(record, page, uncovered))
        self.describer.yields.add(visit)
        if uncovered:
            self._unpriced.append((visit, [found.id for found in uncovered]))

    def learn(self) -> Iterator[None]:
        # Pages that were loaded from the store have no visit. They uncovered those whose parent they are.
        visited, children = {visit.record.id for visit in self._visits}, dict[int, dict[int, float]]()
        loaded = [page for page in self.memory.fetched() if page.id not in visited]
        for page in loaded:
            children.setdefault(page.record.parent if page.record else 0, {})[page.id] = 0.0
        earlier = [Visit(page.record, page, children.get(page.id, {})) for page in loaded if page.record]
        yield from self.describer.fit([*earlier, *self._visits])
