"""Check the -a arguments and the settings of a run before anything is touched."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from importlib.util import find_spec
from typing import Any

from focuscrawl.errors import FocusError, missing_extra, program, unknown
from focuscrawl.focus.strategies import STRATEGIES
from focuscrawl.web.media import KINDS
from focuscrawl.web.urls import host_of, normalise

DEFAULT_BUDGET = 1000
POLICIES = ("optimal", "uniform", "proportional")
RENDERERS = ("off", "splash", "browser")

# Left out, these keep the value that the stored crawl has.
STORED_DEFAULTS: dict[str, Any] = {
    "strategy": "learned", "scope": "web", "media": ["html"], "semantic": False, "render": "off",
}  # fmt: skip
_ACCEPTED = {
    "topic": ("topic", "seeds", "examples", "budget", "state", "restart", *STORED_DEFAULTS),
    "refresh": ("topic", "budget", "state", "policy"),
}
_SWITCH = {"1": True, "true": True, "yes": True, "on": True, "0": False, "false": False, "no": False, "off": False}


@dataclass(frozen=True)
class Arguments:
    spider: str
    topic: str
    budget: int
    state: str | None
    seeds: str
    examples: str
    restart: bool
    policy: str
    choices: dict[str, Any]  # The keys of STORED_DEFAULTS that were given.


@dataclass(frozen=True)
class Options:
    """The settings that matter outside Scrapy; each field is its setting's name in lower case."""

    download_delay: float
    concurrent_requests: int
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
    focus_stop_when_dry: int
    focus_max_file_size: int
    focus_parse_timeout: float
    focus_keep_versions: int
    focus_semantic_model: str
    focus_wordnet: str
    focus_search: str
    focus_search_url: str


def parse_arguments(spider: str, given: Mapping[str, object]) -> Arguments:
    # Scrapyd passes its own bookkeeping as arguments that start with an underscore.
    values = {name: _text(value) for name, value in given.items() if not name.startswith("_") and value is not None}
    for name in values:
        if name not in _ACCEPTED[spider]:
            raise unknown(f"argument to {spider}:", name, _ACCEPTED[spider])
    if not values.get("topic"):
        raise FocusError(f"name a topic, as in: {program()} crawl {spider} -a topic=cycling")
    for name, value in values.items():
        if not value and name not in ("seeds", "examples"):
            raise FocusError(f"-a {name}= has no value")
    readers = {
        "strategy": lambda value: _one_of("strategy", value, tuple(STRATEGIES)),
        "scope": _scope,
        "media": lambda value: sorted({_one_of("media kind", k.strip(), KINDS) for k in value.strip(",").split(",")}),
        "semantic": lambda value: _switch("semantic", value),
        "render": _renderer,
    }
    return Arguments(
        spider,
        values["topic"],
        _budget(values.get("budget", str(DEFAULT_BUDGET))),
        values.get("state"),
        values.get("seeds", ""),
        values.get("examples", ""),
        _switch("restart", values.get("restart", "0")),
        _one_of("policy", values.get("policy", POLICIES[0]), POLICIES),
        {name: read(values[name]) for name, read in readers.items() if name in values},
    )


def read_options(settings: Mapping[Any, Any]) -> Options:
    for name in settings:
        if str(name).startswith("FOCUS_") and name not in (known := _own_settings()):
            raise unknown("setting", name, known)
    values: dict[str, Any] = {}
    for field in fields(Options):
        name = field.name.upper()
        value = settings[name]
        if field.type is bool:
            values[field.name] = _switch(name, str(value))
        elif field.type is str:
            values[field.name] = str(value or "")
        else:
            values[field.name] = _number(name, value, field.type)
    for name in ("focus_patience", "focus_learning_share"):
        if values[name] > 1:
            raise FocusError(f"{name.upper()} must be between 0 and 1")
    return Options(**values)


def default_options() -> Options:
    from scrapy.settings import Settings

    settings = Settings()
    settings.setmodule("focuscrawl.settings")
    return read_options(settings)


def _own_settings() -> list[str]:
    from focuscrawl import settings

    return [name for name in vars(settings) if name.startswith("FOCUS_")]


def _text(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value).strip()


def _number(name: str, value: object, kind: Any) -> Any:
    try:
        number = kind(value)
    except (TypeError, ValueError):
        number = -1
    if not 0 <= number < math.inf:
        raise FocusError(f"{name} must be a {'whole ' if kind is int else ''}number, 0 or more, not {value!r}")
    return number


def _budget(value: str) -> int:
    if not value.isdecimal() or len(value) > 12 or int(value) < 1:
        raise FocusError(f"budget must be a whole number of requests, 1 or more, not {value[:40]!r}")
    return int(value)


def _switch(name: str, value: str) -> bool:
    if value.lower() not in _SWITCH:
        raise FocusError(f"{name} must be 1 or 0, not {value!r}")
    return _SWITCH[value.lower()]


def _one_of(what: str, value: str, choices: tuple[str, ...]) -> str:
    if value.lower() not in choices:
        raise unknown(what, value, choices)
    return value.lower()


def _renderer(value: str) -> str:
    renderer = _one_of("renderer", "off" if value == "0" else value, RENDERERS)
    if renderer == "browser" and not find_spec("scrapy_playwright"):
        raise missing_extra("render=browser", "browser")
    return renderer


def _scope(value: str) -> str | list[str]:
    if value.lower() in ("web", "seeds"):
        return value.lower()
    domains = []
    for entry in value.replace(",", " ").split() or [value]:
        url = normalise(entry if "://" in entry else f"http://{entry.lstrip('*.')}")
        if url is None or not ("." in host_of(url) or host_of(url).startswith(("localhost", "[")) or entry[0] in "*."):
            raise FocusError(f"scope must be web, seeds or a list of domains; {entry!r} is none of these")
        domains.append(host_of(url))
    return domains
