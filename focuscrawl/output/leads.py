"""The waiting URLs and the hosts of a crawl, as rows that can seed another."""

from collections.abc import Iterator
from typing import Any

from focuscrawl.collection.prospects import prospects_of
from focuscrawl.store import Store

Rows = Iterator[list[dict[str, Any]]]
QUEUE_COLUMNS = {"url": str, "score": float, "host": str, "depth": int, "anchor": str}
HOST_COLUMNS = {"url": str, "host": str, "requests": int, "on_topic": int, "yield": float, "left": int}


def queue_rows(store: Store) -> Rows:
    for rows in store.urls.by_score():
        yield [dict(zip(QUEUE_COLUMNS, (url, round(score, 4), *rest), strict=True)) for url, score, *rest in rows]


def host_rows(store: Store) -> Rows:
    hosts = [host for host in prospects_of(store, every_host=True).hosts if host.url]
    yield [host._asdict() | {"yield": round(host.on_topic / host.requests, 4)} for host in hosts]
