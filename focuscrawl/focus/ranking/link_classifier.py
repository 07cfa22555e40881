"""The topic's link classifier: TF-IDF over a link's anchor, its URL's tokens and the page that holds it."""

import re
from array import array
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from focuscrawl.core.records import Floats, Ints, TermVector, UrlRecord
from focuscrawl.focus.classifiers import TermSpace, lengths_of
from focuscrawl.focus.ragged import RaggedGroups, unpack
from focuscrawl.focus.text.lexicon import term_id, token_id

_DIGITS = re.compile(r"\d+")
_FOLDERS = 4
_TERM_WEIGHT = 0.25  # Gives a link of 16 terms unit length.


class LinkClassifier:
    """`prior` holds a trained model's weights by term id. The crawl's links teach what those have missed."""

    def __init__(self, records: Sequence[UrlRecord], rewards: Floats, prior: Floats | None = None) -> None:
        ids, groups = link_groups(records)
        rows = np.split(ids, np.cumsum(groups.counts))[:-1]
        space = TermSpace([TermVector(row, np.full(len(row), _TERM_WEIGHT, np.float32)) for row in rows])
        self._prior, self._worth = prior, space.worth
        missed = rewards - self._by_prior(ids, groups)
        self.weights = space.table_of(space.classifier(missed, np.ones(len(rewards))))

    def scores(self, records: Sequence[UrlRecord]) -> Floats:
        """By how much each link's expected reward exceeds the usual one."""
        ids, groups = link_groups(records)
        lengths = lengths_of(groups.total((_TERM_WEIGHT * self._worth[ids]) ** 2))
        return np.asarray(_TERM_WEIGHT * groups.total(self.weights[ids]) / lengths + self._by_prior(ids, groups))

    def _by_prior(self, ids: Ints, groups: RaggedGroups) -> Floats | float:
        return 0.0 if self._prior is None else groups.total(self._prior[ids]) / np.sqrt(groups.counts)


def link_terms(record: UrlRecord) -> list[str]:
    """Its words' terms, and tokens for where it lies and where it was seen. Only tokens have a colon."""
    path, question_mark, query = record.url.partition("://")[2].partition("?")
    host, *folders, name = path.split("/")
    tokens = [f"at:{'/'.join([host, *folders[:depth]])}" for depth in range(min(len(folders), _FOLDERS) + 1)]
    tokens.append(f"name:{_DIGITS.sub('0', name or (folders or [''])[-1])[:40].lower()}")
    tokens += [f"query:{pair[:40]}" for pair in query.split("&")[:_FOLDERS] if question_mark]
    tokens += [f"place:{record.place}", f"from:{record.parent}"]
    return list(dict.fromkeys([*tokens, *record.anchor_terms.split(), *record.url_terms.split()]))


def link_groups(records: Sequence[UrlRecord]) -> tuple[Ints, RaggedGroups]:
    keys = ((r.url, r.url_terms, r.anchor_terms, r.place, r.parent) for r in records)
    return unpack(map(_packed, keys), np.dtype("i"))


@lru_cache(20_000)
def _packed(key: tuple[str, str, str, str, int]) -> bytes:
    url, url_terms, anchor_terms, place, parent = key
    terms = link_terms(
        UrlRecord(0, url, "", parent=parent, url_terms=url_terms, anchor_terms=anchor_terms, place=place)
    )
    return array("i", [token_id(term) if ":" in term else term_id(term) for term in terms]).tobytes()
