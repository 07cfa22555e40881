"""The stored webs in ../shared, parsed once and cached, and the tasks set on them."""

import gc
import json
import pickle
import re
import sys
import tempfile
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any

from focuscrawl.core.records import Document, Link
from focuscrawl.web.locating.listing_urls import listing_url
from focuscrawl.web.locating.urls import normalise, url_id
from focuscrawl.web.reading import read_document

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
TASKS = {
    "open": SHARED / "webs" / "tasks.json",
    "sites": SHARED / "webs" / "sites.json",
    "joined": SHARED / "webs" / "joined.json",
    "site-tuning": ROOT / "benchmarks" / "tasks" / "site-tuning.json",
    "tuning": ROOT / "benchmarks" / "tasks" / "tuning.json",
    "held-out": ROOT / "benchmarks" / "tasks" / "held-out.json",
}

Task = dict[str, Any]


@dataclass(frozen=True)
class Web:
    home: str
    documents: dict[str, Document]
    labels: dict[str, set[str]]
    as_served: Callable[[Document], Document | None] | None = None

    def wanted(self, task: Task) -> set[str]:
        return {url for url, labels in self.labels.items() if labels & set(task["labels"])}

    def without_sections(self, names: list[str]) -> "Web":
        """As if the site had never had these tags or categories."""
        gone = set(map(plain_slug, names))

        def kept(sections: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(name for name in sections if plain_slug(name) not in gone)

        def stays(url: str) -> bool:
            return kept(listing_url(url).slugs) == listing_url(url).slugs

        def bare(document: Document) -> Document:
            links = tuple(_without(link, kept(link.sections)) for link in document.links if stays(link.url))
            return document._replace(sections=kept(document.sections), links=links)

        return replace(self, as_served=lambda document: bare(document) if stays(document.url) else None)

    def fetch(self, url: str) -> Document | None:
        document = self.documents.get(url)
        return self.as_served(document) if document and self.as_served else document


def _without(link: Link, sections: tuple[str, ...]) -> Link:
    """A teaser names its post's sections too."""
    context = link.context
    for name in set(link.sections) - set(sections):
        context = "".join(context.rsplit(name, 1))
    return link._replace(context=context, sections=sections) if sections != link.sections else link


@cache
def plain_slug(name: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name.lower().replace("\u0131", "i"))).replace(
        " ", "-"
    )


def live(text: str) -> str:
    return re.sub(r"http://\{(\d+)\}", lambda m: f"http://127.0.{int(m[1]) // 250}.{int(m[1]) % 250 + 1}", text)


def records(name: str) -> list[dict[str, Any]]:
    sys.path.insert(0, str(SHARED))
    from replay import read

    found: list[dict[str, Any]] = read(name)
    return found


def cache_path(name: str, sources: list[Path]) -> Path:
    """A scratch file whose name changes with the code that fills it."""
    stamp = blake2b(b"".join(path.read_bytes() for path in sorted(sources)), digest_size=6).hexdigest()
    folder = Path(tempfile.gettempdir(), "focuscrawl-benchmarks")
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder / f"{name}-{stamp}.pickle"


@cache
def load_web(name: str) -> Web:
    path = cache_path(name, list((ROOT / "focuscrawl" / "web").rglob("*.py")))
    if not path.exists():
        pages = {normalise(live(record["url"])) or "": record for record in records(name)}
        documents = {url: read_document(url, live(page["body"]).encode(), page["type"]) for url, page in pages.items()}
        spelt = {url_id(url): url for url in pages}
        for url, document in documents.items():
            links = tuple(link._replace(url=spelt.get(url_id(link.url), link.url)) for link in document.links)
            documents[url] = document._replace(links=links)
        labels = {url: set(page["labels"]) for url, page in pages.items()}
        path.write_bytes(pickle.dumps(Web(next(iter(pages)), documents, labels)))
    web: Web = pickle.loads(path.read_bytes())
    gc.freeze()  # Or each collection walks millions of links.
    return web


def load_tasks(name: str) -> list[Task]:
    tasks: list[Task] = json.loads(TASKS.get(name, Path(name)).read_text())
    return tasks
