"""The stored webs in ../shared, parsed once and cached, and the tasks set on them."""

import json
import lzma
import pickle
import re
import tempfile
from dataclasses import dataclass
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any

from focuscrawl.core.records import Document
from focuscrawl.web.reading import read_document
from focuscrawl.web.urls import normalise

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
TASKS = {
    "open": SHARED / "webs" / "tasks.json",
    "tuning": ROOT / "benchmarks" / "tasks" / "tuning.json",
    "held-out": ROOT / "benchmarks" / "tasks" / "held-out.json",
}

Task = dict[str, Any]


@dataclass(frozen=True)
class Web:
    home: str
    documents: dict[str, Document]
    labels: dict[str, set[str]]

    def wanted(self, task: Task) -> set[str]:
        return {url for url, labels in self.labels.items() if labels & set(task["labels"])}


def live(text: str) -> str:
    return re.sub(r"http://\{(\d+)\}", lambda m: f"http://127.0.{int(m[1]) // 250}.{int(m[1]) % 250 + 1}", text)


def records(name: str) -> list[dict[str, Any]]:
    with lzma.open(SHARED / "webs" / f"{name}.jsonl.xz", "rt") as lines:
        return [json.loads(line) for line in lines]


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
        labels = {url: set(page["labels"]) for url, page in pages.items()}
        path.write_bytes(pickle.dumps(Web(next(iter(pages)), documents, labels)))
    web: Web = pickle.loads(path.read_bytes())
    return web


def load_tasks(name: str) -> list[Task]:
    tasks: list[Task] = json.loads(TASKS.get(name, Path(name)).read_text())
    return tasks
