"""Choose which stored pages an export holds."""

from collections.abc import Iterator
from dataclasses import dataclass

from focuscrawl.store import Store
from focuscrawl.store.pages import PageFilter, StoredPage
from focuscrawl.web.locating.urls import matches


@dataclass(frozen=True)
class Selection(PageFilter):
    hosts: tuple[str, ...] = ()  # Each stands for its subdomains too.
    allow: str = ""
    deny: str = ""

    def batches(self, store: Store) -> Iterator[list[StoredPage]]:
        for pages in store.pages.selected(self):
            yield [page for page in pages if self._has_wanted_url(page)]

    def _has_wanted_url(self, page: StoredPage) -> bool:
        host, url = page.record.host, page.record.url
        if self.hosts and not any(host == wanted or host.endswith(f".{wanted}") for wanted in self.hosts):
            return False
        return matches(self.allow, url) and not (self.deny and matches(self.deny, url))
