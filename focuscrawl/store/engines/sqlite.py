"""A crawl in one SQLite file in the state folder."""

import fcntl
import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import ClassVar

from focuscrawl.core.errors import FocusError
from focuscrawl.store.engines.database import Database, Row, T

FILE_NAME = "crawl.sqlite"

_OLDEST_SQLITE = (3, 35)  # For RETURNING.
_PRAGMAS = ("journal_mode=WAL", "synchronous=NORMAL", "cache_size=-16000", "wal_autocheckpoint=0")
# Up to SQLite 3.51.2, a checkpoint can corrupt the file if another connection has just checkpointed and resets the log.
# So only the connection that has claimed the folder makes any, apart from the last one to close.
_CHECKPOINTS = "PRAGMA wal_autocheckpoint=16000"
_LOCK_WAIT = 2.0  # A killed crawl's helper processes need a moment to let go.


class Sqlite(Database):
    shared = False
    dialect: ClassVar[dict[str, str]] = {
        "among": "IN (SELECT value FROM json_each(?))",
        "skip_locked": "",
        "for_update": "",
        "id": "INTEGER PRIMARY KEY",
        "serial": "INTEGER PRIMARY KEY",
        "blob": "BLOB",
        "greatest": "max",
    }

    def __init__(self, folder: Path) -> None:
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise FocusError(
                f"this Python has SQLite {sqlite3.sqlite_version}, and a crawl needs 3.35 or later; "
                "use a newer Python build, or a postgresql:// state"
            )
        self.folder, self.path = folder, folder / FILE_NAME
        self.read_only = os.path.isfile(self.path) and not all(os.access(p, os.W_OK) for p in (folder, self.path))
        self._is_copy = False
        self.location = str(folder)
        self._made = [path for path in (folder, *folder.parents) if not path.exists()]
        self._connection: sqlite3.Connection | None = None
        self._lock: int | None = None
        self._claimed = False
        self._aside: Path | None = None

    def rows(self, statement: str, *values: object) -> list[Row]:
        try:
            return self._connected().execute(_translate(statement), values).fetchall()
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error

    def run_many(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        try:
            self._connected().executemany(_translate(statement), rows)
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error

    def transact(self, work: Callable[[], T]) -> T:
        connection = self._connected()
        if connection.in_transaction:
            return work()
        self.run("BEGIN IMMEDIATE")
        try:
            result = work()
            self.run("COMMIT")
        except BaseException:
            with suppress(sqlite3.Error):
                connection.rollback()
            raise
        return result

    def among(self, values: Iterable[int] | Iterable[str]) -> object:
        return json.dumps(list(values))

    def now(self) -> float:
        return time.time()

    def has_tables(self) -> bool:
        if not self.path.is_file():
            return False
        emptied = self._connection is None and not self.path.stat().st_size
        if not emptied and self.value("SELECT count(*) FROM sqlite_master WHERE name = 'meta'"):
            return True
        if emptied or self.value("PRAGMA schema_version"):  # It has had tables.
            raise FocusError(f"{self.path} has been emptied; restore it, or start over with -a restart=1")
        return False

    @contextmanager
    def caching(self) -> Iterator[bool]:
        """A read-only crawl is copied to a temporary file for this."""
        if self.read_only and not self._is_copy:
            copy = sqlite3.connect("", isolation_level=None)
            self._connected().backup(copy)
            self._disconnect()
            self._connection, self._is_copy = copy, True
        self.run("PRAGMA query_only = 0")
        try:
            yield True
        finally:
            self.run(f"PRAGMA query_only = {int(self.read_only)}")

    def claim(self, exclusive: bool = False) -> None:
        if self.read_only:
            raise FocusError(f"cannot crawl in {self.folder}: it is read-only")
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._lock = os.open(self.folder, os.O_RDONLY)
        except OSError as error:
            cause = "it is a file" if self.folder.is_file() else error.strerror
            raise FocusError(f"cannot use {self.folder} as the state folder: {cause}") from error
        deadline = time.monotonic() + _LOCK_WAIT
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                self._claimed = True
                if self._connection:
                    self.run(_CHECKPOINTS)
                return
            time.sleep(0.05)
        raise FocusError(f"another crawl is already running on {self.folder}; wait for it, or use another state")

    def is_claimed(self) -> bool:
        folder = os.open(self.folder, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        finally:
            os.close(folder)
        return False

    def set_aside(self) -> str:
        self._disconnect()
        self._aside = self.folder / time.strftime("earlier-%Y%m%d-%H%M%S")
        while self._aside.exists():
            self._aside = self._aside.with_name(self._aside.name + "+")
        self._aside.mkdir()
        _move_crawl(self.folder, self._aside)
        return str(self._aside)

    def discard(self) -> None:
        self._disconnect()
        for path in self.folder.glob(FILE_NAME + "*"):
            path.unlink()
        if self._aside:
            _move_crawl(self._aside, self.folder)
        for folder in filter(None, (self._aside, *self._made)):
            with suppress(OSError):
                folder.rmdir()

    def close(self) -> None:
        self._disconnect()
        if self._lock is not None:
            os.close(self._lock)
            self._lock, self._claimed = None, False

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _connected(self) -> sqlite3.Connection:
        if self._connection is None:
            # Reading in WAL mode creates files, unless a writer has left them or the database is declared immutable.
            access = "mode=ro" if os.path.exists(f"{self.path}-shm") else "immutable=1"
            uri = self.path.absolute().as_uri() + (f"?{access}" if self.read_only else "")
            try:
                connection = sqlite3.connect(uri, uri=True, isolation_level=None, timeout=60)
                # With a write-ahead log, NORMAL survives any crash of the program without a flush on each commit.
                for pragma in () if self.read_only else _PRAGMAS:
                    connection.execute(f"PRAGMA {pragma}")
                if self._claimed:
                    connection.execute(_CHECKPOINTS)
            except sqlite3.DatabaseError as error:
                raise self._explained(error) from error
            self._connection = connection
        return self._connection

    def _explained(self, error: sqlite3.DatabaseError) -> Exception:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            return FocusError(f"cannot write to {self.path}: the disk is full or failing; free space and run again")
        if name.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
            return FocusError(f"{self.path} is damaged ({error}); restore it, or start over with -a restart=1")
        if name.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_BUSY")):
            return FocusError(f"cannot use {self.path}: {error}")
        return error.with_traceback(None)


@lru_cache(maxsize=512)
def _translate(statement: str) -> str:
    return statement.format_map(Sqlite.dialect)


def _move_crawl(source: Path, target: Path) -> None:
    for path in [*source.glob(FILE_NAME + "*"), *source.glob("files")]:
        path.rename(target / path.name)
