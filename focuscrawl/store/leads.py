"""Every known URL, with its evidence, its priority and its state: queued, leased, done or parked."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from focuscrawl.records import Errand, Lead, Tier
from focuscrawl.store.database import Database, Row, marks

LEAD_COLUMNS = ", ".join(f"urls.{name}" for name in Lead._fields)
LEAD_WIDTH = len(Lead._fields)
RANK = "CASE WHEN {0} > 1 THEN {0} ELSE {0} * hosts.discount END"  # Tiers are above the hosts' discounts.

_CHANGING = [name for name in Lead._fields if name not in ("id", "url", "host", "url_terms", "first_seen")]
_CHANGING += ["priority", "reason", "state"]
_UPSERT = f"""INSERT INTO urls ({", ".join(Lead._fields)}, priority, reason, state) VALUES ({marks(LEAD_WIDTH + 3)})
    ON CONFLICT (id) DO UPDATE SET {", ".join(f"{n} = excluded.{n}" for n in _CHANGING)}
    WHERE urls.state IN ('queued', 'parked') AND urls.errand = excluded.errand"""


class Known(NamedTuple):
    lead: Lead
    priority: float
    reason: str = ""  # Why it is parked.


class Record(NamedTuple):
    lead: Lead
    priority: float
    reason: str
    state: str
    alias_of: int | None


def lead_in(row: Row) -> Lead:
    return Lead._make(row[:LEAD_WIDTH])


class Leads:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, identity: int) -> Record | None:
        row = self._db.row(f"SELECT {LEAD_COLUMNS}, priority, reason, state, alias_of FROM urls WHERE id = ?", identity)
        return Record(lead_in(row), *row[LEAD_WIDTH:]) if row else None

    def look_up(self, ids: Iterable[int]) -> tuple[dict[int, Known], set[int]]:
        """The URLs among these that still wait for their first fetch, and the ids of those that are past that."""
        waiting = "state IN ('queued', 'parked') AND errand = 'visit'"
        states = self._db.rows(f"SELECT id, {waiting} FROM urls WHERE id {{among}}", self._db.among(ids))
        open_ids = self._db.among(identity for identity, is_open in states if is_open)
        rows = self._db.rows(f"SELECT {LEAD_COLUMNS}, priority, reason FROM urls WHERE id {{among}}", open_ids)
        known = {row[0]: Known(lead_in(row), *row[LEAD_WIDTH:]) for row in rows}
        return known, {identity for identity, is_open in states if not is_open}

    def put(self, entries: Sequence[Known]) -> list[tuple[str, float]]:
        """Queue or park leads, and return the offers that `advertise` must pass on to their hosts."""
        entries = sorted(entries, key=lambda entry: entry.lead.id)  # One order for all workers avoids deadlocks.
        rows = [(*lead, priority, reason, "parked" if reason else "queued") for lead, priority, reason in entries]
        self._db.run_many(_UPSERT, rows)
        return [(lead.host, priority) for lead, priority, reason in entries if not reason]

    def advertise(self, offers: Iterable[tuple[str, float]]) -> None:
        """Tell hosts of their new best URLs. It has a short transaction of its own, as workers contend for hosts."""
        best: dict[str, float] = {}
        for host, priority in offers:
            best[host] = max(priority, best.get(host, 0.0))
        if not best:
            return
        current: dict[str, float | None] = dict(
            self._db.rows("SELECT host, best FROM hosts WHERE host {among}", self._db.among(best))
        )
        self._db.run_many(
            f"""INSERT INTO hosts (host, best, rank) VALUES (?, ?, ?) ON CONFLICT (host) DO UPDATE
            SET best = excluded.best, rank = {RANK.format("excluded.best")}
            WHERE hosts.best IS NULL OR hosts.best < excluded.best""",
            [(host, p, p) for host, p in sorted(best.items()) if p > (current.get(host) or -1)],
        )

    def reprioritise(self, leads: Sequence[tuple[Lead, float]]) -> None:
        rows = sorted((lead.id, priority, lead.tier) for lead, priority in leads)
        self._db.run_many(
            "UPDATE urls SET priority = ? WHERE id = ? AND tier = ? AND state = 'queued'",
            [(priority, identity, tier) for identity, priority, tier in rows],
        )

    def queued_after(self, identity: int, limit: int) -> list[Known]:
        return self._queued("id > ? AND state || '' = 'queued' ORDER BY id LIMIT ?", identity, limit)

    def best_of(self, host: str, limit: int) -> list[Known]:
        return self._queued("host = ? AND state = 'queued' ORDER BY priority DESC LIMIT ?", host, limit)

    def best_hosts(self, limit: int) -> list[str]:
        return self._db.column("SELECT host FROM hosts WHERE rank IS NOT NULL ORDER BY rank DESC LIMIT ?", limit)

    def queued(self) -> int:
        return int(self._db.value("SELECT count(*) FROM urls WHERE state = 'queued'"))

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
        self.advertise(self._db.rows(statement, identity))

    def respell(self, lead: Lead, url: str) -> list[tuple[str, float]]:
        """Queue a URL again as its site spells it. That counts as a redirect, so it cannot go on for ever."""
        return self._db.rows(
            """UPDATE urls SET url = ?, redirects = redirects + 1, state = 'queued', tier = ?
            WHERE id = ? AND redirects < 3 RETURNING host, priority""",
            *(url, lead.tier, lead.id),
        )

    def park(self, identity: int, reason: str) -> None:
        """A URL that has been fetched before stays done."""
        self._db.run(
            """UPDATE urls SET state = CASE WHEN errand IN ('render', 'revisit') THEN 'done' ELSE 'parked' END,
            tier = CASE WHEN tier < 10 THEN tier ELSE 0 END,
            priority = CASE WHEN tier < 10 THEN priority ELSE priority - tier END, reason = ? WHERE id = ?""",
            reason,
            identity,
        )

    def requeue(self, identity: int, priority: float, attempts: int) -> None:
        self._db.run(
            "UPDATE urls SET state = 'queued', priority = ?, attempts = ? WHERE id = ?", priority, attempts, identity
        )

    def send_again(self, errand: Errand, tier: Tier, scores: Sequence[tuple[int, float]]) -> None:
        """Queue URLs that are done, for another errand."""
        self._db.run_many(
            """UPDATE urls SET state = 'queued', reason = '', attempts = 0, errand = ?, tier = ?, priority = ?
            WHERE id = ? AND state = 'done'""",
            [(errand.value, int(tier), tier + score, identity) for identity, score in sorted(scores)],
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
        self._db.run(f"UPDATE urls SET state = 'done', tier = 0 WHERE {waiting} AND errand = 'revisit'")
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

    def final(self, identity: int) -> Record | None:
        """The URL at the end of a chain of aliases."""
        record, seen = self.get(identity), {identity}
        while record and record.alias_of and record.alias_of not in seen:
            seen.add(record.alias_of)
            record = self.get(record.alias_of) or record._replace(alias_of=None)
        return record

    def _queued(self, condition: str, *values: object) -> list[Known]:
        rows = self._db.rows(f"SELECT {LEAD_COLUMNS}, priority FROM urls WHERE {condition}", *values)
        return [Known(lead_in(row), row[-1]) for row in rows]
