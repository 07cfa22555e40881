"""What owners declare against reuse, in a page, in its headers and in its site's files."""

import json
import re
from collections.abc import Container, Iterable, Sequence

from focuscrawl.core.restrictions import (
    CONTENT_SIGNAL,
    CONTENT_USAGE,
    DISALLOWED,
    NO_AI,
    NO_IMAGE_AI,
    RSL,
    TDM_RESERVED,
)
from focuscrawl.web.locating.robots import RobotsRules, path_matches

TDM_FILE = "/.well-known/tdmrep.json"
RSL_TYPE = "application/rsl+xml"

_TDM_OPEN = "tdm-open"  # Stored, as it overrules the site's file, but never shown.
_TDM_VALUES = {"1": TDM_RESERVED, "0": _TDM_OPEN}
_PREFERENCE = re.compile(r"(?:^|,)\s*([a-z][a-z0-9_.-]{0,39})\s*=\s*(\w+)")
_MAX_PREFERENCES, _MAX_TDM_RULES = 20, 1000

TdmRules = Sequence[tuple[str, bool]]  # Path patterns in order, and whether each is reserved.


def in_markup(robots_rules: Container[str], tdm_value: str = "", has_rsl: bool = False) -> tuple[str, ...]:
    names = [name for name in (NO_AI, NO_IMAGE_AI) if name in robots_rules]
    return tuple(filter(None, (*names, _TDM_VALUES.get(tdm_value.strip()), RSL * has_rsl)))


def in_headers(headers: Iterable[tuple[str, str]], beside: Sequence[str] = ()) -> tuple[str, ...]:
    """`beside` holds those of the page's markup, which are kept. Its TDMRep value overrules the header's."""
    names = set(beside)
    for field, value in headers:
        field = field.lower()
        if field in (CONTENT_USAGE, CONTENT_SIGNAL):
            names |= _refused_uses(field, value)
        elif field == TDM_RESERVED and TDM_RESERVED not in beside and _TDM_OPEN not in beside:
            names.update(in_markup((), value))
        elif field == "link" and RSL_TYPE in value.lower():
            names.add(RSL)
    return tuple(sorted(names))


def with_site(own: Sequence[str], url: str, robots: RobotsRules | None, tdm_rules: TdmRules) -> set[str]:
    """A page's own restrictions, and those that its site's robots.txt and tdmrep.json give it."""
    names = set(own) - {_TDM_OPEN}
    if _TDM_OPEN not in own and next((reserved for path, reserved in tdm_rules if path_matches(path, url)), False):
        names.add(TDM_RESERVED)
    if robots:
        names.update([RSL] * robots.names_a_licence, [DISALLOWED] * (not robots.allows(url)))
        for field in (CONTENT_USAGE, CONTENT_SIGNAL):
            names.update(*(_refused_uses(field, value) for value in robots.preferences(field, url)))
    return names


def read_tdm_rules(body: bytes) -> TdmRules:
    """The valid rules of a tdmrep.json. Many sites answer with a page instead, which has none."""
    try:
        entries = json.loads(body)
    except (ValueError, RecursionError):
        return []
    rules = (entry for entry in (entries if isinstance(entries, list) else [entries]) if isinstance(entry, dict))
    pairs = ((rule.get("location"), str(rule.get(TDM_RESERVED))) for rule in rules)
    valid = [(path, value == "1") for path, value in pairs if isinstance(path, str) and value in _TDM_VALUES]
    return valid[:_MAX_TDM_RULES]


def _refused_uses(field: str, value: str) -> set[str]:
    """As in any structured dictionary, the last value for a key counts."""
    preferences = dict(_PREFERENCE.findall(value.lower())[:_MAX_PREFERENCES])
    return {f"{field}:{use}" for use, answer in preferences.items() if answer in ("n", "no")}
