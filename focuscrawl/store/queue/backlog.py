"""Slices of long lists of URLs, which join the queue between requests."""

from collections.abc import Sequence
from typing import NamedTuple

from focuscrawl.core.packing import LINKS_A_SLICE, unpack_links
from focuscrawl.core.records import Link
from focuscrawl.store.engines.database import Database


class Slice(NamedTuple):
    source: int  # The sitemap's id, or 0 for seeds.
    reach: int
    position: int
    links: list[Link]


class Backlog:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, source: int, reach: int, position: int, slices: Sequence[bytes]) -> None:
        rows = [(source, reach, position + number * LINKS_A_SLICE, links) for number, links in enumerate(slices)]
        self._db.run_many("INSERT INTO backlog (source, reach, position, links) VALUES (?, ?, ?, ?)", rows)

    def take(self, count: int, seeds_too: bool) -> list[Slice]:
        rows = self._db.rows(
            """DELETE FROM backlog WHERE number IN (SELECT number FROM backlog WHERE source >= ?
            ORDER BY number LIMIT ? {skip_locked}) RETURNING source, reach, position, links""",
            *(int(not seeds_too), count),
        )
        return [Slice(source, reach, position, unpack_links(links)) for source, reach, position, links in rows]

    def size(self) -> int:
        """About how many URLs."""
        return LINKS_A_SLICE * int(self._db.value("SELECT count(*) FROM backlog"))
