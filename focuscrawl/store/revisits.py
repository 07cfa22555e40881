"""What revisits have seen of each page, and the changes that no feed has been given yet."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from focuscrawl.core.records import Reply
from focuscrawl.store.engines.database import Database
from focuscrawl.store.schema import COLLECTED, FOUND

_CHECK = struct.Struct("<f")  # Seconds since the visit before, negative if the page had changed.
KEPT_CHECKS = 64
_BATCH = 5000


class WatchedPage(NamedTuple):
    id: int
    score: float
    collected: int
    gone: int
    checked_at: float
    tried_at: float
    modified: str
    modified_hint: float
    history: bytes | None
    depth: int


def checks_in(history: bytes | None) -> list[tuple[float, bool]]:
    return [(abs(seconds), seconds < 0) for (seconds,) in _CHECK.iter_unpack(history or b"")]


class Revisits:
    def __init__(self, db: Database) -> None:
        self._db = db

    def watched(self, collected_one_in: int = 0) -> Iterator[WatchedPage]:
        """Every page, or a sample of the collected ones."""
        sample = f"AND on_topic = 1 AND pages.id % {int(collected_one_in)} = 0" if collected_one_in else ""
        seq = -1
        while rows := self._db.rows(
            f"""SELECT pages.id, score, on_topic * exportable * (1 - withheld), gone, checked_at, tried_at,
            modified, modified_hint, history, depth, seq FROM pages JOIN urls ON urls.id = pages.id
            WHERE seq > ? {sample} ORDER BY seq LIMIT {_BATCH}""",
            seq,
        ):
            yield from (WatchedPage(*row[:-1]) for row in rows)
            seq = rows[-1][-1]

    def hubs(self) -> dict[int, int]:
        """How many collected pages were found through each page."""
        return dict(
            self._db.rows(
                f"""SELECT parent, count(*) FROM pages JOIN urls ON urls.id = pages.id
                WHERE {FOUND} GROUP BY parent"""
            )
        )

    def sitemaps(self, limit: int) -> list[int]:
        """The sitemaps and feeds that were read longest ago."""
        return self._db.column(
            "SELECT id FROM fetches WHERE outcome = 'sitemap' GROUP BY id ORDER BY max(seq) LIMIT ?", limit
        )

    def record_check(self, identity: int, changed: bool, reply: Reply) -> None:
        row = self._db.row("SELECT checked_at, history, etag, modified FROM pages WHERE id = ?", identity)
        if row is None:
            return
        checked_at, history, etag, modified = row
        now = self._db.now()
        seconds = max(now - checked_at, 1e-3)
        history = ((history or b"") + _CHECK.pack(-seconds if changed else seconds))[-KEPT_CHECKS * _CHECK.size :]
        self._db.run(
            "UPDATE pages SET checked_at = ?, history = ?, etag = ?, modified = ? WHERE id = ?",
            *(now, history, reply.header("etag") or etag, reply.header("last-modified") or modified, identity),
        )

    def postpone(self, identity: int) -> None:
        """A page that could not be checked goes to the back, or it would lead every refresh."""
        self._db.run("UPDATE pages SET tried_at = ? WHERE id = ?", self._db.now(), identity)

    def in_doubt_for(self, identity: int) -> float:
        """Seconds since a page was last checked, if a visit has failed to check it since then."""
        checked_at = self._db.value("SELECT checked_at FROM pages WHERE id = ? AND tried_at > checked_at", identity)
        return self._db.now() - checked_at if checked_at else 0.0

    def any_checked(self, since: float) -> bool:
        return self._db.row("SELECT 1 FROM pages WHERE checked_at >= ? LIMIT 1", since) is not None

    def hint(self, hints: Sequence[tuple[int, float]]) -> None:
        self._db.run_many("UPDATE pages SET modified_hint = ? WHERE id = ?", [(at, i) for i, at in sorted(hints)])

    def mark_gone(self, identity: int) -> None:
        self._db.run("UPDATE pages SET gone = 1 WHERE id = ?", identity)

    def note_change(self, identity: int, change: str, summary: str = "") -> None:
        """A page whose arrival has not been reported yet is still new, whatever it has said since."""
        self._db.run(
            """INSERT INTO changes VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE
            SET change = excluded.change, summary = excluded.summary
            WHERE changes.change != 'new' OR excluded.change = 'gone'""",
            *(identity, change, summary),
        )

    def pending_changes(self, held_too: bool) -> dict[int, tuple[str, str]]:
        """Those that were noted, and each page that has joined or left the collection since a feed last named it.

        The change is empty if a noted one is not to be reported. Without `held_too`, a page that waits for a crawl's
        feed is left to that.
        """
        collected = f"CASE WHEN {COLLECTED} THEN 1 ELSE 0 END"
        rows = self._db.rows(
            f"""SELECT id, change, summary, announced, {collected} FROM changes LEFT JOIN pages USING (id)
            UNION ALL SELECT id, '', '', announced, {collected} FROM pages WHERE announced != {collected}
            AND (? = 1 OR announced = 1 OR released > 0) AND id NOT IN (SELECT id FROM changes)""",
            int(held_too),
        )
        return {identity: _to_report(*facts) for identity, *facts in rows}

    def changes_delivered(self, changes: Mapping[int, tuple[str, str]], run: int) -> None:
        present = [identity for identity, (change, _) in changes.items() if change in ("new", "changed")]
        gone = [identity for identity, (change, _) in changes.items() if change == "gone"]
        self._db.run("UPDATE pages SET released = ? WHERE id {among} AND released = 0", run, self._db.among(present))
        for announced, ids in enumerate((gone, present)):
            self._db.run("UPDATE pages SET announced = ? WHERE id {among}", announced, self._db.among(ids))
        self._db.run("DELETE FROM changes WHERE id {among}", self._db.among(changes))


def _to_report(noted: str, summary: str, announced: int | None, collected: int) -> tuple[str, str]:
    if collected:
        return ("changed", summary) if announced and noted == "changed" else ("new", "")
    if announced or noted in ("changed", "gone"):
        return "gone", summary if noted == "gone" and summary else "no longer on topic"
    return "", ""
