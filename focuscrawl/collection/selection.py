"""Choose which stored pages an export holds."""

from collections.abc import Iterator
from dataclasses import dataclass

from focuscrawl.store import Store
from focuscrawl.store.pages import PageFilter, StoredPage


@dataclass(frozen=True)
class Selection(PageFilter):
    hosts: tuple[str, ...] = ()  # Each stands for its subdomains too.

    def batches(self, store: Store) -> Iterator[list[StoredPage]]:
        for pages in store.pages.selected(self):
            yield [page for page in pages if not self.hosts or self._on_wanted_host(page.record.host)]

    def _on_wanted_host(self, host: str) -> bool:
        return any(host == wanted or host.endswith(f".{wanted}") for wanted in self.hosts)
