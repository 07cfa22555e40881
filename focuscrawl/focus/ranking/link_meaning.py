"""How near the words of links are to the topic, by word vectors."""

from collections.abc import Sequence

import numpy as np

from focuscrawl.core.records import Floats, UrlRecord
from focuscrawl.focus.calibration import Features
from focuscrawl.focus.memory import TrainingPage, meanings
from focuscrawl.focus.ranking.profile import contrast_of
from focuscrawl.focus.ranking.ragged import term_groups
from focuscrawl.focus.text.word_vectors import LanguageVectors, WordVectors

_UNRELATED = 0.2  # The cosine of two words that have nothing to do with each other stays under this.
_NAMES = ("anchor_meaning", "anchor_nearest", "anchor_learned", "context_meaning", "context_nearest")


class LinkMeaning:
    def __init__(self, word_vectors: WordVectors) -> None:
        self._word_vectors = word_vectors
        self._language_of: dict[str, str] = {}  # By host. A link's words are taken to be in that of its site.
        self._latest_language = ""
        self._learned: dict[LanguageVectors, Floats] = {}

    def note_page(self, page: TrainingPage) -> None:
        if page.language and page.record:
            self._language_of[page.host] = self._latest_language = page.language

    def fit(self, pages: Sequence[TrainingPage]) -> None:
        self._language_of = {page.host: page.language for page in pages if page.language}
        teaching = [page for page in pages if page.teaches]
        for vectors, positions, rows in meanings(teaching, self._word_vectors):
            direction = contrast_of(rows, np.array([teaching[number].score for number in positions]))
            self._learned[vectors] = vectors.along(direction / (np.linalg.norm(direction) + 0.2))

    def describe(self, records: Sequence[UrlRecord]) -> Features:
        features = {name: np.zeros(len(records)) for name in _NAMES}
        languages = np.array([self._language_of.get(record.host, self._latest_language) for record in records])
        for language in set(languages.tolist()):
            if vectors := self._word_vectors.of(language):
                positions = np.flatnonzero(languages == language)
                chosen = [records[number] for number in positions.tolist()]
                for name, texts in (
                    ("context", [r.context_terms for r in chosen]),
                    ("anchor", [r.anchor_terms for r in chosen]),
                ):
                    ids, groups = term_groups(texts)
                    closeness = vectors.look_up(vectors.near_topic, ids)
                    features[f"{name}_meaning"][positions] = groups.mean(closeness, 0.5)
                    features[f"{name}_nearest"][positions] = groups.best(closeness.clip(_UNRELATED) - _UNRELATED)
                if vectors in self._learned:
                    features["anchor_learned"][positions] = groups.mean(
                        vectors.look_up(self._learned[vectors], ids), 0.5
                    )
        return features
