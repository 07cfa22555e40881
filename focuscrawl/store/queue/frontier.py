"""Lease the best URL of a ready host, and keep the pace of each host, domain and address across all workers.

A worker owns a host only while it has requests open to it. Each change of owner raises the host's token, and a
result that carries an older token is dropped.
"""

import math
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from focuscrawl.config.options import ADDRESS_ALLOWANCE
from focuscrawl.core.records import FetchPurpose, FetchResult, Lease, Outcome, UrlRecord
from focuscrawl.store.engines.database import Database
from focuscrawl.store.queue.hosts import Hosts
from focuscrawl.store.queue.pace import MAX_PAUSE, Pace, backoff
from focuscrawl.store.queue.urls import URL_COLUMNS, URL_WIDTH, Urls, record_in

LEASE_SECONDS = 30.0
_TARPIT = 8.0  # Seconds. Hosts whose last reply took longer share half of the open requests at most.
_LONG_FAILING = 6  # Failures in a row, after which a new run gives a host one request to show that it is back.
# CROSS JOIN makes SQLite walk the hosts in order of their best URLs.
_HOSTS = "hosts CROSS JOIN servers WHERE servers.name = hosts.domain"
_READY_AT = "{greatest}(ready_at, closed_until, free_at)"
_MAX_STEPS = 2000  # Bounds one call when a long run of queued URLs is refused.
_LONGEST_TURN = 10.0  # Seconds that a host may keep the others waiting beyond the delay, with `in_order`.
_HOSTS_WAITED_FOR = 64
_PROMPT = 1.0  # A host that takes longer than this to answer is not waited for.


class QueueOutlook(NamedTuple):
    """What is left when nothing can be leased now."""

    wait: float | None  # Until a host is ready; None if no host has work.
    others_busy: bool


class _ReadyHost(NamedTuple):
    host: str
    best: float
    seconds: float


class Frontier:
    def __init__(self, db: Database, owner: int, pace: Pace) -> None:
        self._db, self._owner, self._pace = db, owner, pace
        self._urls = Urls(db)
        self._under_cap = f"requests + open_requests < {int(pace.max_per_host or 2**62)}"
        self._open = f"best IS NOT NULL AND best >= {float(pace.floor)} AND {self._under_cap}"
        # It takes the present moment four times.
        self._ready = f"""ready_at <= ? AND closed_until <= ? AND (busy = 0 OR (owner = {int(owner)}
            AND busy < {pace.at_once} AND crawl_delay = 0 AND failures = 0 AND fetched > 0 AND stock_answer = ''))
            AND free_at <= ? AND open_requests < {pace.at_once} AND (address = '' OR (
                NOT EXISTS (SELECT 1 FROM servers AS machine WHERE machine.name = hosts.address AND machine.free_at > ?)
                AND (SELECT coalesce(sum(other.busy), 0) FROM hosts AS other
                    WHERE other.address = hosts.address AND other.busy > 0) < {ADDRESS_ALLOWANCE * pace.at_once}))"""

    def lease(self, count: int, refusal: Callable[[UrlRecord], str] = lambda _: "", slots: int = 0) -> list[Lease]:
        """`slots` is how many requests may be open in all."""
        leases: list[Lease] = []
        now = self._db.now()
        slow_slots = max(1, slots // 2) - self._slow_requests() if slots else count
        for _ in range(_MAX_STEPS):
            ready = self._ready_host(now, slow_slots > 0) if len(leases) < count else None
            if ready is None or self._should_wait(ready, now, slots):
                break
            if lease := self._lease_from(ready.host, ready.best, now, refusal):
                leases.append(lease)
                slow_slots -= ready.seconds > _TARPIT
        return leases

    def lease_host(self, host: str, despite_failures: bool = False, counted: bool = True) -> int | None:
        """A token for one request that is not in the queue, if the host is ready."""
        now = self._db.now()
        Hosts(self._db).add([host])
        under_cap = self._under_cap if counted else "1 = 1"
        statement = f"SELECT 1 FROM {_HOSTS} AND host = ? AND {under_cap} AND {self._ready} {{skip_locked}}"
        ready = self._db.row(statement, host, now, now + despite_failures * MAX_PAUSE, now, now)
        return self._occupy(host, now) if ready else None

    def any_ready_within(self, hosts: Sequence[str], seconds: float) -> bool:
        statement = f"SELECT 1 FROM {_HOSTS} AND host {{among}} AND {_READY_AT} <= ? LIMIT 1"
        return self._db.row(statement, self._db.among(hosts), self._db.now() + seconds) is not None

    def holds(self, lease: Lease) -> bool:
        return bool(
            self._db.row(
                """SELECT 1 FROM hosts WHERE host = ? AND token = ? AND owner = ? AND busy > 0
                AND (? != 0 OR EXISTS (SELECT 1 FROM urls WHERE id = ? AND state = 'leased'))""",
                *(lease.record.host, lease.token, self._owner, int(bool(lease.ticket)), lease.record.id),
            )
        )

    def release(self, result: FetchResult) -> None:
        """End a lease, and set when its host and its domain may next be asked."""
        # Gaps count from the reply, so that no delay in between can shorten the gap that the server sees.
        since_reply = time.monotonic() - result.ended_at if result.ended_at else 0.0
        record, now = result.lease.record, self._db.now()
        replied_at = now - since_reply
        row = self._db.row(
            """SELECT ready_at, closed_until, crawl_delay, seconds, failures, trouble, domain, address, stock_answer
            FROM hosts WHERE host = ? AND token = ? AND busy > 0 {for_update}""",
            *(record.host, result.lease.token),
        )
        if row is None:
            return
        ready_at, closed_until, crawl_delay, seconds, failures, trouble, domain, address, blocked = row
        if result.crawl_delay is not None:
            crawl_delay = min(result.crawl_delay, MAX_PAUSE)
        asked, sent = result.outcome != Outcome.REFUSED, int(result.outcome.sent)
        if asked:
            seconds, gap = result.seconds, self._pace.gap_after(result, crawl_delay)
            ready_at = max(ready_at, replied_at + max(gap, min(result.retry_after, MAX_PAUSE)))
            if pause := backoff(result, failures, gap):
                if now >= closed_until:  # Requests that were open together fail as one.
                    failures, closed_until = failures + 1, now + pause
                trouble = result.detail
            elif sent and not blocked:
                failures, trouble = 0, ""
        free_at = asked * (replied_at + self._pace.delay)
        if result.reply.status == 429 and result.retry_after and self._is_sibling_paused(record.host, domain, now):
            free_at = max(free_at, ready_at)  # The limit is evidently the whole domain's.
        self._db.run(
            """UPDATE servers SET open_requests = open_requests - 1, requests = requests + ?,
            free_at = {greatest}(free_at, ?) WHERE name = ?""",
            *(sent, free_at, domain),
        )
        address = result.address if result.address not in ("", domain.strip("[]")) else address
        self._db.run(
            """UPDATE hosts SET busy = busy - 1, ready_at = ?, closed_until = ?, crawl_delay = ?, seconds = ?,
            failures = ?, trouble = ?, fetched = fetched + ?, address = ?,
            first_page = CASE WHEN first_page = 0 THEN ? ELSE first_page END WHERE host = ?""",
            *(ready_at, closed_until, crawl_delay, seconds, failures, trouble, sent, address),
            *(record.id if result.page or result.outcome == Outcome.UNCHANGED else 0, record.host),
        )

    def outlook(self) -> QueueOutlook:
        now = self._db.now()
        soonest = self._db.value(
            f"SELECT {_READY_AT} FROM {_HOSTS} AND {self._open} AND open_requests = 0 AND {_READY_AT} <= ? LIMIT 1", now
        )
        if soonest is None:
            soonest = self._db.value(f"SELECT min({_READY_AT}) FROM {_HOSTS} AND {self._open} AND open_requests = 0")
        others = self._db.value("SELECT count(*) FROM hosts WHERE busy > 0 AND owner != ?", self._owner)
        return QueueOutlook(None if soonest is None else max(0.0, soonest - now), bool(others))

    def waiting_hosts(self) -> list[tuple[str, str]]:
        """Hosts that have queued URLs but may not be asked now, and why."""
        rows = self._db.rows(
            f"""SELECT host, trouble FROM {_HOSTS} AND {self._open} AND {_READY_AT} > ?
            AND (trouble != '' OR crawl_delay > 30) ORDER BY best DESC""",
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
        self._db.run(
            """UPDATE hosts SET closed_until = 0, failures = CASE WHEN failures < ? THEN 0 ELSE failures END
            WHERE failures > 0 AND busy = 0""",
            _LONG_FAILING,
        )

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

    def _ready_host(self, now: float, slow_too: bool) -> _ReadyHost | None:
        row = self._db.row(
            f"""SELECT host, best, seconds FROM {_HOSTS} AND {self._open} AND {self._ready}
            AND seconds <= ? ORDER BY best DESC LIMIT 1 {{skip_locked}}""",
            *(now, now, now, now, MAX_PAUSE if slow_too else _TARPIT),
        )
        return _ReadyHost._make(row) if row else None

    def _is_sibling_paused(self, host: str, domain: str, now: float) -> bool:
        statement = "SELECT 1 FROM hosts WHERE domain = ? AND host != ? AND failures > 0 AND ready_at > ? LIMIT 1"
        return self._db.row(statement, domain, host, now + self._pace.delay) is not None

    def _slow_requests(self) -> int:
        statement = "SELECT sum(busy) FROM hosts WHERE busy > 0 AND owner = ? AND seconds > ?"
        return int(self._db.value(statement, self._owner, _TARPIT) or 0)

    def _should_wait(self, ready: _ReadyHost, now: float, slots: int) -> bool:
        """Whether a host that is only waiting out its delay has a far better URL, or with `in_order`, a better one."""
        pace, soon = self._pace, now + self._pace.delay + 0.01
        if pace.in_order:
            first = self._db.value(
                f"""SELECT host FROM {_HOSTS} AND {self._open} AND closed_until <= ? AND ready_at <= ?
                ORDER BY best DESC LIMIT 1""",
                *(now, soon + _LONGEST_TURN),
            )
            return first not in (None, ready.host)
        if not pace.patience or ready.best >= 1:
            return False
        rows = self._db.rows(
            f"""SELECT best FROM {_HOSTS} AND {self._open} AND host != ? AND ready_at <= ? AND closed_until <= ?
            AND seconds < ? AND crawl_delay <= ? AND (open_requests = 0 OR leased_at > ?) AND best > 0
            ORDER BY best DESC LIMIT {_HOSTS_WAITED_FOR}""",
            *(ready.host, soon, now, _PROMPT, pace.delay, now - _PROMPT),
        )
        # Each score is weighted by itself. One good host among dull ones sets the bar, but the best of many does not.
        scores = [min(best, 1.0) for (best,) in rows]
        # The hosts that are waited for cannot fill more slots than their number, so a larger crawl is less patient.
        patience = pace.patience * _HOSTS_WAITED_FOR / max(slots, _HOSTS_WAITED_FOR)
        return ready.best * sum(scores) < patience * sum(score**2 for score in scores)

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
        asked_before = self._db.row("SELECT 1 FROM fetches WHERE id = ? LIMIT 1", record.id) is not None
        etag, modified = validators or ("", "")
        return Lease(record, priority - record.tier, token, attempts, etag, modified, asked_before)

    def _occupy(self, host: str, now: float) -> int:
        """Count one more open request to a host, and return its token."""
        token, domain, address = self._db.rows(
            """UPDATE hosts SET token = token + CASE WHEN busy = 0 THEN 1 ELSE 0 END, busy = busy + 1, owner = ?,
            leased_at = ?, expires_at = ? WHERE host = ? RETURNING token, domain, address""",
            *(self._owner, now, now + LEASE_SECONDS, host),
        )[0]
        self._db.run("UPDATE servers SET open_requests = open_requests + 1 WHERE name = ?", domain)
        if address and self._pace.delay:
            self._db.run(
                """INSERT INTO servers (name, free_at) VALUES (?, ?) ON CONFLICT (name) DO UPDATE
                SET free_at = {greatest}(servers.free_at, ?) + ?""",
                *(address, now + (gap := self._pace.delay / ADDRESS_ALLOWANCE), now, gap),
            )
        return int(token)

    def _set_best(self, host: str, best: float | None) -> None:
        self._db.run("UPDATE hosts SET best = ? WHERE host = ?", best, host)

    def _reclaim(self, condition: str, *values: object) -> None:
        def take_back() -> None:
            statement = f"SELECT host, busy, domain FROM hosts WHERE busy > 0 AND {condition} {{skip_locked}}"
            rows = self._db.rows(statement, *values)
            if not (hosts := [row[0] for row in rows]):
                return
            self._db.run_many(
                "UPDATE servers SET open_requests = open_requests - ?, free_at = ? WHERE name = ?",
                [(busy, self._db.now() + self._pace.delay, domain) for _, busy, domain in rows],
            )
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
