"""Read a topic's words: alternatives, AND and NOT, or a sentence."""

import re
from typing import NamedTuple

from focuscrawl.core.errors import FocusError

Group = tuple[str, ...]  # Alternatives.
_OPERATOR = re.compile(r"(?<![^\s,(])(AND NOT|AND|NOT)(?![^\s,(])")
_ALTERNATIVE = re.compile(r",|(?<!\S)OR(?!\S)")
_EXCEPTION = re.compile(
    r"[,;]?\s(?:but (?:not|no|nothing)|except(?: for)?|excluding|aber (?:nicht|keine?)"
    r"|pero no|mais pas|men ikke|(?:te)?tapi bukan)"
    r"(?: about| on)?\s",
    re.I,
)
_REQUEST = re.compile(
    r"^(?:.{0,40}?\b(?:pages?|articles?|posts?|papers?|documents?|texts?|stories|anything|everything|information|material)"
    r" (?:(?:that|which) (?:are |is )?)?(?:about|on|regarding|concerning"
    r"|discuss\w*|cover\w*|deal\w* with|related to|explain\w*)"
    r"|(?:please )?(?:i(?:'m| am)? (?:want|need|would like|looking for|interested in)|(?:find|get|show|give) me))\s",
    re.I,
)
_FILLERS = frozenset(
    """a an the of in on at to for from by with about into how why what when where which who that this these those is
    are was were be been being do does did can could should would their its his her our your they it we you and as
    use used using way ways people some any all""".split()  # noqa: SIM905
)
_SENTENCE_WORDS = 6


class Expression(NamedTuple):
    groups: tuple[Group, ...]  # A page needs each.
    avoided: Group = ()

    @property
    def phrases(self) -> Group:
        return tuple(phrase for group in self.groups for phrase in group)

    def __str__(self) -> str:
        wanted = " AND ".join(", ".join(group) for group in self.groups)
        return f"{wanted} NOT {', '.join(self.avoided)}" if self.avoided else wanted


def has_operators(text: str) -> bool:
    return bool(_OPERATOR.search(text) or re.search(r"\sOR\s", text))


def parse_expression(text: str) -> Expression:
    """Only capitals are operators."""
    if not has_operators(text):
        return Expression((tuple(part.strip() for part in text.split(",") if part.strip()),))
    pieces = ["AND", *_OPERATOR.split(text)]
    groups, avoided = [], list[str]()
    for operator, words in zip(pieces[::2], pieces[1::2], strict=True):
        group = tuple(filter(None, (part.strip(' ()"\u201c\u201d') for part in _ALTERNATIVE.split(words))))
        if not group:
            raise FocusError(f'{text[:80]!r} needs words on both sides of each AND and NOT, as in "python NOT snake"')
        if operator == "AND":
            groups.append(group)
        else:
            avoided += group
    return Expression(tuple(groups), tuple(avoided))


def parse_sentence(text: str) -> Expression | None:
    """None unless the text reads as a sentence."""
    wanted, *exceptions = _EXCEPTION.split(text)
    request = _REQUEST.match(wanted)
    long = any(len(part.split()) >= _SENTENCE_WORDS for part in wanted.split(","))
    if has_operators(text) or not (exceptions or request or long):
        return None
    concepts = _concepts(wanted[request.end() if request else 0 :], r",|\bor\b")
    return Expression((concepts,), _concepts(",".join(exceptions), r",|\b(?:n?or|and)\b")) if concepts else None


def _concepts(text: str, separator: str) -> Group:
    parts = ([word.strip(".?!;:") for word in part.split()] for part in re.split(separator, text))
    return tuple(filter(None, (" ".join(word for word in words if word.lower() not in _FILLERS) for words in parts)))
