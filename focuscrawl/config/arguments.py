"""Check the -a arguments of a run before anything is touched."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from focuscrawl.core.errors import FocusError, missing_extra, program, unknown
from focuscrawl.web.language_tags import language_code
from focuscrawl.web.locating.urls import host_of, normalise, path_of
from focuscrawl.web.media import KINDS

DEFAULT_BUDGET = 1000
POLICIES = ("optimal", "uniform", "proportional")
TEXT_FORMS = ("plain", "markdown")
RENDERERS = ("off", "splash", "browser")

# Left out, these keep the value that the stored crawl has.
STORED_DEFAULTS: dict[str, Any] = {
    "strategy": "learned", "scope": "web", "media": ["html"], "semantic": False, "render": "off", "listings": False,
    "traps": True, "text": "plain", "allow": "", "deny": "", "languages": [],
}  # fmt: skip
ACCEPTED = {
    "topic": ("topic", "seeds", "examples", "budget", "items", "state", "restart", "search", *STORED_DEFAULTS),
    "refresh": ("topic", "budget", "state", "policy"),
}
ARGUMENT_HELP = {
    "topic": "words, with commas, AND and NOT, or a folder under seeds/ (required)",
    "seeds": "start URLs, or a file of them (default: the topic's own, or a search of Wikipedia)",
    "examples": "on-topic URLs or documents, or a file or folder of them",
    "budget": f"the most requests in this run (default {DEFAULT_BUDGET})",
    "items": "stop after about this many on-topic pages",
    "state": "a folder or a postgresql:// URL (default crawls/TOPIC)",
    "restart": "1 sets the stored crawl aside",
    "search": "1 lets a crawl with seeds ask the search service too; 0 forbids any search",
    "languages": "collect only these, such as en,no, or any",
    "scope": "web (default), seeds, or domains to stay within",
    "allow": "a regular expression that each URL must match",
    "deny": "a regular expression that no URL may match",
    "media": f"any of {', '.join(KINDS)} (default html)",
    "text": " or ".join(TEXT_FORMS),
    "listings": "1 exports on-topic tag, category and archive pages too",
    "traps": "off lets in the URLs that were taken for traps",
    "render": f"for pages that scripts build: {', '.join(RENDERERS)}",
    "semantic": "1 adds sentence embeddings",
    "strategy": "how links are ranked (default learned)",
    "policy": f"which pages a refresh visits first: {', '.join(POLICIES)}",
}
_SWITCH = {"1": True, "true": True, "yes": True, "on": True, "0": False, "false": False, "no": False, "off": False}


@dataclass(frozen=True)
class Arguments:
    mode: str  # A key of ACCEPTED, or "import".
    topic: str
    budget: int
    items: int  # 0 is no limit.
    state: str | None
    seeds: str
    examples: str
    restart: bool
    policy: str
    choices: dict[str, Any]  # The keys of STORED_DEFAULTS that were given.
    search: bool | None = None  # Whether to ask a search service during the run, if the user has said.
    own_start: bool = False  # The spider has start requests of its own, so it needs no seeds.
    signed_in: tuple[str, ...] = ()  # The domains that are sent the user's cookies or headers; "" stands for all.


def parse_arguments(mode: str, given: Mapping[str, object]) -> Arguments:
    # Scrapyd passes its own bookkeeping as arguments that start with an underscore.
    values = {
        name: _text(value, "|" if name in ("allow", "deny") else ",")
        for name, value in given.items()
        if not name.startswith("_") and value is not None
    }
    for name in values:
        if name not in ACCEPTED[mode]:
            raise unknown(f"argument to {mode}:", name, ACCEPTED[mode])
    if not values.get("topic"):
        raise FocusError(f"name a topic, as in: {program()} crawl {mode} -a topic=cycling")
    for name, value in values.items():
        if not value and name not in ("seeds", "examples", "allow", "deny", "languages"):
            raise FocusError(f"-a {name}= has no value")
    readers = {
        "strategy": str.lower,
        "scope": _scope,
        "media": lambda value: sorted({_one_of("media kind", k.strip(), KINDS) for k in value.strip(",").split(",")}),
        "semantic": lambda value: switch("semantic", value),
        "render": _renderer,
        "text": lambda value: _one_of("form of text", value, TEXT_FORMS),
        "allow": lambda value: url_pattern("allow", value),
        "deny": lambda value: url_pattern("deny", value),
        "languages": _languages,
        "traps": lambda value: switch("traps", value),
        "listings": lambda value: switch("listings", value),
    }
    return Arguments(
        mode,
        values["topic"],
        _count("budget", values.get("budget", str(DEFAULT_BUDGET))),
        _count("items", values["items"]) if "items" in values else 0,
        values.get("state"),
        values.get("seeds", ""),
        values.get("examples", ""),
        switch("restart", values.get("restart", "0")),
        _one_of("policy", values.get("policy", POLICIES[0]), POLICIES),
        {name: read(values[name]) for name, read in readers.items() if name in values},
        switch("search", values["search"]) if "search" in values else None,
    )


def _text(value: object, separator: str) -> str:
    return separator.join(map(str, value)) if isinstance(value, list | tuple) else str(value).strip()


def _count(name: str, value: str) -> int:
    if not value.isdecimal() or len(value) > 12 or int(value) < 1:
        raise FocusError(f"{name} must be a whole number, 1 or more, not {value[:40]!r}")
    return int(value)


def switch(name: str, value: str) -> bool:
    if value.lower() not in _SWITCH:
        raise FocusError(f"{name} must be 1 or 0, not {value!r}")
    return _SWITCH[value.lower()]


def url_pattern(name: str, value: str) -> str:
    try:
        re.compile(value)
    except (re.error, RecursionError, OverflowError) as error:
        raise FocusError(f"{name} is not a regular expression: {error}") from None
    return value


def _one_of(what: str, value: str, choices: tuple[str, ...]) -> str:
    if value.lower() not in choices:
        raise unknown(what, value, choices)
    return value.lower()


def _renderer(value: str) -> str:
    renderer = _one_of("renderer", "off" if value == "0" else value, RENDERERS)
    if renderer == "browser" and not find_spec("scrapy_playwright"):
        raise missing_extra("render=browser", "browser")
    return renderer


def _languages(value: str) -> list[str]:
    for tag in (tags := value.replace(",", " ").split()):
        if not language_code(tag):
            raise FocusError(f"languages takes codes such as en,id,no, or any; {tag[:40]!r} is none")
    return list(dict.fromkeys(map(language_code, tags)))


def _scope(value: str) -> str | list[str]:
    if value.lower() in ("web", "seeds"):
        return value.lower()
    domains = []
    for entry in value.replace(",", " ").split() or [value]:
        url = normalise(entry if "://" in entry else f"http://{entry.lstrip('*.')}")
        if url is None or not ("." in host_of(url) or host_of(url).startswith(("localhost", "[")) or entry[0] in "*."):
            raise FocusError(f"scope must be web, seeds or a list of domains; {entry!r} is none of these")
        domains.append(host_of(url) + path_of(url).partition("?")[0].rstrip("/*"))
    return domains
