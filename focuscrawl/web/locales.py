"""How each language names months, orders a date, joins names and says "3 hours ago", from Babel's CLDR data."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from functools import cache, lru_cache
from itertools import product
from typing import Any

# Templates often declare no language or the wrong one, so the months of these are known on every page.
_IN_LATIN_LETTERS = "de de-AT es fr it pt nl tr id no sv da pl cs fi ro hu"
_IN_OTHER_SCRIPTS = "ru uk bg el ar he hi th"
_ACCENTS = re.compile("[\u0300-\u036f\u200e\u200f]")
_FOREIGN_DIGIT = re.compile(r"[^\D0-9]")
_ARTICLE = re.compile(r"^(?:de |d['\u2019])")
_CONTRACTION = re.compile(r"[a-z][^\Waeiouy]{2,3}")
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 7 * 86400, "month": 30 * 86400}


def folded(text: str) -> str:
    """In lower case, without accents, and with ASCII digits."""
    if text.isascii():
        return text.lower()
    bare = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())))
    return _FOREIGN_DIGIT.sub(lambda digit: str(int(digit[0])), bare.replace("ı", "i"))


@lru_cache(1000)
def month_named(word: str, language: str) -> int:
    """The number of the month that a folded word names or abbreviates, or 0."""
    word = word.replace(".", "")
    own = _months(language)
    if month := own.get(word) or _months("en").get(word):
        return month
    if _CONTRACTION.fullmatch(word) and not language.startswith("en"):  # Such as "Agt" and "Mrz".
        letters = re.compile(".*".join(word))
        if month := _only(number for name, number in own.items() if letters.match(name)):
            return month
    others = _IN_LATIN_LETTERS if word < "\u0370" else _IN_OTHER_SCRIPTS
    return _only(months[word] for months in map(_months, others.split()) if word in months)


@lru_cache(100)
def date_order(language: str) -> str:
    """What comes first in a date of figures: 'd', 'M' or 'y'."""
    return next(letter for letter in _locale(language).date_formats["short"].pattern if letter in "dMy")


@lru_cache(100)
def word_for_and(language: str) -> str:
    return str(_locale(language).list_patterns["standard"]["2"].format("", "").strip())


@lru_cache(100)
def relative_times(language: str) -> str:
    """A pattern for the times from seconds to months ago."""
    from babel.dates import format_timedelta

    locale, forms = _locale(language), set()
    # These counts cover every language's plural forms.
    for unit, count, width in product(_SECONDS, (1, 2, 3, 5, 11), ("long", "short")):
        ago = timedelta(seconds=-count * _SECONDS[unit])
        said = format_timedelta(ago, unit, 12, True, width, locale)  # type: ignore[arg-type]
        forms.add(re.sub(r"\d+", lambda _: r"\d+", " ?".join(map(re.escape, said.split()))))
    return "|".join(sorted(filter(None, forms), key=lambda form: (-len(form), form)))


def _only(numbers: Iterable[int]) -> int:
    return found.pop() if len(found := set(numbers)) == 1 else 0


@lru_cache(100)
def _months(language: str) -> dict[str, int]:
    """Each month's names, and their first three and four letters where no other month's begin so."""
    months = _locale(language).months
    names = {
        _ARTICLE.sub("", folded(name)).replace(".", ""): number
        for context, width in product(("format", "stand-alone"), ("wide", "abbreviated"))
        for number, name in months[context][width].items()
    }
    starts = {name[:length] for name in names for length in (3, 4)}
    meant = {start: _only(number for name, number in names.items() if name.startswith(start)) for start in starts}
    return {start: number for start, number in meant.items() if number} | names


def _locale(tag: str) -> Any:
    known = re.match(r"([a-z]{2,3})(?:[-_]([a-z]{2}))?\b", tag.lower())
    return _load(*known.groups()) if known else _load("en", None)


@cache
def _load(language: str, territory: str | None) -> Any:
    from babel import Locale, UnknownLocaleError

    for region in (territory and territory.upper(), None):
        with suppress(UnknownLocaleError, ValueError):
            return Locale(language, region)
    return Locale("en")
