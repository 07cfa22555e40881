"""Read a date as pages write it."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from focuscrawl.web.locales import date_order, folded, month_named

_YEAR, _DAY = r"(?P<year>(?:19|20|25)\d\d)(?!\d)", r"(?<!\d)(?P<day>\d\d?)(?:st|nd|rd|th|er|o|-?го)?"
_LETTER = r"(?:[^\W\d_]|[\u0900-\u0e7f])"  # Indic and Thai vowel signs are not letters to `re`.
_NAME = rf"(?P<name>{_LETTER}{{3,14}}|[\u0e00-\u0e7f]{{1,3}}\.[\u0e00-\u0e7f])\.?"
_FORMS = [
    re.compile(form)
    for form in (
        rf"(?<!\d){_YEAR} ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)(?!\d)",
        rf"\b{_NAME}[ -]{_DAY}(?:, ?|[ -]){_YEAR}",
        rf"{_DAY}\.?[ /-]?(?:de |of |d['\u2019]|ב)?{_NAME}[,،]?[ /-](?:del? |พ\.ศ\. )?{_YEAR}",
        rf"(?<!\d){_YEAR}(?:\. | m\. |[/-]){_NAME}[ /-]{_DAY}(?!\d)",
        rf"(?<!\d){_YEAR}\. gada {_DAY}\. {_NAME}",
        rf"{_DAY} (?:thang|thg) (?P<month>\d\d?),? (?:nam )?{_YEAR}",
        rf"(?<![\d.])(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{_YEAR}",
        rf"(?<![\d/-])(?P<first>\d\d?)[/-](?P<second>\d\d?)[/-]{_YEAR}",
        r"^(?:d:)?(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<era>令和|平成)(?P<year>\d\d?)年 ?(?P<month>\d\d?)月 ?(?P<day>\d\d?)日",
    )
]
_SHORT_FORM = re.compile(
    r"(?<![\w./-])(?=\d\d\.\d\d\.|\d\d?/\d\d?/|\d\d-\d\d-)"
    r"(?P<first>\d\d?)(?P<mark>[./-])(?P<second>\d\d?)(?P=mark)(?P<short>\d\d)(?![\w/-]|\.\d)"
)
_OTHER_FIGURES = re.compile(r"\b(?:v|ver|versi\w*|release|build|tel|tlf|phone|kl|no|nr)\b")
_MAY_HOLD_A_DATE = re.compile(r"\d{4}|\d[./年-]\d\d?[./月-]\d")
_YEAR_BEFORE_ERA = {"令和": 2018, "平成": 1988}
_BUDDHIST_ERA = 543
_FIRST_YEAR = 1971  # The year before is what a missing date turns into.
_SHORT_CHARS = 40


class WrittenDay(NamedTuple):
    day: str  # YYYY-MM-DD. It is the page's own day, whatever its time zone.
    before: str  # The folded text since the date before.
    after: str


def iso_date(text: str, language: str = "en-gb") -> str | None:
    """The first date in the text."""
    return next((found.day for found in days_in(text, language)), None)


def days_in(text: str, language: str) -> Iterator[WrittenDay]:
    if not _MAY_HOLD_A_DATE.search(text):
        return
    text, end = " ".join(folded(text).split()), 0
    matches = [match for form in _FORMS for match in form.finditer(text)]
    if not matches and len(text) < _SHORT_CHARS and not _OTHER_FIGURES.search(text):
        matches = list(_SHORT_FORM.finditer(text))
    for match in sorted(matches, key=lambda match: match.start()):
        if match.start() >= end and (day := _day_of(match.groupdict(), language)):
            yield WrittenDay(day, text[end : match.start()], text[match.end() :])
            end = match.end()


def _day_of(parts: dict[str, str], language: str) -> str | None:
    year, this_year = int(parts.get("year") or parts["short"]), date.today().year
    if "name" in parts:
        month, day = month_named(parts["name"], language), int(parts["day"])
    elif "first" not in parts:
        month, day = int(parts["month"]), int(parts["day"])
    else:
        first, second, order = int(parts["first"]), int(parts["second"]), date_order(language)
        if order == "M" and parts.get("mark") == ".":
            order = "d"
        if order == "y" and "short" in parts:
            year, month, day = first, second, year
        else:
            month, day = (first, second) if second > 12 or (order == "M" and first <= 12) else (second, first)
    if "short" in parts:
        year += 1900 if year >= 90 else 2000
    elif "era" in parts:
        year += _YEAR_BEFORE_ERA[parts["era"]]
    elif year >= 2500 and (language.startswith("th") or parts.get("name", "") >= "\u0e00"):
        year -= _BUDDHIST_ERA
    try:
        return date(year, month, day).isoformat() if _FIRST_YEAR <= year <= this_year + 1 else None
    except ValueError:
        return None
