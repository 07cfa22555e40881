"""Choose which stored pages an export holds."""

from collections.abc import Iterator
from dataclasses import dataclass

from focuscrawl.store import Store
from focuscrawl.store.pages import StoredPage


@dataclass(frozen=True)
class Selection:
    off_topic_too: bool = False
    min_score: float = 0.0
    media: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()  # Each stands for its subdomains too.
    since: float = 0.0
    until: float = 1e18

    def batches(self, store: Store) -> Iterator[list[StoredPage]]:
        conditions = ["exportable = 1 AND gone = 0 AND score >= ? AND pages.fetched_at >= ? AND pages.fetched_at < ?"]
        values: list[object] = [self.min_score, self.since, self.until]
        if not self.off_topic_too:
            conditions.append("on_topic = 1")
        for column, wanted in (("kind", self.media), ("language", self.languages)):
            if wanted:
                conditions.append(f"{column} {{among}}")
                values.append(store.db.among(wanted))
        for pages in store.pages.batches(" AND ".join(conditions), *values):
            yield [page for page in pages if not self.hosts or self._on_wanted_host(page.lead.host)]

    def _on_wanted_host(self, host: str) -> bool:
        return any(host == wanted or host.endswith(f".{wanted}") for wanted in self.hosts)
