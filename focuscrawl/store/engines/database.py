"""What the store needs from a database. Statements use ? for values, and the {names} in `dialect`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, TypeVar

T = TypeVar("T")
Row = tuple[Any, ...]


class Database:
    shared: ClassVar[bool]  # Whether several workers may crawl at once.
    dialect: ClassVar[dict[str, str]]
    location: str  # For messages; it holds no password.
    reconnections = 0
    read_only = False

    def rows(self, statement: str, *values: object) -> list[Row]:
        raise NotImplementedError

    def run_many(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        raise NotImplementedError

    def transact(self, work: Callable[[], T]) -> T:
        """Run `work` in one transaction. It may be run again after a conflict or a lost connection."""
        raise NotImplementedError

    def among(self, values: Iterable[int] | Iterable[str]) -> object:
        """The value for an {among} in a statement."""
        raise NotImplementedError

    def now(self) -> float:
        """The database's clock, which all workers share."""
        raise NotImplementedError

    def has_tables(self) -> bool:
        raise NotImplementedError

    @contextmanager
    def caching(self) -> Iterator[bool]:
        """For writes that only a reader needs, such as a migration or an index. It yields whether they are possible."""
        yield not self.read_only

    def lock_schema(self) -> None:
        """Keep other workers from creating or migrating tables until this transaction ends."""

    def claim(self, exclusive: bool = False) -> None:
        """Take the right to crawl, or raise FocusError."""
        raise NotImplementedError

    def is_claimed(self) -> bool:
        """Whether a crawl is running, where only one can."""
        raise NotImplementedError

    def set_aside(self) -> str:
        """Move the stored crawl out of the way and say where it went."""
        raise NotImplementedError

    def discard(self) -> None:
        """Remove a crawl that never started, and bring back the one that was set aside for it."""
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError

    def run(self, statement: str, *values: object) -> None:
        self.rows(statement, *values)

    def row(self, statement: str, *values: object) -> Row | None:
        return next(iter(self.rows(statement, *values)), None)

    def value(self, statement: str, *values: object) -> Any:
        row = self.row(statement, *values)
        return row[0] if row else None

    def column(self, statement: str, *values: object) -> list[Any]:
        return [row[0] for row in self.rows(statement, *values)]


def marks(count: int) -> str:
    return ", ".join("?" * count)
