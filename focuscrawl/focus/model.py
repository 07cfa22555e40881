"""A trained model: weights by term, in plain values that no library upgrade can break."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from focuscrawl.core.records import Floats, TermVector
from focuscrawl.focus.memory import by_term_id
from focuscrawl.focus.text.language import term_id


@dataclass(frozen=True)
class Model:
    page_terms: dict[str, float]
    page_bias: float
    link_weights: dict[str, float] = field(default_factory=dict)  # What a crawl added to the calibrated weights.
    link_tokens: dict[str, list[float]] = field(default_factory=dict)  # Fetches and finds, by URL or anchor token.
    manifest: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def term_table(self) -> Floats:
        ids = np.array([term_id(term) for term in self.page_terms], np.int64)
        return by_term_id(ids, np.array(list(self.page_terms.values())))

    def log_odds(self, vector: TermVector) -> float:
        return float(self.term_table[vector.ids] @ vector.weights) + self.page_bias
