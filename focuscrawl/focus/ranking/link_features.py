"""Describe links by numbers that mean the same for every topic and site."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from focuscrawl.core.records import Floats, Ints, Relation, UrlRecord
from focuscrawl.focus.calibration import Features
from focuscrawl.focus.memory import MAX_OUTLINKS, LinkGraph, TrainingPage
from focuscrawl.focus.ranking.evidence import SOURCE
from focuscrawl.focus.ranking.link_meaning import LinkMeaning
from focuscrawl.focus.ranking.profile import contrast_of, find_rate, lift, profile_of
from focuscrawl.focus.ranking.ragged import RaggedGroups, pack_terms, term_groups, unpack
from focuscrawl.focus.ranking.ranker import RankerContext
from focuscrawl.focus.text.language import TERM_SPACE, term_id

_NEARBY_LINKS = 3
_RECENT_PAGES, _FINDS_THAT_REASSURE = 60, 1.5  # A crawl is lost as far as its recent pages hold no finds.
_MODEL_TERM_WEIGHT, _STRONGEST_MODEL_TERM, _MODEL_TOKEN_WEIGHT = 0.1, 3, 0.5
# Each slack is added to a denominator or a logarithm, so that little evidence gives a small value.
_TOKEN_SLACK, _TERMS_SLACK, _PAGES_SLACK, _LENGTH_SLACK = 2.0, 0.5, 0.3, 0.1
_SOURCES_SLACK, _YIELD_SLACK = 0.02, 0.01
_SIBLING_PRIOR_TRIES, _SIBLING_PRIOR_FINDS, _SOURCE_AS_FIND = 2, 0.05, 0.5
_EXPLORING = (
    "inlinks",
    "depth",
    "anchor_words",
    "context_words",
    "sources_support",
    "anchor_lift",
    "anchor_profile",
    "anchor_meaning",
    "context_meaning",
)
_DIGITS = re.compile(r"\d+")


def url_tokens(url: str) -> list[str]:
    """Where a URL lies: its host, its folders and its shape."""
    path, question_mark, query = url.partition("://")[2].partition("?")
    host, *folders, name = path.split("/")
    tokens = [f"at:{'/'.join([host, *folders[:depth]])}" for depth in range(min(len(folders), 4) + 1)]
    shape = "/".join("x" if folder[:1].isalnum() else f"{folder[:1]}x" for folder in folders)
    leaf = name.rpartition(".")[2] if "." in name else "x" if name else ""
    tokens.append(f"shape:{shape}/{leaf[:5]}{question_mark}{query.partition('=')[0][:12]}")
    tokens.append(f"name:{_DIGITS.sub('0', name or (folders or [''])[-1])[:40].lower()}")
    return tokens


def link_tokens(record: UrlRecord) -> list[str]:
    words = [f"url:{term}" for term in record.url_terms.split()] + [f"anchor:{t}" for t in record.anchor_terms.split()]
    return list(dict.fromkeys([*url_tokens(record.url), f"place:{record.place}", *words]))


def _pack_tokens(key: tuple[str, str, str, str]) -> bytes:
    url, url_terms, anchor_terms, place = key
    return pack_terms(link_tokens(UrlRecord(0, url, "", url_terms=url_terms, anchor_terms=anchor_terms, place=place)))


_PACKED_TOKENS = lru_cache(10_000)(_pack_tokens)


def token_groups(records: Sequence[UrlRecord]) -> tuple[Ints, RaggedGroups]:
    keys = ((record.url, record.url_terms, record.anchor_terms, record.place) for record in records)
    return unpack(map(_PACKED_TOKENS, keys), np.dtype("i"))


class TokenYield:
    """What links with each token have led to so far."""

    def __init__(self) -> None:
        self._tally = np.zeros((2, TERM_SPACE), np.float32)
        self._fetches = self._finds = 0.0

    def add(self, records: Sequence[UrlRecord], rewards: Floats) -> None:
        ids, groups = token_groups(records)
        self.add_counts(ids, np.ones(len(ids)), np.repeat(rewards, groups.counts))
        self._fetches += len(records)
        self._finds += float(rewards.sum())

    def add_counts(self, ids: Ints, fetches: Floats, finds: Floats) -> None:
        np.add.at(self._tally[0], ids, fetches.astype(np.float32))
        np.add.at(self._tally[1], ids, finds.astype(np.float32))

    @property
    def rate(self) -> float:
        return find_rate(self._finds, self._fetches)

    def lifts(self, ids: Ints) -> Floats:
        """Each token's log-odds of a find, less the crawl's."""
        return lift(self._tally[1, ids], self._tally[0, ids], self.rate, _TOKEN_SLACK)


class LinkDescriber:
    def __init__(self, context: RankerContext) -> None:
        self._context = context
        self._languages: set[str] = set()
        self._words = np.zeros(TERM_SPACE, np.float32)
        self._avoided = np.zeros(TERM_SPACE, np.float32)
        self._profile = self._lifts = np.zeros(TERM_SPACE, np.float32)
        self._meaning: tuple[Floats, Floats] | None = None
        self._lost = 1.0
        self._link_meaning = LinkMeaning(context.word_vectors)
        self.tokens = TokenYield()
        self.note_language("")

    def note_language(self, code: str) -> None:
        if code not in self._languages:
            self._languages.add(code)
            self._context.sections.note_language(code)
            query = self._context.extractor.query(code)
            for table, phrases in ((self._words, query.wanted), (self._avoided, query.avoided)):
                for phrase in phrases:
                    for term, share in phrase.shares.items():
                        table[term_id(term)] = max(table[term_id(term)], share)

    def note_page(self, page: TrainingPage) -> None:
        self.note_language(page.language)
        self._link_meaning.note_page(page)

    def fit(self, pages: Sequence[TrainingPage], failures: Sequence[UrlRecord]) -> None:
        """Learn which terms mark on-topic pages, and which tokens mark links to them."""
        self._profile, self._lifts = profile_of(pages)

        self._link_meaning.fit(pages)
        pages = [page for page in pages if page.teaches]
        fetched = [page for page in pages if page.record]
        self._lost = float(np.exp(-sum(page.score >= 0.5 for page in fetched[-_RECENT_PAGES:]) / _FINDS_THAT_REASSURE))
        self.tokens = TokenYield()
        records = [*(page.record for page in fetched if page.record), *failures]
        self.tokens.add(records, np.array([page.score for page in fetched] + [0.0] * len(failures)))
        if model := self._context.model:
            self._profile += _MODEL_TERM_WEIGHT * model.term_table.clip(0, _STRONGEST_MODEL_TERM)
            counts = np.array(list(model.link_tokens.values()), float).reshape(-1, 2)
            self.tokens.add_counts(np.frombuffer(pack_terms(model.link_tokens), "i"), *(_MODEL_TOKEN_WEIGHT * counts.T))
        if (embedder := self._context.embedder) and pages:
            embeddings, scores = embedder.pages(pages), np.array([page.score for page in pages])
            self._meaning = scores**2 @ embeddings / (scores @ scores + _PAGES_SLACK), contrast_of(embeddings, scores)

    def avoided(self, records: Sequence[UrlRecord]) -> Floats:
        ids, groups = term_groups(record.anchor_terms for record in records)
        return (groups.total(self._avoided[ids]) >= 0.99).astype(float)

    def describe(self, records: Sequence[UrlRecord]) -> Features:
        columns = dict(zip(UrlRecord._fields, zip(*records, strict=True), strict=True))
        inlinks = np.array(columns["inlinks"], float)
        features = _source_features(
            self._context.memory.graph, columns["sources"], inlinks, np.array(columns["relevance"])
        )
        # A link that every page of its site has says nothing about the pages that it was seen on.
        targets = self._context.memory.template_targets
        in_template = np.array([not r.relation and r.id in targets.get(r.host, ()) for r in records])
        if in_template.any():
            nobody = _source_features(self._context.memory.graph, [b""], np.ones(1), np.zeros(1))
            features = {name: np.where(in_template, nobody[name], values) for name, values in features.items()}
            inlinks = np.where(in_template, 1.0, inlinks)
        features |= self._link_meaning.describe(records)
        for name in ("anchor", "url", "context"):
            ids, groups = term_groups(columns[f"{name}_terms"])
            profile = self._profile[ids]
            features[f"{name}_words"] = groups.total(self._words[ids]).clip(0, 1)
            features[f"{name}_profile"] = groups.mean(profile, _TERMS_SLACK)
            features[f"{name}_lift"] = groups.mean(self._lifts[ids], _TERMS_SLACK)

        features["context_mentions"] = np.log1p(groups.total(self._words[ids]))

        features |= self._context.sections.describe(
            [(r.host, r.sections.split() if r.relation == Relation.ENTRY else ()) for r in records]
        )
        ids, groups = token_groups(records)
        lifts = self.tokens.lifts(ids)
        features["tokens_mean"] = groups.mean(lifts)
        features["tokens_best"] = groups.best(lifts)
        features["tokens_worst"] = -groups.best(-lifts)
        features["menu"] = np.maximum(np.array(columns["menu_links"]) / np.maximum(columns["inlinks"], 1), in_template)
        if embedder := self._context.embedder:
            anchors = embedder.links(records)
            near, contrast = self._meaning or (np.zeros(anchors.shape[1]),) * 2
            features["meaning_words"] = embedder.topic_closeness(anchors)
            features["meaning_near"] = anchors @ near / (np.linalg.norm(near) + _LENGTH_SLACK)
            features["meaning_contrast"] = anchors @ contrast / (np.linalg.norm(contrast) + _LENGTH_SLACK)
        # While little good is known, what counts is reaching new ground, and other weights apply.
        features["inlinks"] = np.log1p(inlinks)
        features["depth"] = np.log1p(np.array(columns["depth"], float))
        return features | {f"lost_{name}": self._lost * features[name] for name in _EXPLORING if name in features}


def _source_features(graph: LinkGraph, packed: Iterable[bytes], inlinks: Floats, relevance: Floats) -> Features:
    """What the linking pages are like, and what their other links led to."""
    sources, groups = unpack(packed, SOURCE)
    rows = graph.rows(sources["id"])
    scores = np.where(rows >= 0, np.append(graph.scores, 0)[rows], sources["score"])
    found = (relevance + groups.total(scores - sources["score"])).clip(0)
    positions = sources["position"].astype(np.int64)
    page_tries, page_finds = graph.siblings(rows, positions, 2**16 + MAX_OUTLINKS)
    near_tries, near_finds = graph.siblings(rows, positions, _NEARBY_LINKS)
    page_yield = (page_finds + scores * _SOURCE_AS_FIND + _SIBLING_PRIOR_FINDS) / (page_tries + _SIBLING_PRIOR_TRIES)
    near_yield = (near_finds + page_yield) / (near_tries + 1)
    return {
        "sources_found": np.log1p(found),
        "sources_missed": np.log1p((inlinks - found).clip(0)),
        "sources_mean": np.log((found + _SOURCES_SLACK) / (inlinks + 1)),
        "sources_support": groups.best(np.append(graph.support, 0)[rows]),
        "sources_fanout": groups.mean(np.log1p(sources["fanout"].astype(float))),
        "siblings_best": np.sqrt(groups.best(page_yield)),
        "neighbours_best": np.sqrt(groups.best(near_yield)),
        "neighbours_mean": np.log(groups.mean(near_yield) + _YIELD_SLACK),
    }
