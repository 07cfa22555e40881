"""What happened: runs, every fetch's outcome, and what each URL pattern has yielded."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from focuscrawl.core.records import FetchResult, Outcome, PatternYield, UrlRecord
from focuscrawl.store.engines.database import Database
from focuscrawl.store.queue.urls import URL_COLUMNS, URL_WIDTH, record_in
from focuscrawl.store.schema import FOUND

# A factor and a step.
_STALE_RUN_CHANGE = {PatternYield.FRESH: (0.7, 0.0), PatternYield.STALE: (1.0, 1.0), PatternYield.LED_ON: (1.0, -3.0)}


class Fetch(NamedTuple):
    at: float
    status: int
    outcome: str
    detail: str
    link_score: float


class RunRecord(NamedTuple):
    number: int
    spider: str
    started_at: float
    seen_at: float
    budget: int
    ending: str  # Empty while it runs, and after a crash.


class History:
    def __init__(self, db: Database) -> None:
        self._db = db

    def begin_run(self, spider: str, budget: int) -> int:
        now = self._db.now()
        statement = "INSERT INTO runs (spider, started_at, seen_at, budget) VALUES (?, ?, ?, ?) RETURNING number"
        return int(self._db.value(statement, spider, now, now, budget))

    def touch_run(self, number: int, ending: str = "") -> None:
        self._db.run("UPDATE runs SET seen_at = ?, ending = ? WHERE number = ?", self._db.now(), ending, number)

    def latest_runs(self, limit: int) -> list[RunRecord]:
        rows = self._db.rows(f"SELECT {', '.join(RunRecord._fields)} FROM runs ORDER BY number DESC LIMIT ?", limit)
        return [RunRecord(*row) for row in rows]

    def record(self, run: int, result: FetchResult) -> int:
        return int(
            self._db.value(
                """INSERT INTO fetches (run, id, at, status, outcome, detail, kind, link_score)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING seq""",
                *(run, result.lease.record.id, result.fetched_at or self._db.now(), result.reply.status),
                *(result.outcome.value, result.detail, result.kind, result.lease.score),
            )
        )

    def last_seq(self) -> int:
        return int(self._db.value("SELECT max(seq) FROM fetches") or 0)

    def fetches_of(self, identity: int) -> list[Fetch]:
        rows = self._db.rows(f"SELECT {', '.join(Fetch._fields)} FROM fetches WHERE id = ? ORDER BY seq", identity)
        return [Fetch(*row) for row in rows]

    def latest(self, limit: int) -> list[tuple[UrlRecord, str, str]]:
        """The URL, outcome and kind of file of the latest fetches, oldest first."""
        rows = self._db.rows(
            f"SELECT {URL_COLUMNS}, outcome, kind FROM fetches JOIN urls USING (id) WHERE seq > ? ORDER BY seq",
            self.last_seq() - limit,
        )
        return [(record_in(row), row[URL_WIDTH], row[URL_WIDTH + 1]) for row in rows]

    def finds(self, run: int, after_seq: int = 0) -> int:
        """How many of a run's fetches gave a new page of the collection."""
        return int(
            self._db.value(
                f"""SELECT count(*) FROM pages JOIN fetches ON fetches.seq = pages.seq
                WHERE pages.seq > ? AND run = ? AND {FOUND}""",
                *(after_seq, run),
            )
        )

    def discovery(self) -> tuple[int, int]:
        """How many fetches looked for new pages, which revisits do not, and the last of them."""
        count, last = self._db.rows(
            """SELECT count(*), max(seq) FROM fetches WHERE run IN (SELECT number FROM runs WHERE spider != 'refresh')
            OR EXISTS (SELECT 1 FROM pages WHERE pages.seq = fetches.seq)"""
        )[0]
        return count, last or 0

    def outcomes(self) -> dict[str, int]:
        return dict(self._db.rows("SELECT outcome, count(*) FROM fetches GROUP BY outcome"))

    def failures(self) -> dict[str, int]:
        rows = self._db.rows(
            """SELECT outcome, detail, count(*) FROM fetches
            WHERE outcome NOT IN ('page', 'duplicate', 'redirect', 'sitemap', 'unchanged') GROUP BY outcome, detail"""
        )
        return {f"{outcome}: {detail}" if detail else outcome: count for outcome, detail, count in rows}

    def hosts_fetched(self) -> int:
        return int(self._db.value("SELECT count(*) FROM hosts WHERE fetched > 0"))

    def trouble_of(self, host: str) -> str:
        return str(self._db.value("SELECT trouble FROM hosts WHERE host = ?", host) or "")

    def fetches_after(self, run: int, seq: int) -> int:
        return int(self._db.value("SELECT count(*) FROM fetches WHERE seq > ? AND run = ?", seq, run))

    def fetches_since_find(self, run: int, after_seq: int) -> int:
        statement = f"SELECT seq FROM pages WHERE seq > ? AND {FOUND} ORDER BY seq DESC LIMIT 1"
        return self.fetches_after(run, self._db.value(statement, after_seq) or after_seq)

    def count_yields(self, yields: Sequence[tuple[str, PatternYield]]) -> list[tuple[str, int, float, bool]]:
        """Returns each pattern with its count of fresh pages, its stale run, and whether it is cut off."""
        counts = {}
        for pattern, what in sorted(yields, key=lambda entry: entry[0]):
            factor, step = _STALE_RUN_CHANGE[what]
            counts[pattern] = self._db.rows(
                """INSERT INTO patterns (pattern, fresh, stale) VALUES (?, ?, ?) ON CONFLICT (pattern) DO UPDATE
                SET fresh = patterns.fresh + excluded.fresh, stale = {greatest}(0, patterns.stale * ? + ?)
                RETURNING fresh, stale, cut""",
                *(pattern, int(what == PatternYield.FRESH), max(0.0, step), factor, step),
            )[0]
        return [(pattern, fresh, stale, bool(cut)) for pattern, (fresh, stale, cut) in counts.items()]

    def set_cut(self, pattern: str, cut: bool) -> None:
        self._db.run("UPDATE patterns SET cut = ? WHERE pattern = ?", int(cut), pattern)

    def has_yielded(self, pattern: str) -> bool:
        return bool(self._db.value("SELECT fresh FROM patterns WHERE pattern = ?", pattern))

    def forget_stale_runs(self, patterns: Iterable[str]) -> None:
        self._db.run("UPDATE patterns SET stale = 0 WHERE cut = 0 AND pattern {among}", self._db.among(patterns))

    def unwanted(self, kinds: Iterable[str]) -> list[int]:
        """The URLs whose last fetch was cut short for being one of these kinds."""
        return self._db.column(
            """SELECT id FROM fetches AS cut WHERE outcome = ? AND kind {among}
            AND NOT EXISTS (SELECT 1 FROM fetches WHERE id = cut.id AND seq > cut.seq)""",
            *(Outcome.UNWANTED.value, self._db.among(kinds)),
        )

    def forget_patterns(self) -> None:
        self._db.run("DELETE FROM patterns")

    def cut_patterns(self) -> list[str]:
        return self._db.column("SELECT pattern FROM patterns WHERE cut = 1")
