"""Turn documents and links into the vectors and terms that the judge and the rankers read."""

import math
import re
from array import array
from collections import Counter
from collections.abc import Container, Iterable
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from focuscrawl.core.records import (
    AnalysedLink,
    AnalysedPage,
    Document,
    Ints,
    Link,
    Relation,
    SiteTemplate,
    TermVector,
    TopicMentions,
    UrlRecord,
)
from focuscrawl.focus.text.language import TERM_SPACE, Language, term_id, without_accents
from focuscrawl.focus.text.word_table import word_table
from focuscrawl.topics.topic import Topic
from focuscrawl.web.fingerprints import fingerprint_of
from focuscrawl.web.locating.addresses import literal_address
from focuscrawl.web.locating.urls import host_of, path_of, url_id
from focuscrawl.web.template import for_judging, link_key, sample_of

JUDGED_CHARS = 10_000

_VECTOR_TERMS = 300
_TITLE_WEIGHT = 3
_OPENING_TERMS = 40
_LENGTH_SLACK = 150  # Terms, so that one mention does not fill a very short text.
_COMMON_WORD = 1 / 3000  # A word of this frequency in the language counts half.
_ABSENT_WORD = 0.02
_RELATED = 0.33  # The cosine from which either of two words can stand for both, as in "bicycle riding".
_SIDE_BY_SIDE = 0.85  # The part of a phrase's count that needs its words to be adjacent.
_ANCHOR_TERMS, _URL_TERMS, _SECTION_TERMS = 12, 16, 6
_TEASER_TERMS, _TOPIC_REPEATS = 48, 3
_MAX_SECTIONS = 24
_NO_TEMPLATE = SiteTemplate()

_URL_SEAMS = re.compile(r"(?<=[a-z])(?=[A-Z]|\d)|(?<=\d)(?=[A-Za-z])")
_URL_NOISE = re.compile(r"\.(?:s?html?|php|aspx?|jsp)\b")


class Phrase(NamedTuple):
    ids: tuple[int, ...]  # Of its terms, in order.
    shares: dict[str, float]  # Each term's part of the phrase's rarity; they sum to 1.
    is_compound: bool  # Neither of its words says much alone, as in "regular expression".


class Query(NamedTuple):
    """The topic's phrases as one language spells them."""

    language: Language
    wanted: list[Phrase]
    avoided: list[Phrase]
    terms: frozenset[str]  # Of the wanted phrases.
    groups: list[list[Phrase]]  # Of all the topic's conjunctions, in order.
    is_named: Ints  # By term id: whether a wanted or an avoided phrase has it.


class FeatureExtractor:
    def __init__(self, topic: Topic) -> None:
        self.topic = topic
        self.fallback_language = next(filter(None, (*topic.languages, *topic.words)), "en")
        self._queries = lru_cache(12)(self._build_query)
        self._teasers = lru_cache(1000)(self._teaser_terms)  # A post is shown on several listings.
        self._section_key = lru_cache(10_000)(self._make_section_key)
        self._targets = lru_cache(10_000)(self._describe_target)

    def query(self, language: str = "") -> Query:
        query: Query = self._queries(language or self.fallback_language)
        return query

    def terms(self, text: str, language: str = "") -> list[str]:
        return self.query(language).language.terms(text)

    def page(
        self,
        document: Document,
        template: SiteTemplate = _NO_TEMPLATE,
        record: UrlRecord | None = None,
        fetched: Container[str] = (),
    ) -> AnalysedPage:
        """The document stays whole, but nothing else that is returned owes anything to the site's template."""
        own = for_judging(document, template)
        links = tuple(
            self._bare_link(link.url, document.language)
            if link.url in fetched
            else self.analyse_link(link, document.language)
            for link in document.links
            if link.url != document.url and (link.relation == Relation.ENTRY or link_key(link) not in template.links)
        )
        vector = self.vector(with_context(own, record) if record else own)
        sample = sample_of(document)
        return AnalysedPage(document._replace(links=()), vector, links, fingerprint_of(own.text), sample)

    def section_keys(self, names: Iterable[str], language: str = "") -> list[str]:
        """A section's key is the terms of its name, without accents, as its URL would spell them."""
        return list(dict.fromkeys(filter(None, (self._section_key(name, language) for name in names))))[:_MAX_SECTIONS]

    def analyse_link(self, link: Link, language: str = "") -> AnalysedLink:
        identity, host, url_terms = self._targets(link.url, language)
        # A sitemap has no anchors, and the words of a URL are usually its page's title.
        words = link.anchor or (_words_in_path(link.url) if link.place == "sitemap" else "")
        anchor = " ".join(self.terms(words, language)[:_ANCHOR_TERMS])
        if link.relation == Relation.ENTRY:
            context = self._teasers(link.context, language)
        else:
            context = " ".join(dict.fromkeys(self.terms(link.context, language))) if link.context else ""
        printable = link.anchor if link.anchor.isprintable() else "".join(filter(str.isprintable, link.anchor))
        sections = " ".join(self.section_keys(link.sections, language)) if link.sections else ""
        return AnalysedLink(
            identity, host, Link(link.url, printable, "", *link[3:-1]), anchor, context, url_terms, sections
        )

    def _bare_link(self, url: str, language: str) -> AnalysedLink:
        """For a URL that has been fetched, and needs no score."""
        identity, host, _ = self._targets(url, language)
        return AnalysedLink(identity, host, Link(url))

    def _teaser_terms(self, teaser: str, language: str) -> str:
        """Its most telling terms. Those of the topic always stay, and repeat as they do in the teaser."""
        query = self.query(language)
        counts = Counter(query.language.terms(teaser))
        own = [term for term in query.terms.intersection(counts) for _ in range(min(counts[term], _TOPIC_REPEATS))]
        idf = query.language.cached_idf
        others = sorted((t for t in counts if t not in query.terms), key=lambda t: -idf(t) * counts[t] ** 0.5)
        return " ".join([*sorted(own), *others][:_TEASER_TERMS])

    def _make_section_key(self, name: str, language: str) -> str:
        plain = without_accents(name).lower()
        terms = self.query(language).language.phrase_terms(plain)
        return "_".join(terms[:_SECTION_TERMS]) if not all(map(str.isdecimal, terms)) else ""

    def vector(self, document: Document) -> TermVector:
        query = self.query(document.language)
        body, title = query.language.term_ids(document.text[:JUDGED_CHARS]), query.language.term_ids(document.title)
        # The host's name is the same for all its pages, so it says nothing about this one.
        url = query.language.term_ids(_words_in_path(document.url) if document.url else "")
        ids, first, counts = np.unique(np.concatenate([body, *[title] * _TITLE_WEIGHT]), True, return_counts=True)
        weights = (1 + np.log(counts, dtype=np.float32)) * query.language.idf_by_id[ids]
        if len(ids) > _VECTOR_TERMS:
            kept = np.sort(np.lexsort((first, -weights))[:_VECTOR_TERMS])
            ids, weights = ids[kept], weights[kept]
        mentions = self._mentions(query, body, set(title.tolist()), set(url.tolist()))
        return TermVector(ids, weights / (math.sqrt(weights @ weights) or 1), mentions)

    def _mentions(self, query: Query, body: Ints, title: set[int], url: set[int]) -> TopicMentions:
        counts, spelt = Counter(body[query.is_named[body]].tolist()), body.tobytes()
        per_thousand = 1000 / (len(body) + _LENGTH_SLACK)

        def occurrences(phrase: Phrase) -> float:
            least = min(counts[identity] for identity in phrase.ids)
            if len(phrase.shares) == 1 or not least:
                return least
            return _SIDE_BY_SIDE * spelt.count(array("i", phrase.ids).tobytes()) + (1 - _SIDE_BY_SIDE) * least

        def strength(count: float, frequency: float) -> float:
            # A word that is common everywhere has to be used more often to mean as much.
            return math.log1p(count * per_thousand / (1 + frequency / _COMMON_WORD))

        def weighted(phrase: Phrase) -> float:
            return occurrences(phrase) / (1 + min(map(frequency, phrase.shares)) / _COMMON_WORD)

        def apart(phrase: Phrase) -> float:

            parts = [(share, strength(counts[term_id(t)], frequency(t))) for t, share in phrase.shares.items()]
            if not phrase.is_compound:
                return sum(share * value for share, value in parts)
            return math.prod((value + _ABSENT_WORD) ** share for share, value in parts) - _ABSENT_WORD

        frequency = query.language.frequency
        whole = sum(map(weighted, query.wanted))
        together = loose = strength(whole, 0)
        if not self.topic.has_folder:  # Loose words, unlike a listed phrase, also count apart.
            loose = max([together, *map(apart, query.wanted)])
        avoided = sum(occurrences(p) + _TITLE_WEIGHT * title.issuperset(p.ids) for p in query.avoided)
        return TopicMentions(
            together,
            loose,
            self._coverage(query, title),
            self._coverage(query, set(body[:_OPENING_TERMS].tolist())),
            self._coverage(query, url),
            avoided / (avoided + whole + 1) if avoided else 0.0,
            tuple(
                strength(sum(weighted(p) + _TITLE_WEIGHT * title.issuperset(p.ids) for p in group), 0)
                for group in query.groups
            ),
        )

    def _coverage(self, query: Query, present: set[int]) -> float:
        """The largest part of any one phrase that is among these terms."""
        touched = (phrase for phrase in query.wanted if not present.isdisjoint(phrase.ids))
        parts = ((sum(w for t, w in p.shares.items() if term_id(t) in present), p.is_compound) for p in touched)
        return max((part**3 if strict or self.topic.has_folder else part for part, strict in parts), default=0.0)

    def _build_query(self, code: str) -> Query:
        avoid = [phrase for phrases in self.topic.avoid.values() for phrase in phrases]
        language = Language(code, self.topic.phrases, avoid)

        def phrases(texts: list[str] | tuple[str, ...]) -> list[Phrase]:
            spelt = {tuple(language.phrase_terms(text)): len(text.split()) == 2 for text in texts}
            return [
                _phrase(terms, language, pair and _is_compound(terms, code)) for terms, pair in spelt.items() if terms
            ]

        wanted = phrases(self.topic.phrases)
        terms = frozenset(term for phrase in wanted for term in phrase.shares)
        groups = [phrases(group) for groups in self.topic.conjunctions for group in groups]
        avoided, is_named = phrases(avoid), np.zeros(TERM_SPACE, bool)
        is_named[[identity for phrase in (*wanted, *avoided) for identity in phrase.ids]] = True
        return Query(language, wanted, avoided, terms, groups, is_named)

    def _describe_target(self, url: str, language: str) -> tuple[int, str, str]:
        host = host_of(url)
        site = "" if literal_address(host) else host.removeprefix("www.").rpartition(".")[0]

        return url_id(url), host, " ".join(self.terms(f"{site} {_words_in_path(url)}", language)[-_URL_TERMS:])


def _phrase(terms: tuple[str, ...], language: Language, is_compound: bool) -> Phrase:
    rarity = {term: language.idf(term) for term in terms}
    total = sum(rarity.values())
    return Phrase(tuple(map(term_id, terms)), {term: idf / total for term, idf in rarity.items()}, is_compound)


def _is_compound(terms: tuple[str, ...], language: str) -> bool:
    table = word_table(language) if len(terms) == 2 else None
    cosine = table.cosine(*terms) if table else None
    return cosine is not None and cosine < _RELATED


def with_context(document: Document, record: UrlRecord) -> Document:
    """What the judge reads: a file with no text of its own is described by the links to it."""
    if document.judged_by == "text":
        return document
    described = f"{document.text} {record.anchor_terms} {record.context_terms} {record.url_terms}"
    return document._replace(title=f"{document.title} {record.anchor}", text=described)


def _words_in_path(url: str) -> str:
    return _URL_SEAMS.sub(" ", _URL_NOISE.sub("", unquote(path_of(url))))
