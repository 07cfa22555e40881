"""The items that the spiders give to pipelines and feeds. docs/reference.md explains each field."""

from dataclasses import dataclass, field
from typing import Any


class _OpenItem(dict[str, Any]):
    """A dict, so that pipelines can add fields, whose keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_"):
            super().__setattr__(name, value)
        else:
            self[name] = value

    def __reduce__(self) -> tuple[Any, ...]:
        return dict.__new__, (type(self),), None, None, iter(self.items())


@dataclass(eq=False, repr=False)
class PageItem(_OpenItem):
    url: str
    aliases: list[str]
    title: str
    text: str
    score: float
    on_topic: bool
    topic: str
    media_type: str
    kind: str
    # Fields added since 0.1.0 are optional. A plain default would hide the item's own value behind a class attribute.
    role: str = field(default_factory=lambda: "content", kw_only=True)
    language: str | None
    published: str | None = field(default_factory=lambda: None, kw_only=True)
    author: str | None = field(default_factory=lambda: None, kw_only=True)
    license: str | None = field(default_factory=lambda: None, kw_only=True)
    fetched_at: str
    depth: int
    parent: str | None
    anchor: str
    judged_by: str
    path: str | None
    size: int
    checksum: str
    truncated: list[str] = field(default_factory=list, kw_only=True)
    id: str = field(default_factory=str, kw_only=True)
    text_hash: str = field(default_factory=str, kw_only=True)
    words: int = field(default_factory=int, kw_only=True)
    tags: list[str] = field(default_factory=list, kw_only=True)
    restrictions: list[str] = field(default_factory=list, kw_only=True)


@dataclass(eq=False, repr=False)
class ChangeItem(PageItem):
    change: str
    difference: str
