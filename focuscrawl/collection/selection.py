"""Choose which stored pages an export holds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from focuscrawl.collection.items import timestamp
from focuscrawl.collection.licences import is_licence
from focuscrawl.core.word_count import count_words
from focuscrawl.store import Store
from focuscrawl.store.pages import PageFilter, StoredPage
from focuscrawl.web.locating.domains import is_within
from focuscrawl.web.locating.urls import matches

_LAST_TIME = 2e11  # Later ones have no date.


@dataclass(frozen=True)
class Selection(PageFilter):
    hosts: tuple[str, ...] = ()  # Each stands for its subdomains too.
    allow: str = ""
    deny: str = ""
    licences: tuple[str, ...] = ()
    min_words: int = 0

    def batches(self, store: Store) -> Iterator[list[StoredPage]]:
        for pages in store.pages.selected(self):
            yield [page for page in pages if self._has(page)]

    def has_lead(self, row: Mapping[str, Any]) -> bool:
        """For a waiting URL or a host."""
        return row.get("score", 1) >= self.min_score and self._has_wanted_url(row["host"], row["url"])

    def described(self) -> str:
        """The filters in words that can be published. A pattern or a host may be private, so those are only named."""
        filters = {
            f"a score of {self.min_score:g} or more": self.min_score,
            f"{self.min_words:,} words or more": self.min_words,
            f"media {' or '.join(self.media)}": self.media,
            f"language {' or '.join(self.languages)}": self.languages,
            f"licence {' or '.join(self.licences)}": self.licences,
            f"fetched since {timestamp(self.since)}": self.since,
            f"fetched before {timestamp(min(self.until, _LAST_TIME))}": self.until < _LAST_TIME,
            f"published since {self.published_since}": self.published_since,
            f"published until {self.published_until}": self.published_until,
            "a list of hosts": self.hosts,
            "a pattern for URLs": self.allow or self.deny,
        }
        return "; ".join(words for words, is_set in filters.items() if is_set)

    def _has(self, page: StoredPage) -> bool:
        declared = page.document.provenance.license
        return (
            self._has_wanted_url(page.record.host, page.record.url)
            and (not self.licences or any(is_licence(declared, wanted) for wanted in self.licences))
            and (not self.min_words or count_words(page.reading.text) >= self.min_words)
        )

    def _has_wanted_url(self, host: str, url: str) -> bool:
        on_host = not self.hosts or is_within(host, self.hosts)
        return on_host and matches(self.allow, url) and not (self.deny and matches(self.deny, url))
