"""Copy a whole crawl from one store to another."""

from focuscrawl.core.errors import FocusError
from focuscrawl.store import Store
from focuscrawl.store.engines.database import marks
from focuscrawl.store.schema import TABLES

_BATCH = 500
_COUNTERS = {"runs": "number", "fetches": "seq", "backlog": "number"}


def transfer(source: Store, target: Store) -> None:
    """The copy appears whole or not at all, and the source is left as it was."""
    if source.db.shared or not target.db.shared:
        raise FocusError("a crawl can be moved only from a local folder to a postgresql:// URL")
    if target.exists():
        raise FocusError(f"{target.db.location} already holds a crawl of {target.topic!r}")
    source.db.claim()

    def copy() -> None:
        target.create()
        target.db.run("DELETE FROM meta")
        for table in TABLES:
            last = -1
            while rows := source.db.rows(
                f"SELECT rowid, * FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT {_BATCH}", last
            ):
                target.db.run_many(f"INSERT INTO {table} VALUES ({marks(len(rows[0]) - 1)})", [row[1:] for row in rows])
                last = rows[-1][0]
        for table, column in _COUNTERS.items():
            target.db.run(f"SELECT setval(pg_get_serial_sequence('{table}', '{column}'), max({column})) FROM {table}")
        target.db.run("UPDATE pages SET indexed = 0 WHERE indexed = 1")

    target.db.transact(copy)
