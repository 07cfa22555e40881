"""Write a new topic's folder."""

import json
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from focuscrawl.core.cells import one_line
from focuscrawl.core.errors import FocusError
from focuscrawl.topics.topic import TOPIC_FORMAT, slug_of

_ROOT = Path("seeds")


@dataclass
class TopicDraft:
    words: list[str]
    language: str
    suggestions: list[str] = field(default_factory=list)  # Those that the user did not take.
    seeds: list[str] = field(default_factory=list)
    examples: list[str] = field(default_factory=list)


def free_folder(name: str) -> Path:
    """Where the topic will go. Folders whose names differ only in case or punctuation are the same topic."""
    slug = slug_of(name)
    for entry in _ROOT.glob("*"):
        if slug_of(entry.name) == slug:
            raise FocusError(f"{entry} already exists; edit it, or choose another name")
    if os.path.lexists(_ROOT) and not _ROOT.is_dir():
        raise FocusError(f"cannot create {_ROOT / slug}: {_ROOT} is not a folder")
    return _ROOT / slug


def write_folder(folder: Path, draft: TopicDraft) -> None:
    files = {
        "topic.toml": _topic_file(draft),
        "seeds.txt": _lines("# Start URLs, one a line. They need not be on topic.", *draft.seeds),
        "examples.txt": _lines("# Pages known to be on topic, one URL a line.", *draft.examples),
    }
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise FocusError(f"cannot create {folder}: {error.strerror}") from error
    try:
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
    except OSError as error:
        shutil.rmtree(folder, ignore_errors=True)  # Half a topic would block the next try.
        raise FocusError(f"cannot write {folder}: {error.strerror}") from error


def _topic_file(draft: TopicDraft) -> str:
    lines = ["# Words are stemmed, and a phrase matches adjacent words.", f"format = {TOPIC_FORMAT}"]
    if draft.suggestions:
        lines += ["", f"# Also suggested: {_array(draft.suggestions)}"]
    lines += ["", "[words]", f"{draft.language} = {_array(draft.words)}"]
    return _lines(*lines)


def _array(phrases: Sequence[str]) -> str:
    """Without control characters a JSON string is a TOML string. Curly quotes would be read as straight ones."""
    text = json.dumps([one_line(phrase) for phrase in phrases], ensure_ascii=False)
    return text.translate({ord(mark): f"\\u{ord(mark):04x}" for mark in "\u201c\u201d\u201e"})


def _lines(*lines: str) -> str:
    return "".join(f"{line}\n" for line in lines)
