"""A crawl whose URLs are kept in memory, for the add-on, replays and tests."""

from collections.abc import Iterable, Sequence

from focuscrawl.core.records import AnalysedPage, Document, Link, Tier, UrlRecord
from focuscrawl.focus import evidence
from focuscrawl.focus.learner import Learner, PageLinks
from focuscrawl.focus.memory import TrainingPage
from focuscrawl.focus.templates import TemplateLearner
from focuscrawl.focus.text.analysis import analyse_link, analyse_page

_KEPT_DOCUMENTS = 500  # To be read again when their site's template is known.
Scored = list[tuple[UrlRecord, float]]


class MemoryCrawl:
    def __init__(self, learner: Learner) -> None:
        self.learner = learner
        self.waiting: dict[int, UrlRecord] = {}
        self.done: set[int] = set()
        self.templates = TemplateLearner()
        self._latest: dict[int, Document] = {}

    def add(self, url: str, tier: Tier) -> UrlRecord:
        """The record of a URL that is waiting, or else a new one."""
        link = analyse_link(Link(url))
        return self.waiting.setdefault(link.id, evidence.first_record(link, tier))

    def take(self, record: UrlRecord) -> None:
        self.waiting.pop(record.id, None)
        self.done.add(record.id)

    def analyse(self, record: UrlRecord, document: Document) -> AnalysedPage:
        return analyse_page(document, self.templates.of(record.host))

    def read(self, record: UrlRecord, document: Document) -> tuple[TrainingPage, Scored]:
        """The judged page, and the URLs whose priorities it has changed."""
        self.take(record)
        page = self.analyse(record, document)
        self._latest[record.id] = page.document
        if len(self._latest) > _KEPT_DOCUMENTS:
            del self._latest[next(iter(self._latest))]
        if (affected := self.templates.learn(record.host, page.sample)) is not None:
            earlier = {identity: self._latest[identity] for identity in affected if identity in self._latest}
            self.learner.use_template(record.host, self.templates.of(record.host), earlier)
            page = self.analyse(record, document)
        found = self.learner.links_of(record, page, len(self.done))
        assert found.page
        return found.page, self.queue([found])

    def queue(self, fetches: Sequence[PageLinks]) -> Scored:
        self.learner.judge_pages(fetches)
        scored = self.learner.score_links(fetches, self.waiting, self.done)
        self.waiting.update((target.id, target) for target, _ in scored)
        return scored

    def forget(self, ids: Iterable[int]) -> None:
        for identity in ids:
            del self.waiting[identity]
