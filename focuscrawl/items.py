"""The items that the spiders give to pipelines and feeds. docs/reference.md explains each field."""

from dataclasses import dataclass


@dataclass
class PageItem:
    url: str
    aliases: list[str]
    title: str
    text: str
    score: float
    on_topic: bool
    topic: str
    media_type: str
    kind: str
    language: str | None
    fetched_at: str
    depth: int
    parent: str | None
    anchor: str
    judged_by: str
    path: str | None
    size: int
    checksum: str


@dataclass
class ChangeItem(PageItem):
    change: str
    difference: str
