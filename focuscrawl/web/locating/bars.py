"""The URLs and hosts that a user has barred."""

from collections.abc import Iterable

from focuscrawl.web.locating.urls import host_of, url_id


class Bars:
    """A host stands for its subdomains too. A URL stands for its twins: with either scheme, `www.` or a last slash."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._keys = frozenset(map(key_of, names))

    def covers(self, url: str) -> bool:
        """Takes a normalised URL."""
        return bool(self._keys) and (self.covers_host(host_of(url)) or key_of(url) in self._keys)

    def covers_host(self, host: str) -> bool:
        labels = host.split(".")
        return f"www.{host}" in self._keys or any(".".join(labels[n:]) in self._keys for n in range(len(labels)))


def key_of(name: str) -> str | int:
    """What all spellings of a barred URL or host have in common."""
    if "://" not in name:
        return name
    path, mark, query = name.partition("://")[2].removeprefix("www.").partition("?")
    return url_id(path.rstrip("/") + mark + query)
