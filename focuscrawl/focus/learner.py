"""One crawl's judge and ranker, and the rhythm at which they relearn."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from focuscrawl.core.records import (
    AnalysedLink,
    AnalysedPage,
    Document,
    FetchPurpose,
    Ints,
    Relation,
    Role,
    SiteTemplate,
    TermVector,
    Tier,
    UrlRecord,
)
from focuscrawl.core.sampling import evenly_spaced
from focuscrawl.focus.calibration import stated_chance
from focuscrawl.focus.judging.conjunctions import Conjunctions
from focuscrawl.focus.judging.judge import Judge
from focuscrawl.focus.memory import OPENING_CHARS, TrainingPage
from focuscrawl.focus.ranking import evidence
from focuscrawl.focus.ranking.evidence import Referrer
from focuscrawl.focus.ranking.ranker import Ranker, RankerContext
from focuscrawl.focus.text.features import FeatureExtractor, with_context
from focuscrawl.web.template import for_judging

ON_TOPIC = 0.5
PARKED = 1e-3  # A factor that puts a barren path behind everything else without losing it.

_MAX_EXAMPLES = 300
_MAX_UNCOVERED = 60
_LEAST_BETWEEN_REFITS, _MOST_BETWEEN_REFITS = 4, 1500  # Pages.
_EARLY_GROWTH, _LATE_GROWTH, _LATE_FROM = 0.06, 0.2, 500
_EARLY_PAGES = 50  # Until then, each find is worth a refit.


def training_page(
    extractor: FeatureExtractor, record: UrlRecord, document: Document, vector: TermVector, outlinks: Ints
) -> TrainingPage:
    page = TrainingPage(record.id, vector, _opening(document), document.language, record, outlinks, document.kind)
    if record.tier == Tier.EXAMPLE:
        page.label = page.example = True
    page.listing = document.role == Role.LISTING
    # A post is also filed under the sections whose listings show it, and a listing's name may be only in its link.
    own_keys = record.relation == Relation.ENTRY if not page.listing else record.relation != Relation.ENTRY
    keys = [
        *extractor.section_keys(document.sections, document.language),
        *(record.sections.split() if own_keys else ()),
    ]
    page.sections = tuple(dict.fromkeys(keys))
    return page


@dataclass
class PageLinks:
    """The links of one fetch, and its page if that is to be judged."""

    referrer: Referrer
    links: Sequence[AnalysedLink]
    only_new: bool = False  # The page is no fresh witness, so links already known gain nothing from it.
    page: TrainingPage | None = None


def links_of_page(
    extractor: FeatureExtractor, record: UrlRecord, analysed: AnalysedPage, sequence: int, zone: int = 0
) -> PageLinks:
    outlinks = np.array([link.id for link in analysed.links], "<i8")
    page = training_page(extractor, record, with_context(analysed.document, record), analysed.vector, outlinks)
    referrer = Referrer(
        record, 0.0, sequence, len(analysed.links), zone, " ".join(page.sections) if page.listing else ""
    )
    return PageLinks(referrer, analysed.links, record.purpose == FetchPurpose.REVISIT, page)


def uncovered_among(records: Sequence[UrlRecord]) -> list[UrlRecord]:
    """Of the URLs that a listing was the first to tell of, those by which it is valued."""
    return ([record for record in records if record.relation == Relation.ENTRY] or list(records))[:_MAX_UNCOVERED]


def _opening(document: Document) -> str:
    return f"{document.title}. {document.text[:OPENING_CHARS]}"


class Learner:
    def __init__(self, context: RankerContext, ranker: Ranker, max_barren: int = 0) -> None:
        self.context, self.ranker = context, ranker
        self.memory = context.memory
        extractor, vectors = context.extractor, context.word_vectors
        conjunctions = Conjunctions(extractor, vectors) if extractor.topic.conjunctions else None
        self.judge = Judge(context.weights, context.sections, vectors, context.model, context.embedder, conjunctions)
        self._takes_anything = context.extractor.topic.takes_anything
        self._max_barren = max_barren if ranker.parks_barren_paths else 0
        self._learned_at = 0
        self._surprised = False
        self._examples = 0

    def judge_and_score(
        self,
        fetches: Sequence[PageLinks],
        waiting: Mapping[int, UrlRecord],
        done: Container[int],
        direct: Sequence[UrlRecord] = (),
    ) -> list[tuple[UrlRecord, float]]:
        """Judge the pages, add their links to what is known of each URL, and give those URLs with their priorities.

        `direct` holds URLs that no link led to, such as redirect targets. A page that comes again teaches nothing more.
        """
        pages = [found.page for found in fetches if found.page]
        new_pages = [page for page in pages if self.memory.pages.get(page.id) is not page]
        self.observe(new_pages)
        changed: dict[int, UrlRecord] = {}
        for found in fetches:
            referrer = found.referrer._replace(score=found.page.score) if found.page else found.referrer
            uncovered = []
            for position, link in enumerate(found.links):
                earlier = changed.get(link.id) or waiting.get(link.id)
                if link.id not in done and not (earlier and found.only_new):
                    changed[link.id] = record = evidence.with_link(earlier, link, position, referrer)
                    if not earlier or (link.link.relation == Relation.ENTRY and evidence.tells_more(link, earlier)):
                        uncovered.append(record)
            if found.page in new_pages and found.page:
                found.page.uncovered = uncovered_among(uncovered) if found.page.listing else ()
                self.ranker.observe_uncovered(found.page)
        for record in direct:
            if record.id not in done:
                earlier = changed.get(record.id) or waiting.get(record.id)
                changed[record.id] = evidence.merged(earlier, record) if earlier else record
        records = list(changed.values())
        return list(zip(records, self.priorities(records), strict=True))

    def use_template(
        self,
        host: str,
        template: SiteTemplate,
        documents: Mapping[int, Document],
        unjudged: Mapping[int, TrainingPage] = {},
    ) -> dict[int, Document]:
        """Forget a host's template in pages that were read before it was known. Returns them without it."""
        if template.targets:
            self.memory.template_targets[host] = template.targets
        own = {identity: for_judging(document, template) for identity, document in documents.items()}
        for identity, document in own.items():
            if page := unjudged.get(identity) or self.memory.pages.get(identity):
                page.vector, page.opening = self.context.extractor.vector(document), _opening(document)
                page.embedding = page.meaning = None
                self._surprised |= self.memory.seen < _EARLY_PAGES
        return own

    def add_examples(self, documents: Sequence[Document], on_topic: bool) -> None:
        for document in evenly_spaced(documents, _MAX_EXAMPLES):
            self._examples += 1
            page = self._unfetched(-self._examples, document)
            page.label, page.example, page.score = on_topic, True, float(on_topic)
            self.memory.add(page)

    def score_document(self, document: Document) -> float:
        """Judge a text without learning from it."""
        return stated_chance(self.scores([self._unfetched(0, document)])[0])

    def _unfetched(self, identity: int, document: Document) -> TrainingPage:
        vector = self.context.extractor.vector(document._replace(url=""))
        return TrainingPage(identity, vector, _opening(document), document.language)

    def observe(self, pages: Sequence[TrainingPage]) -> None:
        """Judge new pages and remember them."""
        if not pages:
            return
        for page in pages:
            if (earlier := self.memory.pages.get(page.id)) and earlier.label is not None:
                page.label, page.example = earlier.label, earlier.example
        for page, score in zip(pages, self.scores(pages), strict=True):
            page.score = score
            self._surprised |= page.example or (score >= ON_TOPIC and self.memory.seen < _EARLY_PAGES)
        self.ranker.observe(pages)
        for page in pages:
            self.memory.add(page)
        self.memory.graph.extend(pages)

    def scores(self, pages: Sequence[TrainingPage]) -> list[float]:
        scores = [1.0] * len(pages) if self._takes_anything else self.judge.scores(pages).tolist()
        return [s if page.label is None else float(page.label) for page, s in zip(pages, scores, strict=True)]

    def apply_labels(self, labels: Mapping[int, bool]) -> None:
        for identity, label in labels.items():
            if (page := self.memory.pages.get(identity)) and page.label != label:
                page.label, page.score, self._surprised = label, float(label), True

    def priorities(self, records: Sequence[UrlRecord]) -> list[float]:
        """Each URL's tier plus its score."""
        if not records:
            return []
        scores = self.ranker.score(records).clip(1e-12, 1 - 1e-12)
        if self._max_barren:
            scores *= np.array([PARKED if self._barren(record) else 1 for record in records])
        if self.ranker.focused:  # A sitemap is no page, so its worth is set when it is found.
            scores = np.array(
                [
                    record.relevance if record.purpose == FetchPurpose.SITEMAP else s
                    for record, s in zip(records, scores, strict=True)
                ]
            )
        return [record.tier + score for record, score in zip(records, scores.tolist(), strict=True)]

    def _barren(self, record: UrlRecord) -> bool:
        if record.barren <= self._max_barren or record.relation:  # A listing's own worth says when to leave it.
            return False
        parent = self.memory.pages.get(record.parent)  # Its verdict may have changed since the link was seen.
        return parent is None or parent.score < ON_TOPIC

    @property
    def unlearned(self) -> int:
        return self.memory.seen - self._learned_at + self._surprised

    @property
    def due(self) -> bool:
        """Early pages teach the most, so refits start close together and spread out."""
        seen = self.memory.seen
        between = max(_LEAST_BETWEEN_REFITS, _EARLY_GROWTH * seen, _LATE_GROWTH * (seen - _LATE_FROM))
        return self._surprised or self.unlearned >= min(between, _MOST_BETWEEN_REFITS)

    def learn(self) -> Iterator[None]:
        """Refit the judge and then the ranker, pausing between steps."""
        self._learned_at, self._surprised = self.memory.seen, False
        self.memory.trim()
        if not self._takes_anything:
            listings = [page for page in self.memory.pages.values() if not page.teaches]
            yield from self.judge.fit(self.memory.teaching(), listings)
            for page, score in zip(listings, self.scores(listings) if listings else (), strict=True):
                page.score = score
        self.memory.rebuild_graph()
        yield
        yield from self.ranker.learn()

    def learn_now(self) -> None:
        for _ in self.learn():
            pass
