"""Gather where a crawl starts: seeds and examples, from the arguments or the topic's folder."""

import os
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from focuscrawl.core.errors import FocusError, Unreadable, Warn, program
from focuscrawl.core.records import Document
from focuscrawl.topics.topic import Topic, read_examples
from focuscrawl.topics.userfiles import as_url, read_bytes, split_urls, text_of, urls_in
from focuscrawl.web.locating.urls import credentials_of, hide_passwords, normalise, origin_of
from focuscrawl.web.media import sniff
from focuscrawl.web.reading import read_local


@dataclass
class Inputs:
    seeds: list[str] = field(default_factory=list)
    example_urls: list[str] = field(default_factory=list)
    example_documents: list[Document] = field(default_factory=list)
    credentials: dict[str, tuple[str, str]] = field(default_factory=dict)  # By origin; they are never stored.


def gather_inputs(topic: Topic, seeds: str, examples: str, warn: Warn, resuming: bool) -> Inputs:
    """A resumed crawl that was given seeds of its own does not fall back on the topic's."""
    inputs = Inputs()
    seed_urls = _urls("seeds", seeds, warn) if seeds else [] if resuming else list(topic.seeds)
    example_urls = list(topic.example_urls)
    path = _existing_path(examples)
    if path and path.is_dir():
        inputs.example_documents = read_examples(path, warn)
        if not inputs.example_documents:
            raise FocusError(f"{path} holds no readable document (HTML, PDF, DOCX, ODT or text)")
    elif path and not _is_url_list(path):
        try:
            inputs.example_documents = [read_local(path)]
        except Unreadable as error:
            raise FocusError(f"cannot use {path} as an example: {error}") from error
    elif examples:
        example_urls += _urls("examples", examples, warn)
    for given, kept in ((seed_urls, inputs.seeds), (example_urls, inputs.example_urls)):
        for href in given:
            if url := normalise(href):
                kept.append(url)
                if credentials := credentials_of(href):
                    inputs.credentials[origin_of(url)] = credentials
    return inputs


def _existing_path(value: str) -> Path | None:
    path = os.path.expanduser(value)
    if os.path.isfile(path) and _is_archive(path):
        raise FocusError(f"{path} is an archive of pages, not a list of URLs; use: {program()} import TOPIC {path}")
    return Path(path) if value and os.path.exists(path) else None


def _is_archive(path: str) -> bool:
    """Read as a list, it would have every URL in its pages crawled."""
    head = b""
    with suppress(OSError, zlib.error), open(path, "rb") as file:
        head = file.read(4096)
        head = zlib.decompressobj(wbits=31).decompress(head, 100)
    return bool(re.match(rb"(?:\xef\xbb\xbf)?\s*WARC/\d|PAR1\x15", head) or path.endswith(".warc.zst"))


def _urls(name: str, value: str, warn: Warn) -> list[str]:
    if path := _existing_path(value):
        notes: list[str] = []
        urls = urls_in(read_bytes(path), str(path), notes.append)
        if not urls:
            raise FocusError(f"{path} holds no http(s) URL")
        for note in notes:
            warn(note)
        return urls
    urls = []
    for part in split_urls(value):
        if (url := as_url(part)) is None:
            raise FocusError(f"{name}: {hide_passwords(part)[:100]!r} is neither an http(s) URL nor an existing file")
        urls.append(url)
    return urls


def _is_url_list(path: Path) -> bool:
    """One file may be a list of example URLs or an example itself. A list is mostly URLs."""
    with path.open("rb") as file:
        head = file.read(1024)
    if path.suffix.lower() in (".csv", ".tsv", ".json") or b"NETSCAPE-Bookmark" in head:
        return True
    if sniff(head)[1] != "text/plain" and b"\0" not in head[:2]:
        return False
    data = read_bytes(path)
    prose = [line for line in text_of(data, str(path)).split("\n") if line.strip() and line.lstrip()[0] != "#"]
    return 40 * len(urls_in(data, str(path), lambda _: None)) >= sum(len(line.split()) for line in prose)
