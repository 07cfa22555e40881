"""Remove pages for good, and keep the bars that stop them from coming back."""

import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from focuscrawl.core.records import FORGOTTEN
from focuscrawl.store.engines.database import Database, Row
from focuscrawl.store.pages import Pages
from focuscrawl.store.queue.urls import Urls
from focuscrawl.store.search import SearchIndex
from focuscrawl.web.locating.bars import Bars, key_of
from focuscrawl.web.locating.urls import host_of

_BATCH = 5000
_TABLES_WITH_TEXT = ("pages", "versions", "changes", "search", "urls", "fetches", "backlog", "robots")
_NO_ANCHOR = "anchor = '', anchor_terms = '', context_terms = '', sections = ''"


class Takedown(NamedTuple):
    """All that a list of URLs and hosts stands for."""

    bars: dict[str, str]  # Each barred URL or host, and the name that the user gave for it.
    urls: list[int]
    pages: dict[int, str]  # Their URLs, by id.


class Takedowns:
    def __init__(self, db: Database) -> None:
        self._db, self._urls, self._pages = db, Urls(db), Pages(db)

    def bars(self) -> Bars:
        return Bars(self._db.column("SELECT barred FROM bars"))

    def listed(self) -> list[tuple[str, float]]:
        """The names that the user gave, and when."""
        return self._db.rows("SELECT name, min(at) FROM bars GROUP BY name ORDER BY 2, 1")

    def rows(self) -> list[Row]:
        return self._db.rows("SELECT barred, name, at FROM bars")

    def add(self, rows: Sequence[Row]) -> None:
        self._db.run_many("INSERT INTO bars VALUES (?, ?, ?) ON CONFLICT DO NOTHING", rows)

    def plan(self, names: Sequence[str]) -> Takedown:
        """A URL takes the other URLs of its page with it, as they would bring the same text back."""
        bars, named = {name: name for name in names}, {key_of(name): name for name in names if "://" in name}
        for identity, url in list(self._covered(Bars(named.values()))) if named else ():
            page = self._urls.final(identity)
            if page and self._pages.get(page.record.id):
                others = [page.record.url, *self._urls.aliases([page.record.id])[page.record.id]]
                bars = dict.fromkeys(others, named[key_of(url)]) | bars
        urls = dict(self._covered(Bars(bars)))
        pages = self._db.column("SELECT id FROM pages WHERE id {among} ORDER BY seq", self._db.among(urls))
        return Takedown(bars, list(urls), {identity: urls[identity] for identity in pages})

    def carry_out(self, takedown: Takedown) -> None:
        """Call this in a transaction. The addresses stay, so that a refresh can report them as gone."""
        db, urls, pages = self._db, self._db.among(takedown.urls), self._db.among(takedown.pages)
        self.add([(barred, name, db.now()) for barred, name in takedown.bars.items()])
        for identity in takedown.pages:  # The words around its links are a part of its text.
            outlinks = db.value("SELECT outlinks FROM pages WHERE id = ?", identity) or b""
            targets = db.among(target for (target,) in struct.iter_unpack("<q", outlinks))
            db.run("UPDATE urls SET context_terms = '' WHERE id {among} AND context_terms != ''", targets)
            self._pages.remove(identity, FORGOTTEN)
        db.run(f"UPDATE urls SET {_NO_ANCHOR}, parent = 0 WHERE parent {{among}}", urls)
        db.run(
            f"""UPDATE urls SET {_NO_ANCHOR}, state = 'parked', reason = ?, alias_of = NULL, tier = 0, priority = 0.5,
            retry_at = 0, purpose = CASE WHEN purpose = 'sitemap' THEN purpose ELSE 'visit' END WHERE id {{among}}""",
            *(FORGOTTEN, urls),
        )
        db.run("UPDATE pages SET part_of = 0 WHERE part_of != 0 AND part_of {among}", pages)
        db.run("DELETE FROM bands WHERE id {among}", pages)
        db.run("DELETE FROM backlog WHERE source {among}", urls)
        SearchIndex(db).remove(takedown.urls)
        self._drop_hosts(Bars(takedown.bars))

    def wipe_free_space(self) -> bool:
        """Rewrite the tables, as deleted rows stay readable on disk. Returns False if a reader kept a copy alive."""
        if self._db.shared:
            self._db.run(f"VACUUM FULL {', '.join(_TABLES_WITH_TEXT)}")
            return True
        self._db.run("VACUUM")
        return not self._db.value("PRAGMA wal_checkpoint(TRUNCATE)")

    def lift(self, names: Sequence[str]) -> None:
        """The URLs that no other bar covers wait for the next crawl."""
        self._db.run("DELETE FROM bars WHERE name {among}", self._db.among(names))
        bars = self.bars()
        for identity, url in self._db.rows("SELECT id, url FROM urls WHERE state = 'parked' AND reason = ?", FORGOTTEN):
            if not bars.covers(url):
                self._urls.unalias(identity)

    def shared_checksums(self, checksums: Sequence[str], except_pages: Sequence[int]) -> list[str]:
        """Those that other pages have too, and whose files they need."""
        statement = "SELECT checksum FROM pages WHERE checksum {among} AND NOT id {among}"
        return self._db.column(statement, self._db.among(checksums), self._db.among(except_pages))

    def _covered(self, bars: Bars) -> Iterator[tuple[int, str]]:
        last = -1
        while rows := self._db.rows(f"SELECT id, url FROM urls WHERE id > ? ORDER BY id LIMIT {_BATCH}", last):
            yield from ((identity, url) for identity, url in rows if bars.covers(url))
            last = rows[-1][0]

    def _drop_hosts(self, bars: Bars) -> None:
        for table, column in (("templates", "host"), ("robots", "origin"), ("tdm_files", "origin")):
            names = self._db.column(f"SELECT {column} FROM {table}")
            barred = [name for name in names if bars.covers_host(host_of(f"{name}/") if "/" in name else name)]
            self._db.run(f"DELETE FROM {table} WHERE {column} {{among}}", self._db.among(barred))
