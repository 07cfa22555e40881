"""Keep a folder with one Markdown file a page."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from focuscrawl.collection.items import items_of
from focuscrawl.collection.selection import Selection
from focuscrawl.core.atomic import replacing
from focuscrawl.core.errors import FocusError
from focuscrawl.output.seals import seal_of
from focuscrawl.store import Store
from focuscrawl.store.pages import StoredPage
from focuscrawl.topics.topic import slug_of
from focuscrawl.web.conversion import escaped
from focuscrawl.web.template import title_parts

_HEADING = re.compile(r"#{1,4} (.*)")
_BLOCKS_ABOVE_A_TITLE = 3
_NAME = re.compile(r".*-([0-9a-f]{16})\.md")
# The filters that a file was written under, and its seal.
_EXPORT_LINE = re.compile(r'^export: "(\w+)-(\w+)"\n', re.M)


def write_folder(store: Store, selection: Selection, batches: Iterable[list[StoredPage]], folder: Path) -> None:
    """Each file has its page's fields as front matter. JSON values are valid YAML."""
    if str(folder) == "-" or folder.is_file():
        raise FocusError(f"a Markdown export is a folder, and {folder} is not one")
    filters = seal_of(repr({name: value for name, value in vars(selection).items() if value}))
    written: dict[int, Path] = {}
    for pages in batches:
        for page, item in zip(pages, items_of(store, pages, "markdown"), strict=True):
            values = {name: json.dumps(value, ensure_ascii=False) for name, value in item.items() if name != "text"}
            front = "".join(f"{name}: {value}\n" for name, value in values.items())
            front = "---\n" + re.sub("[<\u2028\u2029]", lambda mark: f"\\u{ord(mark[0]):04x}", front)
            body = f"---\n\n{_under_its_title(item['text'], item['title'])}\n"
            path = written[page.record.id] = (
                folder / f"{slug_of(item['title'][:50] or 'page')}-{page.record.id:016x}.md"
            )
            with replacing(path) as file:
                file.write(f'{front}export: "{filters}-{_seal(store, path, front + body)}"\n{body}'.encode())
    _remove_what_has_left(store, folder, filters, written)


def _remove_what_has_left(store: Store, folder: Path, filters: str, written: dict[int, Path]) -> None:
    """A collected page keeps the file that an export with other filters gave it."""
    collected = set(store.pages.collected_ids())
    for path in list(folder.glob("*.md")):
        if not (name := _NAME.fullmatch(path.name)) or path.is_symlink() or not path.is_file():
            continue
        identity = int(name[1], 16)
        try:
            if identity in written and path.samefile(written[identity]):  # Some file systems respell names.
                continue
            content = path.read_bytes().decode(errors="replace")
            line = _EXPORT_LINE.search(content)
            is_ours = line and line[2] == _seal(store, path, content.replace(line[0], "", 1))
            if line and is_ours and (line[1] == filters or identity in written or identity not in collected):
                path.unlink()
        except OSError as error:
            raise FocusError(f"cannot remove {path}: {error.strerror}") from error


def _seal(store: Store, path: Path, content: str) -> str:
    """It is the topic's own, as several topics may share a folder."""
    return seal_of(slug_of(store.topic), slug_of(path.stem), content)


def _under_its_title(text: str, title: str) -> str:
    """The text with its title as the first heading. A heading near the top that gives the title is moved there."""
    blocks = text.split("\n\n", _BLOCKS_ABOVE_A_TITLE)
    for number, block in enumerate(blocks[:_BLOCKS_ABOVE_A_TITLE]):
        if (heading := _HEADING.fullmatch(block)) and (
            text.startswith("# ") or _letters(heading[1]) in map(_letters, (title, *title_parts(title)))
        ):
            return "\n\n".join([f"# {heading[1]}", *blocks[:number], *blocks[number + 1 :]])
    return f"# {escaped(title)}\n\n{text}" if title else text


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()
