"""A crawl whose URLs are kept in memory, for the add-on, replays and tests."""

from collections.abc import Iterable

from focuscrawl.core.records import Document, Link, Tier, UrlRecord
from focuscrawl.focus.learner import Learner, links_of_page
from focuscrawl.focus.memory import TrainingPage
from focuscrawl.focus.ranking import evidence
from focuscrawl.focus.templates import TemplateLearner

_KEPT_DOCUMENTS = 500  # To be read again when their site's template is known.


class MemoryCrawl:
    def __init__(self, learner: Learner) -> None:
        self.learner = learner
        self.waiting: dict[int, UrlRecord] = {}
        self.done: set[int] = set()
        self._templates = TemplateLearner()
        self._latest: dict[int, Document] = {}

    def add(self, url: str, tier: Tier) -> UrlRecord:
        """The record of a URL that is waiting, or else a new one."""
        link = self.learner.context.extractor.analyse_link(Link(url))
        return self.waiting.setdefault(link.id, evidence.first_record(link, tier))

    def take(self, record: UrlRecord) -> None:
        self.waiting.pop(record.id, None)
        self.done.add(record.id)

    def read(self, record: UrlRecord, document: Document) -> tuple[TrainingPage, list[tuple[UrlRecord, float]]]:
        """The judged page, and the URLs whose priorities it has changed."""
        self.take(record)
        extractor, host = self.learner.context.extractor, record.host
        page = extractor.page(document, self._templates.of(host))
        self._latest[record.id] = page.document
        if len(self._latest) > _KEPT_DOCUMENTS:
            del self._latest[next(iter(self._latest))]
        if (affected := self._templates.learn(host, page.sample)) is not None:
            earlier = {identity: self._latest[identity] for identity in affected if identity in self._latest}
            self.learner.use_template(host, self._templates.of(host), earlier)
            page = extractor.page(document, self._templates.of(host))
        found = links_of_page(extractor, record, page, len(self.done))
        scored = self.learner.judge_and_score([found], self.waiting, self.done)
        self.waiting.update((target.id, target) for target, _ in scored)
        assert found.page
        return found.page, scored

    def forget(self, ids: Iterable[int]) -> None:
        for identity in ids:
            del self.waiting[identity]
