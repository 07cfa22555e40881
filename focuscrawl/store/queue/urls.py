"""Every known URL, with its evidence, its priority and its state: queued, leased, done or parked."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from focuscrawl.core.records import DEFERRED, FetchPurpose, Lease, Tier, UrlRecord
from focuscrawl.store.engines.database import Database, Row, marks
from focuscrawl.store.queue.hosts import Hosts

URL_COLUMNS = ", ".join(f"urls.{name}" for name in UrlRecord._fields)
URL_WIDTH = len(UrlRecord._fields)

_CHANGING = [name for name in UrlRecord._fields if name not in ("id", "url", "host", "url_terms", "first_seen")]
_CHANGING += ["priority", "reason", "state"]
_UPSERT = f"""INSERT INTO urls ({", ".join(UrlRecord._fields)}, priority, reason, state) VALUES ({marks(URL_WIDTH + 3)})
    ON CONFLICT (id) DO UPDATE SET {", ".join(f"{n} = excluded.{n}" for n in _CHANGING)}
    WHERE urls.state IN ('queued', 'parked') AND urls.purpose = excluded.purpose"""


_EXACT = 200_000
_ROWS_A_BATCH = 5000
# Seconds before a later run tries again, by how many runs have failed.
_RETRY_INTERVALS = (0, 0, 600, 3600, 6 * 3600, 86400, 3 * 86400, 7 * 86400, 30 * 86400)


class QueueEntry(NamedTuple):
    record: UrlRecord
    priority: float
    reason: str = ""  # Why it is parked.


class StoredUrl(NamedTuple):
    record: UrlRecord
    priority: float
    reason: str
    state: str
    alias_of: int | None


def record_in(row: Row) -> UrlRecord:
    return UrlRecord._make(row[:URL_WIDTH])


class Urls:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, identity: int) -> StoredUrl | None:
        row = self._db.row(f"SELECT {URL_COLUMNS}, priority, reason, state, alias_of FROM urls WHERE id = ?", identity)
        return StoredUrl(record_in(row), *row[URL_WIDTH:]) if row else None

    def look_up(self, ids: Iterable[int]) -> tuple[dict[int, QueueEntry], set[int]]:
        """The URLs among these that still wait for their first fetch, and the ids of those that are past that."""
        waiting = "state IN ('queued', 'parked') AND purpose = 'visit'"
        states = self._db.rows(f"SELECT id, {waiting} FROM urls WHERE id {{among}}", self._db.among(ids))
        open_ids = self._db.among(identity for identity, is_open in states if is_open)
        rows = self._db.rows(f"SELECT {URL_COLUMNS}, priority, reason FROM urls WHERE id {{among}}", open_ids)
        known = {row[0]: QueueEntry(record_in(row), *row[URL_WIDTH:]) for row in rows}
        return known, {identity for identity, is_open in states if not is_open}

    def among(self, ids: Iterable[int]) -> dict[int, UrlRecord]:
        rows = self._db.rows(f"SELECT {URL_COLUMNS} FROM urls WHERE id {{among}}", self._db.among(ids))
        return {row[0]: record_in(row) for row in rows}

    def put(self, entries: Sequence[QueueEntry]) -> list[tuple[str, float]]:
        """Queue or park URLs, and return the offers that `raise_host_priority` must pass on to their hosts."""
        entries = sorted(entries, key=lambda entry: entry.record.id)  # One order for all workers avoids deadlocks.
        rows = [(*record, priority, reason, "parked" if reason else "queued") for record, priority, reason in entries]
        self._db.run_many(_UPSERT, rows)
        return [(record.host, priority) for record, priority, reason in entries if not reason]

    def raise_host_priority(self, offers: Iterable[tuple[str, float]]) -> None:
        """Tell hosts of their new best URLs. It has a short transaction of its own, as workers contend for hosts."""
        best: dict[str, float] = {}
        for host, priority in offers:
            best[host] = max(priority, best.get(host, 0.0))
        if not best:
            return
        current: dict[str, float | None] = dict(
            self._db.rows("SELECT host, best FROM hosts WHERE host {among}", self._db.among(best))
        )
        if new := best.keys() - current.keys():
            Hosts(self._db).add(new)
        self._db.run_many(
            "UPDATE hosts SET best = ? WHERE host = ? AND (best IS NULL OR best < ?)",
            [(p, host, p) for host, p in sorted(best.items()) if p > (current.get(host) or -1)],
        )

    def reprioritise(self, records: Sequence[tuple[UrlRecord, float]]) -> None:
        rows = sorted((record.id, priority, record.tier) for record, priority in records)
        self._db.run_many(
            "UPDATE urls SET priority = ? WHERE id = ? AND tier = ? AND state = 'queued'",
            [(priority, identity, tier) for identity, priority, tier in rows],
        )

    def queued_after(self, identity: int, limit: int) -> list[QueueEntry]:
        return self._queued("id > ? AND state || '' = 'queued' ORDER BY id LIMIT ?", identity, limit)

    def best_of(self, host: str, limit: int) -> list[QueueEntry]:
        return self._queued("host = ? AND state = 'queued' ORDER BY priority DESC LIMIT ?", host, limit)

    def best_hosts(self, limit: int) -> list[str]:
        return self._db.column("SELECT host FROM hosts WHERE best IS NOT NULL ORDER BY best DESC LIMIT ?", limit)

    def best_priority(self) -> float:
        """An upper bound for the queue."""
        return float(self._db.value("SELECT best FROM hosts WHERE best IS NOT NULL ORDER BY best DESC LIMIT 1") or 0)

    def by_score(self) -> Iterator[list[Row]]:
        """The URL, score, host, depth and anchor of each page that waits, the best first."""
        waiting = "FROM urls WHERE state = 'queued' AND purpose = 'visit' AND relation != 'search'"
        ids = self._db.column(f"SELECT id {waiting} ORDER BY priority - tier DESC, id")
        for start in range(0, len(ids), _ROWS_A_BATCH):
            yield self._db.rows(
                f"SELECT url, priority - tier, host, depth, anchor {waiting} AND id {{among}} ORDER BY 2 DESC, id",
                self._db.among(ids[start : start + _ROWS_A_BATCH]),
            )

    def queued(self) -> int:
        return int(self._db.value("SELECT count(*) FROM urls WHERE state = 'queued'"))

    def queued_ids(self, limit: int) -> list[int]:
        return self._db.column("SELECT id FROM urls WHERE state = 'queued' LIMIT ?", limit)

    def queued_roughly(self) -> int:
        """Exact for a short queue. Ids are hashes, so the lowest ones are a fair sample of a long one."""
        short = self._db.value(
            "SELECT count(*) FROM (SELECT 1 FROM urls WHERE state = 'queued' LIMIT ?) AS few", _EXACT
        )
        if short < _EXACT:
            return int(short)
        count, last = self._db.rows(
            """SELECT sum(CASE WHEN state = 'queued' THEN 1 ELSE 0 END), max(id)
            FROM (SELECT state, id FROM urls ORDER BY id LIMIT 5000) AS sample"""
        )[0]
        return max(_EXACT, int(float(f"{int(count) * 2**63 / last:.2g}")))

    def rank_of(self, priority: float) -> int:
        return 1 + int(self._db.value("SELECT count(*) FROM urls WHERE state = 'queued' AND priority > ?", priority))

    def parked(self) -> dict[str, int]:
        return dict(self._db.rows("SELECT reason, count(*) FROM urls WHERE state = 'parked' GROUP BY reason"))

    def revive(self, reasons: Iterable[str]) -> list[tuple[str, float]]:
        """Queue parked URLs again, and return their offers. The gate sees each once more before it is fetched."""
        return self._db.rows(
            """UPDATE urls SET state = 'queued', reason = '' WHERE state = 'parked' AND reason {among}
            RETURNING host, priority""",
            self._db.among(reasons),
        )

    def close(self, identity: int, alias_of: int | None = None) -> None:
        self._db.run(
            "UPDATE urls SET state = 'done', reason = '', attempts = 0, tier = 0, alias_of = ? WHERE id = ?",
            alias_of,
            identity,
        )

    def alias(self, identity: int, page: int, reason: str) -> None:
        """Park a URL as another name of a page."""
        self._db.run("UPDATE urls SET state = 'parked', reason = ?, alias_of = ? WHERE id = ?", reason, page, identity)

    def unalias(self, identity: int) -> None:
        statement = (
            "UPDATE urls SET state = 'queued', reason = '', alias_of = NULL WHERE id = ? RETURNING host, priority"
        )
        self.raise_host_priority(self._db.rows(statement, identity))

    def fetch_again(self, identity: int, url: str, source: UrlRecord) -> list[tuple[str, float]]:
        """Queue a URL that is done, as the target of a redirect from `source`."""
        tier = source.tier if source.tier >= Tier.SEED else int(Tier.SEED)
        return self._db.rows(
            """UPDATE urls SET url = ?, redirects = ?, state = 'queued', alias_of = NULL, tier = ?, priority = ?
            WHERE id = ? AND state = 'done' RETURNING host, priority""",
            *(url, source.redirects + 1, tier, tier + 0.5, identity),
        )

    def park(self, identity: int, reason: str) -> None:
        """A URL that has been fetched before stays done."""
        self._db.run(
            """UPDATE urls SET
            state = CASE WHEN purpose IN ('render', 'revisit', 'control') THEN 'done' ELSE 'parked' END,
            tier = CASE WHEN tier < 10 THEN tier ELSE 0 END,
            priority = CASE WHEN tier < 10 THEN priority ELSE priority - tier END, reason = ? WHERE id = ?""",
            reason,
            identity,
        )

    def requeue(self, identity: int, priority: float, attempts: int) -> None:
        self._db.run(
            "UPDATE urls SET state = 'queued', priority = ?, attempts = ? WHERE id = ?", priority, attempts, identity
        )

    def defer(self, record: UrlRecord, score: float) -> None:
        """Leave a URL to a later run."""
        deferrals = self._db.value("SELECT deferrals FROM urls WHERE id = ?", record.id) or 0
        tier = record.tier if record.tier < Tier.SPARE else 0
        self._db.run(
            """UPDATE urls SET state = 'parked', reason = ?, alias_of = NULL, tier = ?, priority = ?,
            deferrals = deferrals + 1, retry_at = ? WHERE id = ?""",
            *(DEFERRED, tier, tier + score),
            *(self._db.now() + _RETRY_INTERVALS[min(deferrals, len(_RETRY_INTERVALS) - 1)], record.id),
        )

    def revive_deferred(self) -> list[str]:
        """Those whose time has come, those of a host that was failing, and the provisional ones, which it returns."""
        self._db.run(
            """UPDATE urls SET state = 'queued', reason = '' WHERE state = 'parked' AND reason = ?
            AND (retry_at <= ? OR EXISTS (SELECT 1 FROM hosts WHERE hosts.host = urls.host AND failures > 1))""",
            *(DEFERRED, self._db.now()),
        )
        return self._db.column(
            """UPDATE urls SET state = 'queued', alias_of = NULL, retry_at = 0, deferrals = deferrals + 1,
            priority = 0.5 WHERE retry_at < 0 AND state = 'done' AND purpose = 'visit' RETURNING url"""
        )

    def revive_seeds(self) -> None:
        self._db.run(
            """UPDATE urls SET state = 'queued', alias_of = NULL, tier = ?, priority = ?
            WHERE depth = 0 AND redirects = 0 AND state = 'done' AND purpose = 'visit'""",
            *(int(Tier.SEED), Tier.SEED + 0.5),
        )

    def set_provisional(self, ids: Iterable[int], provisional: bool) -> None:
        """What these URLs gave may have been a site's refusal, so the next run asks again, though not for ever."""
        statement = "UPDATE urls SET retry_at = ? WHERE id {among} AND state = 'done' AND deferrals < 3"
        self._db.run(statement, -float(provisional), self._db.among(ids))

    def take_back(self, leases: Sequence[Lease]) -> None:
        """Queue URLs as they were before these leases."""
        earliest = {lease.record.id: lease for lease in reversed(leases)}.values()
        self._db.run_many(
            """UPDATE urls SET deferrals = deferrals - CASE WHEN reason = ? THEN 1 ELSE 0 END, state = 'queued',
            reason = '', alias_of = NULL, retry_at = 0, purpose = ?, tier = ?, priority = ?, attempts = ?
            WHERE id = ? AND state != 'leased'""",
            [(DEFERRED, r.purpose, r.tier, r.tier + score, attempts, r.id) for r, score, _, attempts, *_ in earliest],
        )
        self.raise_host_priority((record.host, record.tier + score) for record, score, *_ in earliest)

    def send_control(self, record: UrlRecord, tier: Tier) -> None:
        self._db.run(
            """UPDATE urls SET state = 'queued', reason = '', attempts = 0, purpose = ?, tier = ?, priority = ?
            WHERE id = ? AND state != 'leased'""",
            *(FetchPurpose.CONTROL.value, int(tier), tier + 1.0, record.id),
        )
        self.raise_host_priority([(record.host, tier + 1.0)])

    def revive_one(self, reason: str, near: int) -> int | None:
        """Queue the parked URL whose id follows `near`, or else the first."""
        statement = "SELECT id FROM urls WHERE state = 'parked' AND reason = ? AND id >= ? ORDER BY id LIMIT 1"
        identity: int | None = self._db.value(statement, reason, near) or self._db.value(statement, reason, 0)
        if identity:
            self.unalias(identity)
        return identity

    def send_again(self, purpose: FetchPurpose, tier: Tier, scores: Sequence[tuple[int, float]]) -> None:
        """Queue URLs that are done, for another purpose."""
        self._db.run_many(
            """UPDATE urls SET state = 'queued', reason = '', attempts = 0, purpose = ?, tier = ?, priority = ?
            WHERE id = ? AND state = 'done'""",
            [(purpose.value, int(tier), tier + score, identity) for identity, score in sorted(scores)],
        )

    def bring_forward(self, least_score: float, limit: int) -> None:
        """Put the best new links that earlier refreshes had no room for before this one's revisits."""
        self._db.run(
            """UPDATE urls SET tier = ?, priority = priority - tier + ? WHERE id IN (SELECT id FROM urls
            WHERE tier >= 10 AND tier = ? AND state = 'queued' AND priority >= ? ORDER BY priority DESC LIMIT ?)""",
            *(int(Tier.FRESH), int(Tier.FRESH), int(Tier.SPARE), Tier.SPARE + least_score, limit),
        )

    def end_refresh(self, keep_new_links: bool) -> None:
        """Drop the revisits that a refresh did not get to; its new links wait for the next one or join the queue."""
        waiting = "tier >= 10 AND state IN ('queued', 'parked')"
        self._db.run(f"UPDATE urls SET state = 'done', tier = 0 WHERE {waiting} AND purpose IN ('revisit', 'control')")
        if not keep_new_links:
            self._db.run(f"UPDATE urls SET priority = priority - tier, tier = 0 WHERE {waiting}")

    def aliases(self, ids: Sequence[int]) -> dict[int, list[str]]:
        """The other URLs of each page, through chains of redirects and duplicates."""
        aliases: dict[int, list[str]] = {identity: [] for identity in ids}
        page_of = {identity: identity for identity in ids}
        level = list(ids)
        while level:
            rows = self._db.rows(
                "SELECT id, url, alias_of FROM urls WHERE alias_of IS NOT NULL AND alias_of {among}",
                self._db.among(level),
            )
            rows = [row for row in rows if row[0] not in page_of]
            for identity, url, target in rows:
                page_of[identity] = page_of[target]
                aliases[page_of[target]].append(url)
            level = [row[0] for row in rows]
        return aliases

    def final(self, identity: int) -> StoredUrl | None:
        """The URL at the end of a chain of aliases."""
        return next(reversed(self.chain(identity)), None)

    def chain(self, identity: int) -> list[StoredUrl]:
        chain: dict[int, StoredUrl] = {}
        while identity and identity not in chain and (stored := self.get(identity)):
            chain[identity], identity = stored, stored.alias_of or 0
        return list(chain.values())

    def _queued(self, condition: str, *values: object) -> list[QueueEntry]:
        rows = self._db.rows(f"SELECT {URL_COLUMNS}, priority FROM urls WHERE {condition}", *values)
        return [QueueEntry(record_in(row), row[-1]) for row in rows]
