"""Describe links by numbers that mean the same for every topic and site."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from focuscrawl.core.fitted import Features
from focuscrawl.core.records import Floats, Ints, Relation, UrlRecord
from focuscrawl.focus.classifiers import contrast, term_matrix
from focuscrawl.focus.context import FocusContext
from focuscrawl.focus.evidence import SOURCE
from focuscrawl.focus.judging.sections import SectionEvidence, SectionYield
from focuscrawl.focus.memory import MAX_OUTLINKS, LinkGraph, TrainingPage, by_term_id
from focuscrawl.focus.ragged import term_groups, unpack
from focuscrawl.focus.ranking.link_classifier import LinkClassifier
from focuscrawl.focus.ranking.yields import Visit, Yields
from focuscrawl.focus.text.lexicon import TERM_SPACE
from focuscrawl.focus.text.query import Query
from focuscrawl.focus.text.word_vectors import ALL_AXES, unit_rows
from focuscrawl.web.locating.listing_urls import Shape, listing_url
from focuscrawl.web.locating.urls import path_of

_TEXTS = ("anchor", "url", "context")
_OF_A_TEXT = ("length", "words", "key_word", "meaning", "nearest", "profile", "strongest", "learned")
_WORD_FEATURES = [f"{text}_{name}" for name in _OF_A_TEXT for text in _TEXTS]
_RELATIONS = {relation.value: number for number, relation in enumerate(Relation)}
_OF_EITHER = ("words", "key_word", "meaning", "nearest", "strongest")
_OF_URLS = ("section_url", "archive_url", "index_url", "front_page", "page_number", "folders", "about_the_site")
_ABOUT_THE_SITE = re.compile(
    r"/(?:about(?:-us|-me)?|contact(?:-us)?|kontakt|impressum|imprint|legal|disclaimer|privacy(?:-policy)?|datenschutz"
    r"|terms(?:-of-(?:use|service))?|licen[cs]e(?:-text)?|code.of.conduct|contributing|support|guestbook|cv|subscribe)"
    r"(?:/|/index\.html|\.\w+)?$",
    re.I,
)
_RADII = {"adjacent": 1, "nearby": 4, "around": 15, "siblings": MAX_OUTLINKS}


class LinkDescriber:
    def __init__(self, context: FocusContext) -> None:
        self._context, self._memory = context, context.memory
        self._sections = SectionEvidence(context.queries, context.memory)
        for _ in self.fit([]):
            pass

    def fit(self, visits: Sequence[Visit]) -> Iterator[None]:
        """Learn which terms mark on-topic pages, and which links led to them."""
        model, pages = self._context.model, self._memory.pages
        self._fit_profile(list(pages.values()))
        teaching = self._memory.teaching()
        self._sections.fit(list(pages.values()))
        self._section_lift = lru_cache(5000)(SectionYield(teaching, np.array([page.score for page in teaching])).lift)
        self._examples = Counter(page.host for page in teaching if page.label)
        yield
        # A listing's link is priced by what it uncovers, and a failed fetch is a negative example.
        tried = [v for v in visits if (v.page.teaches if v.page else not v.uncovered)]
        rewards = np.array([visit.page.reward if visit.page else 0 for visit in tried], float)
        self.classifier = LinkClassifier([v.record for v in tried], rewards, model.link_table if model else None)
        self._fit_wording([visit.record for visit in tried], rewards)
        self.yields = Yields()
        for visit in visits:
            self.yields.add(visit)
            self.yields.add_gain(visit, pages)

    def describe(self, records: Sequence[UrlRecord]) -> Features:
        columns = dict(zip(UrlRecord._fields, zip(*records, strict=True), strict=True))
        hosts, memory = columns["host"], self._memory
        relations = np.array(list(map(_RELATIONS.get, columns["relation"])))
        filings = list(zip(hosts, map(_keys, columns["sections"]), strict=True))
        inlinks = np.array(columns["inlinks"], float)
        # A link that every page of its site has says nothing about the pages that it was seen on.
        in_template = np.array([r.id in memory.template_targets.get(r.host, ()) and not r.relation for r in records])
        packed = [b"" if drop else sources for sources, drop in zip(columns["sources"], in_template, strict=True)]
        parents = [page.record if page else None for page in map(memory.pages.get, columns["parent"])]
        words = self._word_features(records, columns)
        worded = (words["own_key_word"] > 0).astype(int)
        return {
            **words,
            "wording_yield": self._wording_yield[worded],
            "wording_share": self._wording_share[worded],
            **_source_features(
                memory.graph, packed, inlinks * ~in_template, np.where(in_template, 0, columns["relevance"])
            ),
            **self._sections.describe(filings),
            **self.yields.describe(records),
            **self.yields.gains(records),
            **dict(zip(_OF_URLS, _rows_of_urls(columns["url"]).T, strict=True)),
            **{f"is_{relation}": relations == number for relation, number in _RELATIONS.items() if relation},
            "classifier": self.classifier.scores(records),
            "section_yield": list(map(self._section_lift, filings)),
            "in_sitemap": [place == "sitemap" for place in columns["place"]],
            "is_llms_txt": [place == "llms.txt" for place in columns["place"]],
            "elsewhere": [bool(up and up.host != host) for up, host in zip(parents, hosts, strict=True)],
            "leads_up": [bool(up and up.url.startswith(url)) for up, url in zip(parents, columns["url"], strict=True)],
            "menu": np.maximum(columns["menu_links"] / inlinks.clip(1), in_template),
            "depth": columns["depth"],
            "host_examples": [self._examples.get(host, 0) for host in hosts],
            "host_has_section": [host in self._sections.coverage for host in hosts],
            "examples": self._examples.total(),
        }

    def _fit_wording(self, records: Sequence[UrlRecord], rewards: Floats) -> None:
        """For links without a key word of the topic, and with one: their yield, and their share of the finds."""
        worded = np.zeros(len(records), int)
        for query, chosen in self._by_language([record.host for record in records]):
            ids, groups = term_groups(f"{records[row].anchor_terms} {records[row].url_terms}" for row in chosen)
            worded[chosen] = groups.total(query.is_key_word(ids)) > 0
        linked = np.array([record.inlinks > 0 for record in records])
        tries, finds = (np.bincount(worded, weights * linked, 2) for weights in (1.0, rewards**2))
        self._wording_yield, self._wording_share = (finds + 1) / (tries + 4), (finds + 1) / (finds.sum() + 2)

    def _fit_profile(self, pages: Sequence[TrainingPage]) -> None:
        """The terms and the meaning that set the on-topic pages apart."""
        self.profile, self._meaning = np.zeros(TERM_SPACE, np.float32), np.zeros(ALL_AXES)
        if pages:
            # A listing shows what the site usually writes, which the other pages cannot, as they were chosen.
            rewards = np.array([page.reward for page in pages])
            votes, (rows, terms) = contrast(rewards**2, (1 - rewards) ** 2), term_matrix([v.vector for v in pages])
            self.profile, self._meaning = by_term_id(terms, votes @ rows), votes @ [page.meaning for page in pages]
        if model := self._context.model:
            self.profile += unit_rows(model.page_table) / 2
        self._learned = lru_cache(12)(lambda query: query.vectors.along(self._meaning))

    def _word_features(self, records: Sequence[UrlRecord], columns: dict[str, Any]) -> dict[str, Floats]:
        table = np.zeros((len(_OF_A_TEXT), len(_TEXTS), len(records)))
        for query, chosen in self._by_language(columns["host"]):
            texts = [columns[f"{text}_terms"][row] for text in _TEXTS for row in chosen]
            table[:, :, chosen] = self._of_texts(texts, query).reshape(len(_OF_A_TEXT), len(_TEXTS), -1)
        features = dict(zip(_WORD_FEATURES, table.reshape(-1, len(records)), strict=True))
        if embedder := self._context.embedder:
            closeness = embedder.closeness_of_links(records)
            features["anchor_meaning"] = (features["anchor_meaning"] + closeness) / 2
        # What a link says of its target may stand in either place.
        return features | {f"own_{n}": np.maximum(features[f"anchor_{n}"], features[f"url_{n}"]) for n in _OF_EITHER}

    def _by_language(self, hosts: Sequence[str]) -> list[tuple[Query, list[int]]]:
        """The topic in each of these hosts' languages, with the numbers of the rows that have it."""
        languages, rows = {host: self._memory.language_of(host) for host in set(hosts)}, defaultdict(list)
        for row, host in enumerate(hosts):
            rows[languages[host]].append(row)
        return [(self._context.queries.of(language), chosen) for language, chosen in rows.items()]

    def _of_texts(self, texts: Iterable[str], query: Query) -> Floats:
        """A row for each of _OF_A_TEXT, and a column for each text."""
        ids, groups = term_groups(texts)
        nearness, profile = query.nearness(ids), self.profile.take(ids)
        features = {
            "length": groups.counts,
            "words": groups.total(query.shares_of(ids)),
            "key_word": groups.total(query.is_key_word(ids)),
            "meaning": groups.mean(nearness),
            "nearest": groups.best(nearness),
            "profile": groups.mean(np.copysign(np.sqrt(np.abs(profile)), profile)),
            "strongest": groups.best(profile),
            "learned": groups.mean(self._learned(query)(ids)),
        }
        return np.array([features[name] for name in _OF_A_TEXT])


@lru_cache(maxsize=5000)
def _keys(sections: str) -> tuple[str, ...]:
    return tuple(sections.split())


def _rows_of_urls(urls: Iterable[str]) -> Ints:
    return np.frombuffer(b"".join(map(_of_url, urls)), np.int32).reshape(-1, len(_OF_URLS))


@lru_cache(maxsize=20_000)
def _of_url(url: str) -> bytes:
    address, path = listing_url(url), path_of(url)
    shapes = (address.shape == shape for shape in (Shape.SECTION, Shape.ARCHIVE, Shape.INDEX))
    folders, is_about_the_site = path.rstrip("/").count("/"), bool(_ABOUT_THE_SITE.search(path))
    return array("i", [*shapes, path == "/", address.number, folders, is_about_the_site]).tobytes()


def _source_features(graph: LinkGraph, packed: Iterable[bytes], inlinks: Floats, relevance: Floats) -> Features:
    """What the linking pages are like, and what their other links led to."""
    sources, groups = unpack(packed, SOURCE)
    rows, positions = graph.rows(sources["id"]), sources["position"].astype(np.int64)
    scores = np.where(rows >= 0, np.append(graph.scores, 0)[rows], sources["score"])
    found = (relevance + groups.total(scores - sources["score"])).clip(0)
    features = {
        "inlinks": inlinks,
        "sources_found": found,
        "sources_missed": inlinks - found,
        "sources_mean": found / (inlinks + 1),
        "sources_best": groups.best(scores),
        "sources_fanout": -groups.best(-sources["fanout"].astype(float)),
    }
    for name, tries, finds in zip(
        _RADII, *graph.siblings(rows, positions, np.array([[*_RADII.values()]]).T), strict=True
    ):
        features[f"{name}_best"] = groups.best(finds / (tries + 1))
        features[f"{name}_missed"] = groups.mean(tries - finds)
    return features
