"""The text of DOCX and ODT files: each paragraph once, with text boxes and notes after what holds them."""

from collections.abc import Iterator
from typing import Any

_SIGNS = {"tab": " ", "br": " ", "cr": " ", "s": " ", "line-break": " ", "noBreakHyphen": "-"}
# A copy for older readers, settings, and what tracked changes have taken out.
_NOT_SHOWN = frozenset(("Fallback", "pPr", "del", "moveFrom", "tracked-changes", "annotation", "rt"))
_PARAGRAPHS = ("p", "h")
_NOTE_MARKS = {"footnote": "", "endnote": "e"}
_AROUND = {"num": "({})/", "den": "({})", "sup": "^({})", "sub": "_({})", "rad": "√({})", "note-citation": "[{}]"}


def docx_text(document: Any, *note_parts: Any) -> str:
    """A note's mark is its number in brackets, with an 'e' for an endnote."""
    notes = [note for part in note_parts for note in part.iter("{*}footnote", "{*}endnote")]
    texts = ((note, " ".join(_paragraphs(note, False)).strip()) for note in notes)
    return "\n".join([*_paragraphs(document, False), *(f"{_mark(note)} {text}" for note, text in texts if text)])


def odt_text(content: Any) -> str:
    return "\n".join(_paragraphs(content, True))


def _paragraphs(element: Any, mixed: bool) -> Iterator[str]:
    """In ODT, text is `mixed` with the elements. DOCX has it in elements named 't'."""
    name = _name(element)
    if name in _PARAGRAPHS:
        nested: list[Any] = []
        yield _inline(element, mixed, nested)
        for paragraph in nested:
            yield from _paragraphs(paragraph, mixed)
    elif name not in _NOT_SHOWN:
        for child in element:
            yield from _paragraphs(child, mixed)


def _inline(element: Any, mixed: bool, nested: list[Any]) -> str:
    pieces = [element.text or ""] if mixed or _name(element) == "t" else []
    for child in element:
        name = _name(child)
        if name in _PARAGRAPHS:
            nested.append(child)
        elif name in ("footnoteReference", "endnoteReference"):
            pieces.append(_mark(child))
        elif name not in _NOT_SHOWN and (text := _SIGNS.get(name) or _inline(child, mixed, nested)):
            pieces.append(_AROUND.get(name, "{}").format(text))
        pieces.append((child.tail or "") if mixed else "")
    return "".join(pieces)


def _mark(note: Any) -> str:
    number = next((value for key, value in note.attrib.items() if key.endswith("}id")), "")
    return f"[{_NOTE_MARKS[_name(note).removesuffix('Reference')]}{number}]"


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]
