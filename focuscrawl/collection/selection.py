"""Choose which stored pages an export holds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from focuscrawl.store import Store
from focuscrawl.store.pages import PageFilter, StoredPage
from focuscrawl.web.locating.domains import is_within
from focuscrawl.web.locating.urls import matches


@dataclass(frozen=True)
class Selection(PageFilter):
    hosts: tuple[str, ...] = ()  # Each stands for its subdomains too.
    allow: str = ""
    deny: str = ""

    def batches(self, store: Store) -> Iterator[list[StoredPage]]:
        for pages in store.pages.selected(self):
            yield [page for page in pages if self._has_wanted_url(page.record.host, page.record.url)]

    def has_lead(self, row: Mapping[str, Any]) -> bool:
        """For a waiting URL or a host."""
        return row.get("score", 1) >= self.min_score and self._has_wanted_url(row["host"], row["url"])

    def _has_wanted_url(self, host: str, url: str) -> bool:
        on_host = not self.hosts or is_within(host, self.hosts)
        return on_host and matches(self.allow, url) and not (self.deny and matches(self.deny, url))
