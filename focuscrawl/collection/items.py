"""Turn stored pages into items, saving the files among them."""

from collections.abc import Sequence
from dataclasses import fields
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from types import UnionType
from typing import Any

from focuscrawl.collection.restrictions import restrictions_of
from focuscrawl.core.atomic import replacing
from focuscrawl.core.items import PageItem
from focuscrawl.core.records import UrlRecord
from focuscrawl.core.word_count import count_words
from focuscrawl.store import Store
from focuscrawl.store.pages import StoredPage
from focuscrawl.web.conversion import as_markdown
from focuscrawl.web.media import saved_extension


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def items_of(store: Store, pages: Sequence[StoredPage], text: str = "") -> list[dict[str, Any]]:
    """`text` is 'plain' or 'markdown'; by default, what the crawl was asked for."""
    if not pages:
        return []
    markdown = (text or store.get("choices", {}).get("text")) == "markdown"
    aliases = store.urls.aliases([page.record.id for page in pages])
    return [
        _item(store, page, sorted(aliases[page.record.id]), markdown) | {"restrictions": restrictions}
        for page, restrictions in zip(pages, restrictions_of(store, pages), strict=True)
    ]


def item_of_removed(store: Store, record: UrlRecord) -> dict[str, Any]:
    """Only the address of such a page is left. Its other fields are empty."""
    kinds: dict[str, Any] = {field.name: field.type for field in fields(PageItem)}
    empty = {name: None if isinstance(kind, UnionType) else kind() for name, kind in kinds.items()}
    known = {"url": record.url, "id": f"{record.id:016x}", "topic": store.topic, "depth": record.depth}
    return empty | known | {"fetched_at": timestamp(store.db.now())}


def _item(store: Store, page: StoredPage, aliases: list[str], markdown: bool) -> dict[str, Any]:
    document, record, is_file = page.reading, page.record, page.document.kind != "html"
    text = as_markdown(page.document, store.pages.response(record.id), page.template) if markdown else document.text
    return {
        "url": record.url,
        "aliases": aliases,
        "title": document.title or (record.anchor if is_file else ""),
        "text": text,
        "score": round(page.score, 4),
        "on_topic": bool(page.on_topic),
        "topic": store.topic,
        "media_type": document.media_type,
        "kind": document.kind,
        "role": document.role,
        "language": document.language or None,
        **document.provenance._asdict(),
        "fetched_at": timestamp(page.fetched_at),
        "depth": record.depth,
        "parent": page.parent_url,
        "anchor": record.anchor,
        "judged_by": document.judged_by if page.label is None else "example" if page.example else "label",
        "path": _save(store, page) if is_file and page.on_topic else None,
        "size": page.size,
        "checksum": page.checksum,
        "truncated": list(document.truncated),
        "id": f"{record.id:016x}",
        "text_hash": sha256(text.encode()).hexdigest(),
        "words": count_words(document.text),
        "tags": list(document.tags),
    }


def _save(store: Store, page: StoredPage) -> str | None:
    """Return where the page's file is saved, and write it from the stored body if it is not there yet."""
    name = f"{page.checksum}.{saved_extension(page.document.media_type)}"
    location = store.files_location().removeprefix("file://")
    if "://" in location:
        return f"{location.rstrip('/')}/{name}"
    path = Path(location, name).absolute()
    if not path.exists():
        if store.db.read_only:
            return None
        with replacing(path) as file:
            file.write(store.pages.response(page.record.id).body)
    return str(path)
