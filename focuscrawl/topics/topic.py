"""Find, read and check a topic."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass, field
from hashlib import blake2b
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from focuscrawl.core.errors import FocusError, Unreadable, Warn, unknown
from focuscrawl.core.records import Document
from focuscrawl.topics.expressions import Expression, Group, has_operators, parse_expression, parse_sentence
from focuscrawl.topics.userfiles import read_bytes, text_of, urls_in
from focuscrawl.web.language_tags import language_code

TOPIC_FORMAT = 1
ANY_TOPIC = ANY_LANGUAGE = "any"
MAX_WORDS = 2000

_KEYS = ("format", "words", "avoid", "languages")
_ENTRIES = ("topic.toml", "seeds.txt", "examples.txt", "on-topic", "off-topic")
_CURLY_STRING = re.compile('(?<=[\\[=, ])[\u201c\u201e]([^"\u201c\u201d\n]*)[\u201c\u201d]')


@dataclass(frozen=True)
class Topic:
    """What the user wants. `words` and `avoid` map a language code, or '' for any language, to phrases."""

    name: str
    words: dict[str, tuple[str, ...]]
    avoid: dict[str, tuple[str, ...]] = field(default_factory=dict)
    languages: tuple[str, ...] = ()
    seeds: tuple[str, ...] = ()
    example_urls: tuple[str, ...] = ()
    has_folder: bool = False
    # If the topic has an AND, the ways to be on it. Each has groups of phrases, and needs one phrase of every group.
    conjunctions: tuple[tuple[Group, ...], ...] = ()
    reading: str = ""  # How the name was understood, if that is not plain.

    @property
    def slug(self) -> str:
        return slug_of(self.name)

    @property
    def takes_anything(self) -> bool:
        return self.name == ANY_TOPIC and not self.has_folder

    @property
    def phrases(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(phrase for phrases in self.words.values() for phrase in phrases))

    @property
    def kept_languages(self) -> tuple[str, ...]:
        """Empty if pages in every language are collected."""
        return () if ANY_LANGUAGE in self.languages else self.languages

    @property
    def definition(self) -> str:
        """A digest of the words and their logic, whatever the order of the lists."""
        words, avoid = (
            {code: sorted(phrases) for code, phrases in sorted(part.items())} for part in (self.words, self.avoid)
        )
        return blake2b(repr((words, avoid, self.conjunctions)).encode(), digest_size=8).hexdigest()

    def collects(self, language: str) -> bool:
        """A page whose language cannot be told is kept."""
        return not self.kept_languages or language in (*self.languages, "")

    @property
    def folder(self) -> Traversable | None:
        return find_folder("seeds", self.name) if self.has_folder else None


def slug_of(name: str) -> str:
    """A name that is safe for a folder; different topics get different ones."""
    folded = " ".join(unicodedata.normalize("NFC", name).casefold().split())
    folded = folded.removeprefix("./").removeprefix("seeds/")  # As a shell completes a topic's folder.
    slug = "".join(c if unicodedata.category(c)[0] in "LMN" or c == "_" else "-" for c in re.sub(" ?, ?", "_", folded))
    slug = re.sub("-+", "-", slug).strip("-")
    if len(slug.encode()) > 80 or not slug or re.search(r"[+#]", folded):
        return f"{slug[:20]}-{blake2b(folded.encode(), digest_size=4).hexdigest()}".lstrip("-")
    return slug


def find_folder(area: str, name: str) -> Traversable | None:
    """A topic's folder under 'seeds' or 'models': the user's own first, then the shipped one."""
    shipped = files("focuscrawl") / "shipped" / area
    if not shipped.is_dir():  # A checkout keeps them beside the package.
        shipped = Path(__file__).parents[2] / area
    slug = slug_of(name)
    for root in (Path(area), shipped):
        if root.is_dir():
            for folder in root.iterdir():
                if slug_of(folder.name) == slug and folder.is_dir():
                    return folder
    return None


def load_topic(name: str, warn: Warn = lambda _: None) -> Topic:
    """The topic in seeds/NAME, or else one made of the words in `name`."""
    name = " ".join(name.split())
    if not any(character.isalnum() for character in name):
        raise FocusError("the topic needs at least one word, as in -a topic=cycling")
    if len(name) > 500:
        raise FocusError("a topic of over 500 characters belongs in a folder under seeds/")
    folder = find_folder("seeds", name)
    if folder is None:
        return topic_of_words(name)
    _point_out_misspelt_entries(folder, warn)
    path = folder / "topic.toml"
    table = _read_table(path) if path.is_file() else {"words": [folder.name.replace("-", " ")]}
    entries = _phrases(table.get("words", []), f"{path}: words")
    expressions = {code: [_entry(text) for text in texts] for code, texts in entries.items()}
    words = {code: tuple(p for one in listed for p in one.phrases) for code, listed in expressions.items()}
    avoid = _phrases(table.get("avoid", []), f"{path}: avoid")
    for code, listed in expressions.items():
        if excluded := tuple(phrase for one in listed for phrase in one.avoided):
            avoid[code] = avoid.get(code, ()) + excluded
    ways = tuple(one.groups for listed in expressions.values() for one in listed)
    if not any(words.values()):
        raise FocusError(f'{path} names no words; add a line such as words = ["cycling"]')
    languages = _strings(table.get("languages", []), f"{path}: languages")
    return Topic(
        folder.name,
        words,
        avoid,
        tuple(_language(tag, f"{path}: languages") for tag in languages),
        _url_list(folder, "seeds", warn),
        _url_list(folder, "examples", warn),
        has_folder=True,
        conjunctions=ways if any(len(groups) > 1 for groups in ways) else (),
    )


def topic_of_words(name: str) -> Topic:
    sentence = parse_sentence(name)
    expression, reading = sentence or parse_expression(name), ""
    if negation := re.search(r"\s(not|without)\s", " ".join(expression.phrases)):
        reading = f'"{negation[1]}" counts as a plain word. To leave something out, write NOT in capitals.'
    elif sentence:
        reading = "To require two things, write AND between them."
    elif re.search(r"\sand\s", name):
        reading = '"and" counts as a plain word. To require both sides, write AND in capitals.'
    if sentence:
        reading = f'Reading the topic as "{sentence}". {reading}'
    return Topic(
        name,
        {"": expression.phrases},
        {"": expression.avoided} if expression.avoided else {},
        conjunctions=(expression.groups,) if len(expression.groups) > 1 else (),
        reading=reading,
    )


def _entry(text: str) -> Expression:
    return parse_expression(text) if has_operators(text) else Expression(((text,),))


def read_examples(folder: Traversable, warn: Warn) -> list[Document]:
    """The readable documents in a folder and its subfolders, in name order."""
    from focuscrawl.web.reading import read_local, read_local_bytes

    documents: list[Document] = []
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name) if folder.is_dir() else ():
        if entry.name.startswith((".", "~$")) or entry.name.lower() in ("thumbs.db", "desktop.ini", "__macosx"):
            continue
        try:
            if entry.is_dir():
                documents += read_examples(entry, warn)
            elif entry.name.lower().endswith((".csv", ".tsv", ".jsonl", ".ndjson")):
                documents += _texts_in_table(entry)
            elif isinstance(entry, Path):
                documents.append(read_local(entry))
            else:
                documents.append(read_local_bytes(entry.name, entry.read_bytes()))
        except Unreadable as error:
            warn(f"skipped {entry}: {error}")
    return documents


def _texts_in_table(path: Traversable) -> list[Document]:
    from focuscrawl.topics.tables import read_table

    try:
        rows = read_table(_bytes_of(path), path.name)
    except FocusError as error:
        raise Unreadable(str(error)) from error
    if {True, False} <= {row.on_topic for row in rows}:
        raise FocusError(f"{path} has rows that are on topic and rows that are not; give it to train --examples")
    return [row.document for row in rows if row.document.text]


def _bytes_of(path: Traversable) -> bytes:
    return read_bytes(path) if isinstance(path, Path) else path.read_bytes()


def _url_list(folder: Traversable, stem: str, warn: Warn) -> tuple[str, ...]:
    paths = [folder / f"{stem}.{extension}" for extension in ("txt", "csv", "tsv", "html")]
    return tuple(url for path in paths if path.is_file() for url in urls_in(_bytes_of(path), str(path), warn))


def _point_out_misspelt_entries(folder: Traversable, warn: Warn) -> None:
    from difflib import get_close_matches

    for entry in folder.iterdir():
        known = entry.name in _ENTRIES or re.fullmatch(r"(seeds|examples)\.(csv|tsv|html)", entry.name)
        if not known and (close := get_close_matches(entry.name.lower(), _ENTRIES, 1, 0.8)):
            warn(f"{entry} is not read; did you mean {close[0]}?")


def _read_table(path: Traversable) -> dict[str, Any]:
    text = _CURLY_STRING.sub(r'"\1"', text_of(_bytes_of(path), str(path)).replace("\u00a0", " "))
    try:
        table = {key.lower(): value for key, value in tomllib.loads(text).items()}
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise FocusError(f"{path} is not valid TOML: {error}") from error
    version = str(table.get("format", TOPIC_FORMAT))
    if not version.isdecimal():
        raise FocusError(f"{path}: format must be a number; write format = {TOPIC_FORMAT}")
    if int(version) > TOPIC_FORMAT:
        raise FocusError(
            f"{path} has format {version}, but this release reads up to {TOPIC_FORMAT}; upgrade focuscrawl"
        )
    for key in table:
        if key not in _KEYS:
            raise FocusError(f"{path}: {unknown('key', key, _KEYS)}")
    return table


def _phrases(value: object, where: str) -> dict[str, tuple[str, ...]]:
    if isinstance(value, dict):
        phrases: dict[str, tuple[str, ...]] = {}
        for tag, entries in value.items():
            code = _language(tag, where)
            phrases[code] = phrases.get(code, ()) + _strings(entries, f"{where}.{tag}")
        return phrases
    return {"": _strings(value, where)}


def _strings(value: object, where: str) -> tuple[str, ...]:
    entries = ([value] if has_operators(value) else value.split(",")) if isinstance(value, str) else value
    if not isinstance(entries, list) or not all(isinstance(entry, str) for entry in entries):
        raise FocusError(f'{where} must be a list of quoted words, such as ["bicycle", "road race"]')
    if len(entries) > MAX_WORDS:
        raise FocusError(f"{where} has over {MAX_WORDS} entries")
    return tuple(" ".join(entry.split()) for entry in entries if entry.strip())


def _language(tag: str, where: str) -> str:
    if code := language_code(tag):
        return code
    hint = f"move {tag!r} above the first [table]" if tag in _KEYS else "use a code such as en, id or no"
    raise FocusError(f"{where}: {tag!r} is no language code; {hint}")
