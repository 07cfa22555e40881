"""Lease the best URL of a ready host, and keep each host's pace across all workers.

A worker owns a host only while it has requests open to it. Each change of owner raises the host's token, and a
result that carries an older token is dropped.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from focuscrawl.core.records import FetchPurpose, FetchResult, Lease, Outcome, UrlRecord
from focuscrawl.store.database import Database
from focuscrawl.store.urls import RANK, URL_COLUMNS, URL_WIDTH, Urls, record_in

LEASE_SECONDS = 30.0
SLOW_REPLY = 2.0
MAX_PAUSE = 7 * 86400.0

_MAX_BACKOFF = 3600.0
_MAX_STEPS = 2000  # Bounds one call when a long run of queued URLs is refused.
_PROMPT = 1.0  # A host that takes longer than this to answer is not waited for.


@dataclass(frozen=True)
class Pace:
    delay: float = 1.0
    per_host: int = 1
    max_per_host: int = 0
    patience: float = 0.0  # A URL waits while a briefly busy host has one that is 1 / patience times as good.
    spread: bool = False
    floor: float = 0.0  # URLs of lower priority are not this run's business.


class QueueOutlook(NamedTuple):
    """What is left when nothing can be leased now."""

    wait: float | None  # Until a host is ready; None if no host has work.
    others_busy: bool


class Frontier:
    def __init__(self, db: Database, owner: int, pace: Pace) -> None:
        self._db, self._owner, self._pace = db, owner, pace
        self._urls = Urls(db)
        self._under_cap = f"fetched + busy < {int(pace.max_per_host or 2**62)}"
        self._open = f"rank IS NOT NULL AND rank >= {float(pace.floor)} AND {self._under_cap}"
        per_host = 1 if pace.delay else int(pace.per_host)
        self._ready = f"""ready_at <= ? AND closed_until <= ? AND (busy = 0
            OR (owner = {int(owner)} AND busy < {per_host} AND crawl_delay = 0 AND failures = 0 AND fetched > 0))"""

    def lease(self, count: int, refusal: Callable[[UrlRecord], str] = lambda _: "") -> list[Lease]:
        leases: list[Lease] = []
        now = self._db.now()
        for _ in range(_MAX_STEPS):
            host = self._ready_host(now) if len(leases) < count else None
            if host is None or host[2] < self._bar(now, host[0]):
                break
            if lease := self._lease_from(host[0], host[1], now, refusal):
                leases.append(lease)
        return leases

    def lease_host(self, host: str) -> int | None:
        """A token for one request that is not in the queue, if the host is ready."""
        now = self._db.now()
        self._db.run("INSERT INTO hosts (host) VALUES (?) ON CONFLICT DO NOTHING", host)
        statement = f"SELECT 1 FROM hosts WHERE host = ? AND {self._under_cap} AND {self._ready} {{skip_locked}}"
        return self._occupy(host, now) if self._db.row(statement, host, now, now) else None

    def holds(self, lease: Lease) -> bool:
        return bool(
            self._db.row(
                """SELECT 1 FROM hosts WHERE host = ? AND token = ? AND owner = ? AND busy > 0
                AND (? != 0 OR EXISTS (SELECT 1 FROM urls WHERE id = ? AND state = 'leased'))""",
                *(lease.record.host, lease.token, self._owner, int(bool(lease.ticket)), lease.record.id),
            )
        )

    def release(self, result: FetchResult) -> None:
        """End a lease, and set when its host may next be asked."""
        host, now = result.lease.record.host, self._db.now()
        row = self._db.row(
            """SELECT ready_at, closed_until, crawl_delay, seconds, failures, trouble, fetched FROM hosts
            WHERE host = ? AND token = ? AND busy > 0 {for_update}""",
            *(host, result.lease.token),
        )
        if row is None:
            return
        ready_at, closed_until, crawl_delay, seconds, failures, trouble, fetched = row
        if result.crawl_delay is not None:
            crawl_delay = min(result.crawl_delay, MAX_PAUSE)
        if result.outcome != Outcome.REFUSED:
            seconds = result.seconds
            # Counted from the reply, so that no delay in between can shorten the gap that the server sees.
            # A Crawl-delay longer than a run will wait starts after the first page, or no page would ever be fetched.
            asked = 0 if result.outcome == Outcome.POSTPONED and crawl_delay > 45 else crawl_delay
            gap = max(self._pace.delay, asked, min(seconds, 30) if seconds > SLOW_REPLY else 0)
            ready_at = max(ready_at, now + max(gap, min(result.retry_after, MAX_PAUSE)))
            if backoff := _backoff(result, failures, gap):
                if now >= closed_until:  # Requests that were open together fail as one.
                    failures, closed_until = failures + 1, now + backoff
                trouble = result.detail
            elif result.outcome.sent:
                failures, trouble = 0, ""
        fetched += result.outcome.sent
        discount = 1 / (1 + 0.25 * math.log1p(fetched / 10)) if self._pace.spread else 1.0
        self._db.run(
            """UPDATE hosts SET busy = busy - 1, ready_at = ?, closed_until = ?, crawl_delay = ?, seconds = ?,
            failures = ?, trouble = ?, fetched = ?, discount = ?, rank = CASE WHEN best > 1 THEN best ELSE best * ? END
            WHERE host = ?""",
            *(ready_at, closed_until, crawl_delay, seconds, failures, trouble, fetched, discount, discount, host),
        )

    def outlook(self) -> QueueOutlook:
        now = self._db.now()
        ready = "{greatest}(ready_at, closed_until)"
        soonest = self._db.value(f"SELECT min({ready}) FROM hosts WHERE {self._open} AND busy = 0")
        others = self._db.value("SELECT count(*) FROM hosts WHERE busy > 0 AND owner != ?", self._owner)
        return QueueOutlook(None if soonest is None else max(0.0, soonest - now), bool(others))

    def waiting_hosts(self) -> list[tuple[str, str]]:
        """Hosts that have queued URLs but may not be asked now, and why."""
        rows = self._db.rows(
            f"""SELECT host, trouble FROM hosts WHERE {self._open} AND {{greatest}}(ready_at, closed_until) > ?
            AND (trouble != '' OR crawl_delay > 30) ORDER BY rank DESC""",
            self._db.now(),
        )
        return [(host, trouble or "long Crawl-delay") for host, trouble in rows]

    def renew(self) -> None:
        expiry = self._db.now() + LEASE_SECONDS
        self._db.run("UPDATE hosts SET expires_at = ? WHERE busy > 0 AND owner = ?", expiry, self._owner)

    def reclaim_expired(self) -> None:
        """Take back what dead workers had in hand. Where only one crawl can run, any lease found is a dead one's."""
        deadline = self._db.now() if self._db.shared else math.inf
        self._reclaim("owner != ? AND expires_at < ?", self._owner, deadline)

    def reclaim_own(self, in_hand: Sequence[Lease] = ()) -> None:
        """Give back this worker's hosts, except those with a lease still in hand."""
        kept = self._db.among(lease.record.host for lease in in_hand)
        self._reclaim("owner = ? AND NOT host {among}", self._owner, kept)

    def reopen(self) -> None:
        """A new run tries failing hosts again. A delay or a Retry-After that a site asked for still holds."""
        self._db.run("UPDATE hosts SET closed_until = 0, failures = 0 WHERE failures > 0 AND busy = 0")

    def resurvey(self) -> None:
        """Recompute every host's best priority, which a crash or a race between workers can leave too low."""
        self._urls.raise_host_priority(
            self._db.rows(
                # Steps from host to host along the index, without reading each queued URL.
                """WITH RECURSIVE walk (host) AS (
                    SELECT min(host) FROM urls WHERE state = 'queued' UNION ALL
                    SELECT (SELECT min(host) FROM urls WHERE state = 'queued' AND host > walk.host)
                    FROM walk WHERE host IS NOT NULL)
                SELECT host, (SELECT max(priority) FROM urls WHERE state = 'queued' AND urls.host = walk.host)
                FROM walk WHERE host IS NOT NULL"""
            )
        )

    def _ready_host(self, now: float) -> tuple[str, float, float] | None:
        row = self._db.row(
            f"""SELECT host, best, rank FROM hosts WHERE {self._open} AND {self._ready}
            ORDER BY rank DESC LIMIT 1 {{skip_locked}}""",
            *(now, now),
        )
        return (row[0], row[1], row[2]) if row else None

    def _bar(self, now: float, host: str) -> float:
        """The least rank worth a request now, given what a prompt host will offer in a moment."""
        if not self._pace.patience:
            return 0.0
        soon = now + self._pace.delay + 0.01
        best = self._db.value(
            f"""SELECT rank FROM hosts WHERE {self._open} AND host != ? AND ready_at <= ? AND closed_until <= ?
            AND seconds < ? AND crawl_delay <= ? AND (busy = 0 OR leased_at > ?) ORDER BY rank DESC LIMIT 1""",
            *(host, soon, now, _PROMPT, self._pace.delay, now - _PROMPT),
        )
        return self._pace.patience * min(best or 0.0, 1.0)

    def _lease_from(self, host: str, promised: float, now: float, refusal: Callable[[UrlRecord], str]) -> Lease | None:
        rows = self._db.rows(
            f"""SELECT {URL_COLUMNS}, priority, attempts FROM urls WHERE host = ? AND state = 'queued'
            ORDER BY priority DESC LIMIT 2""",
            host,
        )
        priorities = [*(row[URL_WIDTH] for row in rows), None, None]
        if not rows or rows[0][URL_WIDTH] < promised:
            self._set_best(host, priorities[0])
            return None
        record, priority, attempts = record_in(rows[0]), *rows[0][URL_WIDTH:]
        # A worker that holds this URL's row may be waiting for the host's, so never wait for it here.
        if not self._db.row("SELECT 1 FROM urls WHERE id = ? AND state = 'queued' {skip_locked}", record.id):
            return None
        self._set_best(host, priorities[1])
        if reason := refusal(record):
            self._urls.park(record.id, reason)
            return None
        self._db.run("UPDATE urls SET state = 'leased' WHERE id = ?", record.id)
        token = self._occupy(record.host, now)
        revisit = record.purpose == FetchPurpose.REVISIT
        validators = (
            self._db.row("SELECT etag, modified FROM pages WHERE id = ? AND gone = 0", record.id) if revisit else None
        )
        return Lease(record, priority - record.tier, token, attempts, *(validators or ()))

    def _occupy(self, host: str, now: float) -> int:
        """Count one more open request to a host, and return its token."""
        return int(
            self._db.value(
                """UPDATE hosts SET token = token + CASE WHEN busy = 0 THEN 1 ELSE 0 END, busy = busy + 1, owner = ?,
                leased_at = ?, expires_at = ? WHERE host = ? RETURNING token""",
                *(self._owner, now, now + LEASE_SECONDS, host),
            )
        )

    def _set_best(self, host: str, best: float | None) -> None:
        rank = RANK.format("CAST(? AS DOUBLE PRECISION)")
        self._db.run(f"UPDATE hosts SET best = ?, rank = {rank} WHERE host = ?", best, best, best, best, host)

    def _reclaim(self, condition: str, *values: object) -> None:
        def take_back() -> None:
            hosts = self._db.column(f"SELECT host FROM hosts WHERE busy > 0 AND {condition} {{skip_locked}}", *values)
            if not hosts:
                return
            self._db.run(
                """UPDATE hosts SET busy = 0, token = token + 1,
                ready_at = {greatest}(ready_at, ? + {greatest}(crawl_delay, ?)) WHERE host {among}""",
                *(self._db.now(), float(self._pace.delay), self._db.among(hosts)),
            )
            statement = (
                "UPDATE urls SET state = 'queued' WHERE state = 'leased' AND host {among} RETURNING host, priority"
            )
            self._urls.raise_host_priority(self._db.rows(statement, self._db.among(hosts)))

        self._db.transact(take_back)


def _backoff(result: FetchResult, failures: int, gap: float) -> float:
    """How long to leave a failing host alone; 0 if it is not failing."""
    failures = min(failures, 12)
    if result.outcome == Outcome.HOST_CLOSED:
        growth = 5 if result.reply.status else 150  # A host that gives no answer twice is probably gone.
        return float(min(max(gap, 2) * growth**failures, _MAX_BACKOFF))
    if result.transient:
        if result.reply.status == 500:  # Usually one broken script, on a site that is otherwise well.
            failures = min(failures, 1)
        return float(min(max(2 * gap, 0.5) * 2**failures, _MAX_BACKOFF))
    return 0.0
