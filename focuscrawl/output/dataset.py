"""Write a folder that is ready to publish: Parquet shards and a data card."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from focuscrawl.collection.selection import Selection
from focuscrawl.core.atomic import replacing
from focuscrawl.core.cells import counted
from focuscrawl.core.errors import FocusError, Warn, missing_extra
from focuscrawl.core.restrictions import is_reserved
from focuscrawl.output.chunks import CHUNK_COLUMNS, chunks_of
from focuscrawl.output.corpus import Corpus
from focuscrawl.output.data_card import data_card
from focuscrawl.output.export import ITEM_COLUMNS, items_with_markdown, write_rows
from focuscrawl.output.masking import Masker, country_of, without_contacts
from focuscrawl.output.seals import seal_of
from focuscrawl.store import Store
from focuscrawl.web.locating.domains import is_within

SHARD_CHARACTERS = 500_000_000

_SHARDS = "data/train-*.parquet"
_SHARD_NAME = re.compile(r"train-\d{5}\.parquet")
# A path is the collector's own, and a parent may be a seed with a key in it.
_COLUMNS = {name: kind for name, kind in ITEM_COLUMNS.items() if name not in ("path", "parent")}
_SEAL = re.compile(r"\n<!-- focuscrawl (\w+) -->\n")

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class DatasetOptions:
    text: str = ""
    chunks: int = 0
    keep_reserved: bool = False
    mask: bool = True


def write_dataset(
    store: Store, selection: Selection, target: str, options: DatasetOptions, warn: Warn
) -> tuple[int, int]:
    """Returns the numbers of pages written, and of reserved pages left out."""
    folder = Path(target)
    _check(folder)
    kept, left_out, masker = Corpus(), Corpus(), Masker()

    def batches() -> Iterator[Rows]:
        for pages in selection.batches(store):
            rows: Rows = []
            for item, markdown in items_with_markdown(store, pages, options.text, bool(options.chunks)):
                if is_reserved(item["restrictions"]) and not options.keep_reserved:
                    left_out.add(item)
                    continue
                row = {name: item[name] for name in _COLUMNS}
                if options.mask:  # Before it is cut, which could part a number.
                    row, markdown = masker.item(row), without_contacts(markdown, country_of(item))
                kept.add(row | {"url": item["url"]})
                rows += chunks_of(row, markdown, options.chunks) if options.chunks else [row]
            yield rows

    try:
        (folder / "data").mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".draft-", dir=folder) as draft:  # The earlier set stays whole until the end.
            names = []
            for number, shard in enumerate(_shards(batches())):
                names.append(f"train-{number:05}.parquet")
                write_rows(shard, CHUNK_COLUMNS if options.chunks else _COLUMNS, f"{draft}/{names[-1]}", "parquet")
            masked = masker.counts if options.mask else None
            _write_card(folder, data_card(store, selection, kept, left_out, masked, _SHARDS, options.chunks), warn)
            for name in names:
                Path(draft, name).replace(folder / "data" / name)
        for path in folder.glob(_SHARDS):
            if _SHARD_NAME.fullmatch(path.name) and path.name not in names:
                path.unlink()
    except OSError as error:
        raise FocusError(f"cannot write {folder}: {error.strerror}") from error
    signed_in = store.get("signed_in", [])
    if private := sum(n for host, n in kept.hosts.items() if is_within(host, signed_in)):
        warn(f"{counted(private, 'page')} came with your cookies, headers or password, and may be private")
    return kept.pages, left_out.pages


def _check(folder: Path) -> None:
    if not find_spec("pyarrow"):
        raise missing_extra("A data set", "parquet")
    if str(folder) == "-" or (folder.exists() and not folder.is_dir()):
        raise FocusError(f"a data set is a folder, and {folder} is not one; name one with -O")
    card = folder / "README.md"
    if not _SEAL.search(_read(card)) and (theirs := card if card.exists() else next(folder.glob(_SHARDS), None)):
        raise FocusError(f"{theirs} is not from a data set of focuscrawl's; move it, or choose another folder")


def _shards(batches: Iterator[Rows]) -> Iterator[Iterator[Rows]]:
    """Each must be read before the next is asked for. An empty data set has one."""

    def shard(first: Rows) -> Iterator[Rows]:
        size = 0
        for rows in chain([first], filled):
            yield rows
            if (size := size + sum(len(row["text"]) for row in rows)) >= SHARD_CHARACTERS:
                return

    filled = filter(None, batches)
    yield shard(next(filled, []))
    yield from map(shard, filled)


def _write_card(folder: Path, card: str, warn: Warn) -> None:
    path = folder / "README.md"
    earlier = _read(path)
    if (seal := _SEAL.search(earlier)) and seal[1] != seal_of(_SEAL.sub("", earlier)):
        edited = path.replace(folder / f"README-edited-{seal_of(earlier)}.md")
        warn(f"the data card that you edited is now {edited}")
    with replacing(path) as file:
        file.write(f"{card}\n<!-- focuscrawl {seal_of(card)} -->\n".encode())


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8", "replace")
    except OSError:
        return ""
