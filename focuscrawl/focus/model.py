"""What `train` saves: a topic's two classifiers, in plain values that no library upgrade can break."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from focuscrawl.core.records import Floats
from focuscrawl.focus.memory import TrainingPage, by_term_id
from focuscrawl.focus.text.lexicon import reserve, term_id, token_id
from focuscrawl.focus.text.word_vectors import ALL_AXES


@dataclass(frozen=True)
class Model:
    page_terms: dict[str, float]  # Log-odds for a page's unit TF-IDF vector.
    page_bias: float
    page_meaning: list[float] = field(default_factory=list)  # Likewise, for the axes of its meaning.
    link_terms: dict[str, float] = field(default_factory=dict)  # For a link's terms, and its tokens, which have a ":".
    manifest: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def page_table(self) -> Floats:
        return _table(self.page_terms)

    @cached_property
    def link_table(self) -> Floats:
        return _table(self.link_terms)

    @property
    def given_texts(self) -> int:
        """How many of the texts that it learned from were labelled by the user."""
        counts = self.manifest.get("learned_from", {})
        return sum(count for source, count in counts.items() if source.startswith(("examples", "labels")))

    def log_odds(self, pages: Sequence[TrainingPage]) -> Floats:
        axes = np.array(self.page_meaning) if self.page_meaning else np.zeros(ALL_AXES)
        terms = [self.page_table[page.vector.ids] @ page.vector.weights + page.meaning @ axes for page in pages]
        return np.array(terms) + self.page_bias


def _table(weights: dict[str, float]) -> Floats:
    reserve(name for name in weights if ":" not in name)
    ids = [token_id(name) if ":" in name else term_id(name) for name in weights]
    return by_term_id(np.array(ids, np.int64), np.array(list(weights.values())))
