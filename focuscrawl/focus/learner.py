"""One crawl's judge and ranker, and the rhythm at which they relearn."""

import math
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from focuscrawl.core.records import (
    AnalysedLink,
    AnalysedPage,
    Document,
    FetchPurpose,
    Ints,
    PageTerms,
    Relation,
    SiteTemplate,
    UrlRecord,
)
from focuscrawl.core.sampling import evenly_spaced
from focuscrawl.focus import evidence
from focuscrawl.focus.classifiers import FIRST_LESSON
from focuscrawl.focus.context import FocusContext
from focuscrawl.focus.evidence import NEUTRAL_SCORE, Referrer
from focuscrawl.focus.judging.logic import TopicJudge
from focuscrawl.focus.memory import ENTRIES, ON_TOPIC, TrainingPage, fetched_page
from focuscrawl.focus.ranking.language_filter import LanguageFilter
from focuscrawl.focus.ranking.ranker import Ranker
from focuscrawl.focus.ranking.sources import Sources
from focuscrawl.focus.text.analysis import with_context
from focuscrawl.focus.text.lexicon import ids_of
from focuscrawl.web.template import for_judging

PARKED = 1e-3  # A factor that puts a barren path behind everything else without losing it.
_NOFOLLOW, _AVOIDED = 0.75, 0.15  # Factors for what the site, and what the user, has said against a link.
_LEAST_SCORE = 1e-12

_MAX_EXAMPLES = 300
_MAX_SHOWN = 60
_LEAST_BETWEEN_REFITS, _MOST_BETWEEN_REFITS = 4, 1500  # Pages.
_EARLY_PAGES = 50  # Until then, each of the first finds is worth a refit.


@dataclass
class PageLinks:
    """The links of one fetch, and its page if that is to be judged."""

    referrer: Referrer
    links: Sequence[AnalysedLink]
    only_new: bool = False  # The page is no fresh witness, so links already known gain nothing from it.
    page: TrainingPage | None = None
    search: str = ""  # The template of the site's search.
    is_visit: bool = True  # False for links that no fetch has just given, and once the ranker has heard of it.


class Learner:
    def __init__(
        self, context: FocusContext, ranker: Ranker, max_barren: int = 0, sources: Sources | None = None
    ) -> None:
        self.context, self.memory, self.ranker, self.sources = context, context.memory, ranker, sources
        self.judge = TopicJudge(context)
        self._max_barren = max_barren
        self._visits = self._learned_at = self._examples = self._finds = 0
        self._surprised, self._languages = False, LanguageFilter()

    def page_of(
        self, record: UrlRecord, document: Document, outlinks: Ints, terms: PageTerms | None = None
    ) -> TrainingPage:
        document = with_context(document, record)
        return self._read(fetched_page(record, document, outlinks), document, terms)

    def links_of(self, record: UrlRecord, analysed: AnalysedPage, sequence: int, zone: int = 0) -> PageLinks:
        outlinks = np.array([link.id for link in analysed.links], "<i8")
        page = self.page_of(record, analysed.document, outlinks, analysed.terms)
        referrer = Referrer(record, 0.0, sequence, len(outlinks), zone, " ".join(page.sections) if page.listing else "")
        is_revisit = record.purpose == FetchPurpose.REVISIT
        return PageLinks(referrer, analysed.links, is_revisit, page, analysed.document.search)

    def unfetched(self, document: Document, identity: int = 0) -> TrainingPage:
        return self._read(TrainingPage(identity, document.language), document._replace(url=""))

    def score_links(
        self,
        fetches: Sequence[PageLinks],
        waiting: Mapping[int, UrlRecord],
        done: Container[int],
        direct: Sequence[UrlRecord] = (),
    ) -> list[tuple[UrlRecord, float]]:
        """Add the fetches' links to what is known of each URL, and give those URLs with their priorities.

        `judge_pages` must have seen the fetches. `direct` holds URLs that no link led to, such as redirect targets.
        """
        changed: dict[int, UrlRecord] = {}
        for found in fetches:
            uncovered = merge_links(found, waiting, done, changed)
            if found.is_visit:
                found.is_visit, self._visits = False, self._visits + 1
                self.ranker.observe_visit(found.referrer.record, found.page, uncovered)
        for record in direct:
            if record.id not in done:
                earlier = changed.get(record.id) or waiting.get(record.id)
                changed[record.id] = evidence.merged(earlier, record) if earlier else record
        records = list(changed.values())
        return list(zip(records, self.priorities(records), strict=True))

    def judge_pages(self, fetches: Sequence[PageLinks]) -> None:
        """Judge the new pages, and add to each fetch's links the ways to ask its site for more."""
        self.observe([f.page for f in fetches if f.page and self.memory.pages.get(f.page.id) is not f.page])
        for found in fetches if self.sources else ():
            assert self.sources
            record, zone = found.referrer.record, found.referrer.zone
            found.links = [*found.links, *self.sources.suggest(record, found.page, found.links, found.search, zone)]

    def further_searches(self) -> list[PageLinks]:
        offers = self.sources.further_searches() if self.sources else ()
        return [
            PageLinks(Referrer(box._replace(barren=0), NEUTRAL_SCORE, self._visits, 1, zone), links, is_visit=False)
            for box, zone, links in offers
        ]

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
                self._read(page, document)
        return own

    def add_examples(self, documents: Sequence[Document], on_topic: bool) -> None:
        for document in evenly_spaced(documents, _MAX_EXAMPLES):
            self._examples += 1
            page = self.unfetched(document, -self._examples)
            page.label, page.example, page.score = on_topic, True, float(on_topic)
            self.memory.add(page)

    def score_document(self, document: Document) -> float:
        """Judge a text without learning from it."""
        return self.judge.scores([self.unfetched(document)])[0]

    def observe(self, pages: Sequence[TrainingPage]) -> None:
        """Judge new pages and remember them."""
        if not pages:
            return
        for page in pages:
            if (earlier := self.memory.pages.get(page.id)) and earlier.label is not None:
                page.label, page.example = earlier.label, earlier.example
            self.memory.add(page)
        for page, score in zip(pages, self.judge.scores(pages), strict=True):
            page.score = score
            self._finds += page.reward >= ON_TOPIC
            early_find = page.reward >= ON_TOPIC and self._finds < FIRST_LESSON and self.memory.seen < _EARLY_PAGES
            self._surprised |= page.example or early_find
        self.ranker.observe(pages)
        self._languages.observe(pages)
        self.memory.graph.extend(pages)

    def apply_labels(self, labels: Mapping[int, bool]) -> None:
        for identity, label in labels.items():
            if (page := self.memory.pages.get(identity)) and page.label != label:
                page.label, page.score, self._surprised = label, float(label), True

    def priorities(self, records: Sequence[UrlRecord]) -> list[float]:
        """Each URL's tier plus its score."""
        if not records:
            return []
        scores = self.ranker.score(records).clip(_LEAST_SCORE, 1 - _LEAST_SCORE)
        if self.ranker.parks_barren_paths:
            scores *= np.array(list(map(self._setback, records)))
        if self.context.topic.languages and self.ranker.focused:
            scores *= self._languages.chances(records)
        return [record.tier + score for record, score in zip(records, scores.tolist(), strict=True)]

    @property
    def unlearned(self) -> int:
        return self._visits - self._learned_at + self._surprised

    def is_due(self, growth: float) -> bool:
        """Early pages teach the most, so a refit waits until the crawl has grown by this share."""
        between = min(max(_LEAST_BETWEEN_REFITS, growth * self.memory.seen), _MOST_BETWEEN_REFITS)
        return growth < math.inf and (self._surprised or self.unlearned >= between)

    def learn(self) -> Iterator[None]:
        """Refit the judge and then the ranker, pausing between steps."""
        self._learned_at, self._surprised = self._visits, False
        self.memory.trim()
        yield from self.judge.fit(self.memory.teaching())
        listings = [page for page in self.memory.pages.values() if not page.teaches]
        for page, score in zip(listings, self.judge.scores(listings), strict=True):
            page.score = score
        self.memory.rebuild_graph()
        self._languages = LanguageFilter()
        self._languages.observe(self.memory.fetched())
        yield
        yield from self.ranker.learn()

    def learn_now(self) -> None:
        for _ in self.learn():
            pass

    def _read(self, page: TrainingPage, document: Document, terms: PageTerms | None = None) -> TrainingPage:
        self.memory.note_language(page)
        page.foreign = not self.context.topic.collects(page.language)
        page.ruled_out = self.judge.reason_against(page.read(document, terms), document)
        return page

    def _setback(self, record: UrlRecord) -> float:
        factor = PARKED if self._barren(record) else _NOFOLLOW if 0 < record.inlinks <= record.nofollow_links else 1
        if self.judge.avoided.phrases:
            query = self.judge.avoided.of(self.memory.language_of(record.host))
            factor *= _AVOIDED if query.is_in_link(ids_of(record.anchor_terms)) else 1
        return factor

    def _barren(self, record: UrlRecord) -> bool:
        if not 0 < self._max_barren < record.barren or record.relation:  # A listing's worth says when to leave it.
            return False
        parent = self.memory.pages.get(record.parent)  # Its verdict may have changed since the link was seen.
        return parent is None or parent.score < ON_TOPIC


def links_of_list(
    record: UrlRecord, links: Sequence[AnalysedLink], sequence: int, zone: int = 0, search: str = ""
) -> PageLinks:
    """For a sitemap or a feed, or with no links, for a fetch that gave nothing."""
    only_new = not any(link.link.anchor for link in links)  # A bare URL tells nothing new of a known page.
    referrer = Referrer(record._replace(barren=0), NEUTRAL_SCORE, sequence, len(links), zone)
    return PageLinks(referrer, links, only_new, search=search)


def merge_links(
    found: PageLinks, waiting: Mapping[int, UrlRecord], done: Container[int], changed: dict[int, UrlRecord]
) -> list[UrlRecord]:
    """Put each linked URL's new record in `changed`. Returns those that were unknown, or are now far better known."""
    referrer = found.referrer._replace(score=found.page.score) if found.page else found.referrer
    uncovered = []
    for position, link in enumerate(found.links):
        earlier = changed.get(link.id) or waiting.get(link.id)
        if link.id not in done and not (earlier and found.only_new):
            changed[link.id] = record = evidence.with_link(earlier, link, position, referrer)
            refiled = earlier and (record.relation, record.sections) != (earlier.relation, earlier.sections)
            if not earlier or (
                link.link.relation == Relation.ENTRY and (refiled or evidence.tells_more(link, earlier))
            ):
                uncovered.append(record)
    if found.page and found.page.listing:
        found.page.shown = [record for record in uncovered if record.relation in ENTRIES][:_MAX_SHOWN]
    return uncovered
