"""Cut a page's text into rows for a search index."""

import json
import re
import unicodedata
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Any
from zlib import crc32

from markdown_it import MarkdownIt

from focuscrawl.core.word_count import count_words

_OF_THE_PAGE = {"url": str, "title": str, "language": str, "license": str, "restrictions": list[str]}
CHUNK_COLUMNS = {"id": str, "page_id": str, **_OF_THE_PAGE, "headings": list[str], "text": str, "words": int}

_MARKDOWN = MarkdownIt("commonmark").enable("table")
# Where a text may be cut, best first: after a paragraph, a line, a sentence, a word or a character.
_SEAMS = (
    re.compile(r"^(?P<fence>`{3,}|~{3,})[^\n]*\n.*?(?:^(?P=fence)|\Z)|\n[ \t]*\n", re.M | re.S),
    re.compile(r"\n"),
    re.compile(r"(?:[.!?\u061f\u0964][\"'\u201d\u00bb)]*(?=\s)|[\u3002\uff01\uff1f][\u300d\u300f\u201d]*)\s*"),
    re.compile(r"\s+|[\u3001\uff0c]"),
    re.compile(r"(?<=.)(?=\w)"),
)
# Thai, Lao, Burmese and Khmer have no spaces between words, and a short word has about this many letters.
_UNSPACED_ALPHABETS, _LETTERS_A_WORD = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]"), 4


def chunks_of(item: dict[str, Any], markdown: str, most_words: int) -> Iterator[dict[str, Any]]:
    """`markdown` is the same page as Markdown, which shows where the headings are."""
    seen: Counter[str] = Counter()
    for headings, section in _sections(item["text"], markdown):
        for text in _pieces(section, most_words):
            content = json.dumps([headings, text])
            seen[content] += 1
            digest = blake2b(f"{content}{seen[content]}".encode(), digest_size=8).hexdigest()
            yield {
                "id": f"{item['id']}-{digest}",
                "page_id": item["id"],
                **{name: item[name] for name in _OF_THE_PAGE},
                "headings": headings,
                "text": text,
                "words": count_words(text),
            }


def _sections(text: str, markdown: str) -> Iterator[tuple[list[str], str]]:
    """The text under each heading, with the headings above it. A heading with nothing under it is its own text."""
    lines = text.split("\n")
    found = _marked_headings(markdown) if text == markdown else _plain_headings(lines, markdown)
    above: list[tuple[int, str]] = []
    position = 0
    for start, end, level, heading in [*found, (len(lines), len(lines), 0, "")]:
        body = "\n".join(lines[position:start])
        if body.strip() or (above and level <= above[-1][0]):
            yield [name for _, name in above], body if body.strip() else above[-1][1]
        above = [*(entry for entry in above if entry[0] < level), (level, heading)]
        position = end


def _marked_headings(markdown: str) -> Iterator[tuple[int, int, int, str]]:
    """Each heading's first line, the line after it, its level and its words."""
    return ((start, end, level, words) for start, end, level, words in _blocks(markdown) if level and words)


def _plain_headings(lines: Sequence[str], markdown: str) -> Iterator[tuple[int, int, int, str]]:
    """Lines that read alike, such as a heading and its entry in the contents, are paired in their order."""
    levels: dict[str, deque[int]] = defaultdict(deque)
    for _, _, level, words in _blocks(markdown):
        for line in [words] if level else words.split("\n"):
            levels[_letters(line)].append(level)
    in_text = Counter(map(_letters, lines))
    for number, line in enumerate(lines):
        if (key := _letters(line)) and (waiting := levels.get(key)):
            while len(waiting) > in_text[key] and not waiting[0]:  # A table's cell has no line of its own.
                waiting.popleft()
            in_text[key] -= 1
            if level := waiting.popleft():
                yield number, number + 1, level, line.strip()


def _blocks(markdown: str) -> Iterator[tuple[int, int, int, str]]:
    """As `_marked_headings`, with level 0 for the blocks that are no headings."""
    tokens = _MARKDOWN.parse(markdown.replace("\r", " "))
    for opening, token in zip([None, *tokens], tokens, strict=False):
        if token.type in ("fence", "code_block"):
            yield 0, 0, 0, token.content
        elif token.type == "inline" and opening:
            words = "".join("\n" if part.type.endswith("break") else part.content for part in token.children or ())
            if opening.type == "heading_open" and opening.map:
                yield opening.map[0], opening.map[1], int(opening.tag[1]), " ".join(words.split())
            else:
                yield 0, 0, 0, words


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text)))


def _pieces(text: str, most_words: int) -> Iterator[str]:
    """The words after a seam decide whether it is cut, and not its place, so an edit leaves distant cuts alone."""
    text = text.lstrip("\n").rstrip()
    cuts = _best_seams(text) if _size(text) > most_words else []
    if not cuts:
        yield from [text] if text else []
        return
    central = [cut for cut in cuts if len(text) / 4 <= cut <= len(text) * 3 / 4]
    nearest = sorted(central or cuts, key=lambda cut: abs(cut - len(text) / 2))
    cut = min(nearest, key=lambda cut: crc32(text[cut : cut + 24].encode())) if central else nearest[0]
    yield from _pieces(text[:cut], most_words)
    yield from _pieces(text[cut:], most_words)


def _best_seams(text: str) -> list[int]:
    start = len(text) - len(text.lstrip())
    for seam in _SEAMS:
        ends = (match.end() for match in seam.finditer(text) if not match.lastgroup)  # Not inside fenced code.
        if cuts := [end for end in ends if start < end < len(text)]:
            return cuts
    return []


def _size(text: str) -> int:
    """No fewer than another program would count, which may take a lone dash for a word."""
    return max(count_words(text), len(text.split()), len(_UNSPACED_ALPHABETS.findall(text)) // _LETTERS_A_WORD)
