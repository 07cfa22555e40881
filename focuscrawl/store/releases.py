"""Which on-topic pages have been handed to which run's feed."""

from collections.abc import Iterator, Sequence

from focuscrawl.store.engines.database import Database
from focuscrawl.store.pages import PAGES_PER_BATCH, Pages, StoredPage
from focuscrawl.store.schema import COLLECTED

_SURE = 0.8
_DUE = f"{COLLECTED} AND released = 0 AND (seq <= ? OR (score >= {_SURE} AND seq <= ? AND script_shell = 0))"


class Releases:
    """`released` is 0 for a held page, minus the run's number once handed over, and the number once confirmed."""

    def __init__(self, db: Database, pages: Pages) -> None:
        self._db, self._pages = db, pages

    def due(self, settled_seq: int, sure_seq: int) -> list[str]:
        """The URLs of the pages that `release` would hand over."""
        statement = f"SELECT (SELECT url FROM urls WHERE urls.id = pages.id) FROM pages WHERE {_DUE} ORDER BY seq"
        return self._db.column(statement, settled_seq, sure_seq)

    def release(self, run: int, settled_seq: int, sure_seq: int, except_hosts: Sequence[str] = ()) -> list[StoredPage]:
        """Hand a batch of held on-topic pages to a run's feed: those old enough, and those long beyond doubt."""
        ids = self._db.column(
            f"""UPDATE pages SET released = ? WHERE id IN (
                SELECT id FROM pages WHERE {_DUE} AND NOT (SELECT host FROM urls WHERE urls.id = pages.id) {{among}}
                ORDER BY seq LIMIT {PAGES_PER_BATCH} {{skip_locked}}) RETURNING id""",
            *(-run, settled_seq, sure_seq, self._db.among(except_hosts)),
        )
        return self._pages.among(ids)

    def confirm(self, ids: Sequence[int], run: int) -> None:
        statement = "UPDATE pages SET released = ?, announced = 1 WHERE id {among} AND released < 0"
        self._db.run(statement, run, self._db.among(ids))

    def freeze(self, ids: Sequence[int], run: int) -> None:
        """Make verdicts as final as those of released pages, without a feed."""
        self._db.run("UPDATE pages SET released = ? WHERE id {among}", run, self._db.among(ids))

    def unconfirmed(self, except_runs: Sequence[int]) -> Iterator[list[StoredPage]]:
        """Pages that were handed to a run which died, so that its feed may lack them."""
        condition = f"released < 0 AND {COLLECTED} AND NOT -released {{among}}"
        return self._pages.batches(condition, self._db.among(except_runs))

    def earlier(self, run: int, last_seq: int) -> Iterator[list[StoredPage]]:
        return self._pages.batches(f"{COLLECTED} AND released > 0 AND released != ? AND pages.seq <= ?", run, last_seq)

    def count_held(self) -> int:
        return int(self._db.value(f"SELECT count(*) FROM pages WHERE {COLLECTED} AND released = 0"))
