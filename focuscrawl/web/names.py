"""Turn what a byline or a file's metadata says into the names of its authors."""

import html
import re
from collections.abc import Iterable

from focuscrawl.web.locales import word_for_and

INTRODUCTION = re.compile(
    r"^(?:(?:written|posted|submitted|words|story|reviewed) )?"
    r"(?:by|von|por|par|av|oleh|door|authors?|autor|yazar)\b:? ?",
    re.I,
)
_AFTER_A_NAME = re.compile(
    r" \(| [|\u2022\u00b7\u2013\u2014-] | (?:on|updated|published|posted|last)\b|[|\u2022]", re.I
)
_NO_NAME = re.compile(
    r"://|@|\d{3}|^(?:admin(?:istrator)?|unknown|anonymous|null|none|user"
    r"|authors?|about.*|view .*|more .*|(?:sign|log) ?in.*|.* read)$",
    re.I,
)
_NO_PERSON = re.compile(
    r"\b(?:editor|writer|reporter|correspondent|director|manager|founder|officer|staff|team|news|press|department"
    r"|university|institute|services?|administration|association|society|council|cent(?:er|re)|group|inc|ltd)s?\b",
    re.I,
)
PARTICLES = "van|von|der|den|de|del|della|di|da|dos|du|la|le|ter|bin|al|el"
_NAME_WORDS, _LONGEST = 6, 150


def authors_in(given: Iterable[str], language: str = "en", lists: bool = True) -> str | None:
    """The names, joined by '; '. `lists` is false where each value is one name, perhaps as "Family, Given"."""
    cleaned = (
        _AFTER_A_NAME.split(INTRODUCTION.sub("", " ".join(html.unescape(value).split())))[0].strip(" ,:")
        for value in given
    )
    names = [name for value in cleaned for name in (_people(value, language) if lists else [value])]
    names = [name for name in names if 1 < len(name) < _LONGEST and not _NO_NAME.search(name)]
    names = [name for name in names if len(name.split()) <= _NAME_WORDS * (1 + name.count(","))]
    return "; ".join(dict.fromkeys(names)) or None


def conjunctions(language: str) -> str:
    """A pattern for the word before a list's last name."""
    return "and|&|und|et" + ("" if language.startswith("en") else f"|{re.escape(word_for_and(language))}")


def _people(text: str, language: str) -> list[str]:
    """A text is split only into full names, so that "Food and Drug Administration" stays whole."""
    if ";" in text or "、" in text:
        return [name.strip() for name in re.split("[;、]", text)]
    if text.count(" ") < 3:
        return [text]
    parts = re.split(rf",? (?:{conjunctions(language)}) | ?, ", text)
    return parts if all(map(_is_full_name, parts)) else [text]


def _is_full_name(text: str) -> bool:
    words = [word for word in text.split() if not re.fullmatch(PARTICLES, word)]
    capitalised = all(word[0].isalpha() and not word[0].islower() for word in words)
    return 2 <= len(words) <= 4 and capitalised and not _NO_PERSON.search(text)
