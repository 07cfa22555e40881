"""Read a date as pages write it."""

import re
from datetime import date, datetime

_MONTH_NAMES = (
    "jan ene oca gen janv jän",
    "feb fev fév şub",
    "mar mär mrt maa",
    "apr abr avr nis",
    "may mai mei mag",
    "jun juin haz giu",
    "jul juil tem lug",
    "aug ago aoû ağu agu",
    "sep set eyl",
    "oct okt out eki ott",
    "nov kas",
    "dec dez dic déc des ara",
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_YEAR, _DAY, _NAME = r"(?P<year>(?:19|20)\d\d)", r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?", r"(?P<name>[^\W\d_]{3,10})\.?"
_FORMS = [
    re.compile(form)
    for form in (
        rf"(?<!\d){_YEAR}\s?[-/.年]\s?(?P<month>\d\d?)\s?[-/.月]\s?(?P<day>\d\d?)(?!\d)",
        rf"\b{_NAME} {_DAY},? {_YEAR}(?!\d)",
        rf"(?<!\d){_DAY}\.?[ -](?:de |of )?{_NAME},?[ -](?:de )?{_YEAR}(?!\d)",
        rf"(?<![\d.])(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}(?!\d)",
        rf"(?<![\d/])(?P<first>\d\d?)/(?P<second>\d\d?)/{_YEAR}(?!\d)",
        rf"^(?:d:)?{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
    )
]
_FIRST_YEAR = 1971  # The year before is what a missing date turns into.


def iso_date(text: str, month_first: bool = False) -> str | None:
    """The first date in the text, as YYYY-MM-DD. It is the page's own day, whatever its time zone."""
    text = " ".join(text.lower().split())
    matches = sorted((match for form in _FORMS for match in form.finditer(text)), key=lambda match: match.start())
    return next(filter(None, (_day_of(match.groupdict(), month_first) for match in matches)), None)


def _day_of(parts: dict[str, str], month_first: bool) -> str | None:
    if "name" in parts:
        month, day = _MONTHS.get(parts["name"][:4]) or _MONTHS.get(parts["name"][:3], 0), int(parts["day"])
    elif "first" in parts:
        first, second = int(parts["first"]), int(parts["second"])
        month, day = (first, second) if second > 12 or (month_first and first <= 12) else (second, first)
    else:
        month, day = int(parts["month"]), int(parts["day"])
    try:
        found = date(int(parts["year"]), month, day)
    except ValueError:
        return None
    return found.isoformat() if _FIRST_YEAR <= found.year <= datetime.now().year + 1 else None
