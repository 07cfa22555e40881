"""Which host names belong to one owner, by the Public Suffix List that is bundled with publicsuffixlist."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any


@lru_cache(maxsize=10_000)
def domain_of(host: str) -> str:
    """The registrable domain, such as example.co.uk. An address stands for itself."""
    if host.count(".") < 2 or host[-1] in "0123456789]":
        return host
    return str(_suffixes().privatesuffix(host) or host)


@cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


def is_within(host: str, domains: Iterable[str]) -> bool:
    """Whether the host is one of these domains or lies under one. Every host lies under ""."""
    return any(not domain or host == domain or host.endswith(f".{domain}") for domain in domains)
