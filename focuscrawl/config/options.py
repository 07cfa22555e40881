"""The Scrapy settings that the crawl itself reads, checked."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from difflib import get_close_matches
from typing import Any

from focuscrawl.config.arguments import switch
from focuscrawl.core.errors import FocusError

MAX_OPEN_REQUESTS = 320
ADDRESS_ALLOWANCE = 8  # One address may serve many sites, so it takes this many times a domain's load.
_PLACEHOLDER = re.compile(
    r"(?<![\w-])(?:example\.(?:com|org|net)|[\w-]+\.(?:example|invalid))(?!\.?[\w@-])"
    r"|(?<![\w.-])your[-_. ]?(?:e-?mail|address|name|domain|site|url)\b",
    re.I,
)


@dataclass(frozen=True)
class Options:
    """The settings that matter outside Scrapy; each field is its setting's name in lower case."""

    download_delay: float
    concurrent_requests: int  # 0 unless the user has set it.
    concurrent_requests_per_domain: int
    retry_enabled: bool
    retry_times: int
    depth_limit: int
    user_agent: str
    robotstxt_user_agent: str
    files_store: str
    focus_max_barren: int
    focus_max_per_host: int
    focus_patience: float
    focus_learning_share: float
    focus_obey_nofollow: bool
    focus_sitemaps: bool
    focus_site_search: bool
    focus_stop_when_dry: int
    focus_max_file_size: int
    focus_parse_timeout: float
    focus_outage_timeout: float
    focus_connect_timeout: float
    focus_keep_versions: int
    focus_semantic_model: str
    focus_wordnet: str
    focus_search: str
    focus_search_url: str
    focus_max_searches: int


def read_options(settings: Any) -> Options:
    values: dict[str, Any] = {}
    for field in fields(Options):
        name = field.name.upper()
        value = settings[name]
        if field.type is bool:
            values[field.name] = switch(name, str(value))
        elif field.type is str:
            values[field.name] = str(value or "")
        else:
            values[field.name] = _number(name, value, field.type)
    for name in ("focus_patience", "focus_learning_share"):
        if values[name] > 1:
            raise FocusError(f"{name.upper()} must be between 0 and 1")
    if not settings.getpriority("CONCURRENT_REQUESTS"):
        values["concurrent_requests"] = 0
    check_contact(str(settings["FOCUS_CONTACT"] or ""))
    return Options(**values)


def check_contact(contact: str) -> None:
    if _PLACEHOLDER.search(contact):
        raise FocusError(f"FOCUS_CONTACT={contact} is a placeholder; give an address or URL that reaches you, or none")


def _number(name: str, value: object, kind: Any) -> Any:
    try:
        number = kind(value)
    except (TypeError, ValueError):
        number = -1
    if not 0 <= number < math.inf:
        raise FocusError(f"{name} must be a {'whole ' if kind is int else ''}number, 0 or more, not {value!r}")
    return number


def misspelt_settings(given: Mapping[Any, Any], ours: Mapping[str, object]) -> list[str]:
    """Warnings. A project may have FOCUS_ settings of its own, so only near misses get one."""
    known = [name for name in ours if name.startswith("FOCUS_")]
    strangers = [name for name in map(str, given) if name.startswith("FOCUS_") and name not in known]
    near = {name: get_close_matches(name, known, 1, 0.8) for name in strangers}
    return [f"focuscrawl has no setting {name}; did you mean {close[0]}?" for name, close in near.items() if close]
