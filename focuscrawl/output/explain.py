"""Why a URL was or was not fetched, and why a page was judged as it was."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from focuscrawl.collection.items import timestamp
from focuscrawl.config.options import Options
from focuscrawl.core.cells import counted
from focuscrawl.core.errors import FocusError, Unreadable
from focuscrawl.core.records import IMPORTED, Document, Role, UrlRecord, Zone
from focuscrawl.crawl.start import build_gate
from focuscrawl.focus.gating.gate import DENIED, NOT_ALLOWED
from focuscrawl.focus.judging.sections import mentions_of
from focuscrawl.focus.learner import Learner
from focuscrawl.focus.memory import ON_TOPIC, TrainingPage
from focuscrawl.focus.strategies.learned import Learned
from focuscrawl.focus.text.analysis import with_context
from focuscrawl.learning.restoring import recalled, remember, stored_choices
from focuscrawl.learning.term_weights import Terms, TermWeights
from focuscrawl.output.evidence import evidence_of
from focuscrawl.store import Store
from focuscrawl.store.pages import StoredPage
from focuscrawl.store.queue.urls import StoredUrl
from focuscrawl.topics.topic import Topic
from focuscrawl.web.locating.urls import host_of, url_id
from focuscrawl.web.reading import read_local

_MAX_PATH = 40
_OUT_OF_DATE = 0.1

Line = tuple[str, str]  # A heading and its text.


class Explainer:
    def __init__(self, topic: Topic, store: Store | None, options: Options) -> None:
        self._topic, self._store, self._options = topic, store, options

    @cached_property
    def _learner(self) -> Learner:
        return recalled(self._topic, self._store, self._options)

    def file(self, path: Path) -> Iterator[Line]:
        try:
            document = read_local(path)._replace(url="")
        except Unreadable as error:
            raise FocusError(f"cannot read {path}: {error}") from error
        score = self._learner.score_document(document)
        yield "File", f"{path} ({document.media_type}, language {document.language or 'unknown'})"
        yield "Verdict", f"would be {'on' if score >= ON_TOPIC else 'off'} topic, score {score:.2f}"
        yield from self._reasons(self._learner.unfetched(document), document)

    def url(self, url: str) -> Iterator[Line]:
        assert self._store
        store, stored = self._store, self._store.urls.get(url_id(url))
        yield "URL", url
        if stored is None:
            gate = build_gate(store, stored_choices(store), self._options)
            reason = gate.refusal(UrlRecord(0, url, host_of(url), depth=1, reach=Zone.ANY))
            yield (
                "Not fetched",
                "never seen: no fetched page links to it" + (f" (and it is refused: {reason})" if reason else ""),
            )
            return
        record, fetches = stored.record, store.history.fetches_of(stored.record.id)
        for fetch in fetches[-5:]:
            yield "Fetched", f"{timestamp(fetch.at)}: {fetch.outcome}" + (f" ({fetch.detail})" if fetch.detail else "")
        yield from self._standing(stored, bool(fetches))
        yield from self._path(record)
        if record.inlinks:
            score = fetches[0].link_score if fetches else stored.priority - record.tier
            mean = record.relevance / record.inlinks
            yield (
                "Link score",
                f"{score:.2f}, from {counted(record.inlinks, 'link')} on pages that scored {mean:.2f} on average",
            )
            if not fetches and stored_choices(store)["strategy"] == "learned":
                yield from self._link_evidence(record)
            yield from _term_lines(TermWeights(self._learner).link_terms(record))
        if page := store.pages.get(record.id):
            yield "Title", page.reading.title
            yield "Verdict", _verdict(page)
            if record.id not in self._learner.memory.pages:
                remember(self._learner, store, [record.id])
                self._learner.learn_now()
            judged = self._learner.memory.pages[record.id]
            yield from self._reasons(judged, with_context(page.own_document, record))
            if abs(judged.score - page.score) > _OUT_OF_DATE:
                yield (
                    "",
                    f"it scores {judged.score:.2f} with all that the crawl knows now; `train` updates verdicts",
                )
            if page.document.sections:
                yield (
                    "  section" if page.document.role == Role.LISTING else "  filed under",
                    ", ".join(page.document.sections),
                )

    def _standing(self, stored: StoredUrl, fetched: bool) -> Iterator[Line]:
        assert self._store
        heading = "Now" if fetched else "Not fetched"
        if stored.alias_of and (original := self._store.urls.final(stored.record.id)):
            yield "Same page as", original.record.url
        if stored.reason:
            choices = stored_choices(self._store)
            rule = {NOT_ALLOWED: choices["allow"], DENIED: choices["deny"]}.get(stored.reason)
            yield heading, f"refused: {stored.reason}" + (f"={rule}" if rule else "")
        elif stored.state == "queued":
            rank, queued = self._store.urls.rank_of(stored.priority), self._store.urls.queued()
            trouble = self._store.history.trouble_of(stored.record.host)
            yield (
                heading,
                f"still queued at rank {rank:,} of {queued:,}" + (f"; its host failed: {trouble}" if trouble else ""),
            )
        elif stored.state == "leased":
            yield heading, "being fetched"

    def _path(self, record: UrlRecord) -> Iterator[Line]:
        assert self._store
        path = [record]
        while path[-1].parent and len(path) < _MAX_PATH and (parent := self._store.urls.get(path[-1].parent)):
            path.append(parent.record)
        for number, step in enumerate(reversed(path)):
            how = f'-> "{step.anchor}" ' if step.anchor else "-> "
            yield (
                "" if number else "Path",
                f"{how}{step.url}" if step.parent else f"{step.url} ({_origin(step)})",
            )

    def _link_evidence(self, record: UrlRecord) -> Iterator[Line]:
        ranker, fitted = self._learner.ranker, self._learner.context.fitted
        assert isinstance(ranker, Learned)
        features = ranker.describer.describe([record])
        yield "  on topic", evidence_of(fitted("chance"), features)
        yield "  leads on", evidence_of(fitted("worth"), features)

    def _reasons(self, page: TrainingPage, document: Document) -> Iterator[Line]:
        judge, context = self._learner.judge, self._learner.context
        sides = [side for way in judge.ways for side in way if page.label is None and not self._topic.takes_anything]
        for side in sides:
            if len(sides) > 1:
                yield "  side of AND", ", ".join(side.queries.phrases[:5])
            features = judge.features_of(page, side)
            yield "  first guess", evidence_of(context.fitted("guess"), features)
            yield "  evidence", evidence_of(context.fitted("verdict"), features)
        if page.ruled_out:
            yield "  ruled out", page.ruled_out
        found = mentions_of(page, context.queries)
        uses = {"title": found.in_title, "url": found.in_url, "opening": found.in_opening, "body": found.rarest_word}
        places = [place for place, use in uses.items() if use]
        yield "  topic words", f"in the {', '.join(places)}" if places else "few or none"
        yield from _term_lines(TermWeights(self._learner).page_terms(document))


def _verdict(page: StoredPage) -> str:
    basis = f"score {page.score:.2f}" if page.label is None else "given as an example" if page.example else "your label"
    notes = {
        "judged by its links and metadata": page.document.judged_by != "text",
        "gone from the site": page.gone,
        "a listing, which is not exported without -a listings=1": page.withheld,
        "not exported, as it says noindex or has no text": page.on_topic and not page.indexable,
        f"not exported, as its kind ({page.document.kind}) or language ({page.document.language}) is unwanted": (
            page.on_topic and page.indexable and not page.exportable
        ),
    }
    return "; ".join(
        [f"{'on' if page.on_topic else 'off'} topic, {basis}", *(note for note, holds in notes.items() if holds)]
    )


def _term_lines(terms: Terms) -> Iterator[Line]:
    for heading, chosen in (
        ("  for", [t for t in terms if t[1] > 0.005]),
        ("  against", [t for t in terms[::-1] if t[1] < -0.005]),
    ):
        if chosen:
            yield heading, ", ".join(f"{word} {weight:+.2f}" for word, weight in chosen[:8])


def _origin(record: UrlRecord) -> str:
    return IMPORTED if record.place == IMPORTED else "from a web search" if record.depth else "seed"
