"""What the judge and the rankers draw on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from focuscrawl.core.errors import Warn
from focuscrawl.core.fitted import FittedModel, fitted
from focuscrawl.focus.memory import PageMemory
from focuscrawl.focus.model import Model
from focuscrawl.focus.text.queries import Queries
from focuscrawl.topics.topic import Topic

if TYPE_CHECKING:
    from focuscrawl.focus.semantic import Embedder


@dataclass(frozen=True)
class FocusContext:
    topic: Topic
    model: Model | None = None
    embedder: "Embedder | None" = None
    wordnet_folder: str = ""
    warn: Warn = print
    fitted: Callable[[str], FittedModel] = fitted  # `make refit` tries others than the shipped ones.
    memory: PageMemory = field(default_factory=PageMemory)

    @cached_property
    def queries(self) -> Queries:
        return Queries(self.topic, self.topic.phrases, self.memory.given_languages)
