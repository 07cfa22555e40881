"""Predict what kind of file a link leads to, from four signals that are weighed by their record in this crawl."""

import re
from collections.abc import Sequence

import numpy as np

from focuscrawl.core.records import Floats, UrlRecord
from focuscrawl.web.media import KINDS, OTHER, extension_of, kind_of_extension, kind_of_type

CLASSES = (*KINDS, OTHER)
SIGNALS = ("extension", "path", "header", "place")

_BASE = np.array([0.82, 0.05, 0.02, 0.02, 0.02, 0.04, 0.03])
_DIGITS = re.compile(r"\d+")
# Words that name a kind outright, in a path or an anchor.
_NAMED = {"pdf": "pdf", "docx": "doc", "audio": "audio", "mp": "audio", "video": "video", "imag": "image"}
_MAX_KEYS = 50_000
_LEARNING_RATE = 0.03


class KindPredictor:
    def __init__(self) -> None:
        self._counts: dict[str, Floats] = {}
        self.weights = np.array([1.0, 0.7, 1.0, 0.7])

    def opinions(self, record: UrlRecord, content_type: str = "") -> Floats:
        """One row of log-likelihood ratios over CLASSES for each signal; zeros where it has nothing to say."""
        return np.array([np.log(self._estimate(*signal) / _BASE) for signal in _signals(record, content_type)])

    def predict(self, record: UrlRecord, content_type: str = "") -> Floats:
        return self.combine(self.opinions(record, content_type))

    def combine(self, opinions: Floats) -> Floats:
        return self.alone(self.weights @ opinions)

    def alone(self, opinion: Floats) -> Floats:
        odds = _BASE * np.exp(opinion)
        return np.asarray(odds / odds.sum())

    def observe(self, record: UrlRecord, kind: str, content_type: str = "") -> None:
        """Learn from what the first bytes showed."""
        truth = np.eye(len(CLASSES))[CLASSES.index(kind if kind in CLASSES else OTHER)]
        opinions = self.opinions(record, content_type)
        self.weights = (self.weights + _LEARNING_RATE * opinions @ (truth - self.combine(opinions))).clip(0.1, 2)
        if len(self._counts) > _MAX_KEYS:
            self._counts = {key: counts for key, counts in self._counts.items() if counts.sum() > 2}
        for keys, _, _ in _signals(record, content_type):
            for key in keys:
                self._counts[key] = self._counts.get(key, 0) + truth

    def _estimate(self, keys: Sequence[str], claim: str, confidence: float) -> Floats:
        """Start from what the signal claims, and let each narrower key's counts refine it."""
        estimate = _BASE
        if claim in CLASSES:
            estimate = (1 - confidence) * _BASE + confidence * np.eye(len(CLASSES))[CLASSES.index(claim)]
        for key in keys:
            if (counts := self._counts.get(key)) is not None:
                estimate = (counts + 2 * estimate) / (counts.sum() + 2)
        return np.asarray(estimate + 1e-3)


def _signals(record: UrlRecord, content_type: str) -> list[tuple[list[str], str, float]]:
    """For each signal: its keys from wide to narrow, the kind that it claims, and how far that is trusted."""
    extension = extension_of(record.url)
    path, _, query = _DIGITS.sub("0", record.url.partition("://")[2]).partition("?")
    folder, _, name = path.rstrip("/").rpartition("/")
    shape = (
        f"{path}?{query.partition('=')[0]}"
        if query
        else f"{folder}/{name.partition('.')[0] if name.isalpha() else '*'}"
    )
    top = "/".join(path.split("/")[1:2]) if path.count("/") > 1 or query else ""
    in_path = next((_NAMED[term] for term in record.url_terms.split() if term in _NAMED and term != extension), "")
    in_anchor = next((_NAMED[term] for term in record.anchor_terms.split() if term in _NAMED), "")
    place = f"{record.place} {record.hint} {in_anchor}"
    media_type = content_type.partition(";")[0].strip().lower()
    return [
        ([f"extension {extension}"] if extension else [], kind_of_extension(extension), 0.9),
        ([f"top {top} {in_path}", f"shape {record.host} {shape}"], in_path, 0.5),
        ([f"type {media_type}"] if media_type else [], kind_of_type(media_type), 0.9),
        ([f"place {place}", f"place {record.host} {place}"], record.hint or in_anchor, 0.9 if record.hint else 0.5),
    ]
