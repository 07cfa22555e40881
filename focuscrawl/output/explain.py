"""Why a URL was or was not fetched, and why a page was judged as it was."""

import math
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from focuscrawl.collection.items import timestamp
from focuscrawl.config.options import Options
from focuscrawl.core.cells import counted
from focuscrawl.core.errors import FocusError, Unreadable
from focuscrawl.core.records import Document, Role, UrlRecord, Zone
from focuscrawl.crawl.start import build_gate
from focuscrawl.focus.calibration import stated_chance
from focuscrawl.focus.gating.gate import DENIED, NOT_ALLOWED
from focuscrawl.focus.learner import ON_TOPIC
from focuscrawl.focus.text.features import with_context
from focuscrawl.learning.restoring import remember, stored_choices
from focuscrawl.learning.term_weights import Terms, TermWeights
from focuscrawl.store import Store
from focuscrawl.store.pages import StoredPage
from focuscrawl.store.queue.urls import StoredUrl
from focuscrawl.topics.topic import Topic
from focuscrawl.web.locating.urls import host_of, url_id
from focuscrawl.web.reading import read_local

_MAX_PATH = 40
_EVIDENCE = {
    "text": "likeness to on-topic pages",
    "support": "your words and examples",
    "meaning": "the meaning of its words",
    "section_named": "filed under the topic",
    "section_partly": "filed under something near",
    "section_missed": "not in the site's section for the topic",
    "section_examples": "filed like your examples",
    "section_best": "its sections' other pages",
    "avoided": "words to avoid",
    "counter_examples": "likeness to your off-topic examples",
    "missing_group": "too little of one side of AND",
    "shift": "your labels",
    "bias": "starting point",
}

Line = tuple[str, str]  # A heading and its text.


class Explainer:
    def __init__(self, topic: Topic, store: Store | None, options: Options) -> None:
        self._topic, self._store, self._options = topic, store, options

    @cached_property
    def _term_weights(self) -> TermWeights:
        return TermWeights(self._topic, self._store, self._options)

    def file(self, path: Path) -> Iterator[Line]:
        try:
            document = read_local(path)._replace(url="")
        except Unreadable as error:
            raise FocusError(f"cannot read {path}: {error}") from error
        score = self._term_weights.learner.score_document(document)
        yield "File", f"{path} ({document.media_type}, language {document.language or 'unknown'})"
        yield "Verdict", f"would be {'on' if score >= ON_TOPIC else 'off'} topic, score {score:.2f}"
        yield from self._reasons(document)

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
            yield from _term_lines(self._term_weights.link_terms(record))
        if page := store.pages.get(record.id):
            yield "Title", page.reading.title
            yield "Verdict", _verdict(page)
            yield from self._evidence(page)
            yield from self._reasons(with_context(page.own_document, record))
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
            yield "" if number else "Path", f"{how}{step.url}" if step.parent else f"{step.url} (seed)"

    def _evidence(self, page: StoredPage) -> Iterator[Line]:
        assert self._store
        learner, identity = self._term_weights.learner, page.record.id
        if identity not in learner.memory.pages:
            remember(learner, self._store, [identity])
            learner.learn_now()
        if page.label is None and (terms := learner.judge.evidence(identity)):
            ranked = sorted(terms.items(), key=lambda term: -abs(term[1]))
            yield (
                "  evidence",
                ", ".join(f"{_EVIDENCE[name]} {value:+.1f}" for name, value in ranked if abs(value) >= 0.05),
            )
            now = stated_chance(1 / (1 + math.exp(min(30.0, -sum(terms.values())))))
            if abs(now - page.score) > 0.1:
                yield "", f"that makes {now:.2f} with all that the crawl knows now; `train` brings verdicts up to date"

    def _reasons(self, document: Document) -> Iterator[Line]:
        mentions = self._term_weights.learner.context.extractor.vector(document).mentions
        places = [name for name in ("title", "url", "opening", "body") if getattr(mentions, name) > 0.2]
        avoided = "; it also has words to avoid" if mentions.avoided > 0.1 else ""
        yield "  topic words", (f"in the {', '.join(places)}" if places else "few or none") + avoided
        yield from _term_lines(self._term_weights.page_terms(document))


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
