"""What is known of each host apart from its queue: its domain, its robots.txt, and whether it is turning us away."""

import json
from collections.abc import Collection, Iterable
from typing import NamedTuple

from focuscrawl.core.packing import pack, unpack
from focuscrawl.core.records import RobotsFile
from focuscrawl.store.engines.database import Database
from focuscrawl.store.schema import COLLECTED
from focuscrawl.web.locating.domains import domain_of
from focuscrawl.web.locating.robots import ROBOTS_LIFETIME
from focuscrawl.web.reservations import TdmRules


class HostYield(NamedTuple):
    url: str  # Of its first page; '' if it has given none.
    host: str
    requests: int
    on_topic: int
    left: int = 0  # An estimate.


class Hosts:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, hosts: Iterable[str]) -> None:
        rows = [(host, domain_of(host)) for host in sorted(hosts)]
        self._db.run_many("INSERT INTO hosts (host, domain) VALUES (?, ?) ON CONFLICT DO NOTHING", rows)
        domains = sorted({(domain,) for _, domain in rows})
        self._db.run_many("INSERT INTO servers (name) VALUES (?) ON CONFLICT DO NOTHING", domains)

    def assign_domains(self) -> None:
        """For the hosts of a format that had none."""
        hosts = self._db.column("SELECT host FROM hosts WHERE domain = ''")
        self._db.run_many("UPDATE hosts SET domain = ? WHERE host = ?", [(domain_of(host), host) for host in hosts])
        self._db.run(
            """INSERT INTO servers (name, open_requests, requests) SELECT domain, sum(busy), sum(fetched) FROM hosts
            WHERE 1 = 1 GROUP BY domain ON CONFLICT DO NOTHING"""
        )

    def yields(self) -> list[HostYield]:
        """For each host that has been asked."""
        rows = self._db.rows(
            f"""SELECT coalesce((SELECT url FROM urls WHERE id = first_page), ''), hosts.host, fetched,
            coalesce(found, 0) FROM hosts LEFT JOIN (SELECT host, count(*) AS found FROM pages JOIN urls USING (id)
            WHERE {COLLECTED} GROUP BY host) AS finds ON finds.host = hosts.host WHERE fetched > 0"""
        )
        return [HostYield(*row) for row in rows]

    def addresses(self, hosts: Iterable[str]) -> dict[str, str]:
        return dict(self._db.rows("SELECT host, address FROM hosts WHERE host {among}", self._db.among(hosts)))

    def first_page(self, host: str) -> int:
        return int(self._db.value("SELECT first_page FROM hosts WHERE host = ?", host) or 0)

    def mark_seeds(self, hosts: Collection[str]) -> None:
        self.add(hosts)
        self._db.run("UPDATE hosts SET seed = 1 WHERE host {among} AND seed = 0", self._db.among(hosts))

    def seeds(self) -> list[str]:
        return self._db.column("SELECT host FROM hosts WHERE seed = 1")

    def block(self, host: str, stock_answer: str, trouble: str, seconds: float) -> None:
        self._db.run(
            "UPDATE hosts SET stock_answer = ?, trouble = ?, failures = failures + 1, closed_until = ? WHERE host = ?",
            *(stock_answer, trouble, self._db.now() + seconds, host),
        )

    def unblock(self, host: str) -> None:
        self._db.run(
            "UPDATE hosts SET stock_answer = '', trouble = '', failures = 0 WHERE host = ? AND stock_answer != ''", host
        )

    def blocked(self) -> dict[str, str]:
        """The answer that each such host gave for every URL."""
        return dict(self._db.rows("SELECT host, stock_answer FROM hosts WHERE stock_answer != ''"))

    def forgive(self, hosts: Iterable[str]) -> None:
        """Their failures were the network's."""
        self._db.run(
            """UPDATE hosts SET closed_until = 0, failures = 0, trouble = '', seconds = 0
            WHERE host {among} AND stock_answer = ''""",
            self._db.among(set(hosts)),
        )

    def in_trouble(self, limit: int) -> dict[str, str]:
        statement = "SELECT host, trouble FROM hosts WHERE trouble != '' ORDER BY fetched DESC, host LIMIT ?"
        return dict(self._db.rows(statement, limit))

    def robots(self, origin: str, since: float) -> RobotsFile | None:
        row = self._db.row(
            "SELECT url, body, fetched_at FROM robots WHERE origin = ? AND fetched_at >= ?", origin, since
        )
        if row is None or not 0 <= (age := self._db.now() - row[2] + 1) < ROBOTS_LIFETIME:
            return None
        return RobotsFile(row[0], unpack(row[1]), age)

    def last_robots(self, origins: Iterable[str]) -> dict[str, RobotsFile]:
        """However old they are."""
        rows = self._db.rows("SELECT origin, url, body FROM robots WHERE origin {among}", self._db.among(set(origins)))
        return {origin: RobotsFile(url, unpack(body)) for origin, url, body in rows}

    def tdm_rules(self, origins: Iterable[str], since: float = 0.0) -> dict[str, TdmRules]:
        """For the origins that have been asked. One that has no tdmrep.json has no rules."""
        statement = "SELECT origin, rules FROM tdm_files WHERE origin {among} AND fetched_at >= ?"
        return {o: json.loads(rules) for o, rules in self._db.rows(statement, self._db.among(set(origins)), since)}

    def keep_tdm_rules(self, origin: str, rules: TdmRules) -> None:
        self._db.run(
            """INSERT INTO tdm_files VALUES (?, ?, ?) ON CONFLICT (origin) DO UPDATE
            SET fetched_at = excluded.fetched_at, rules = excluded.rules""",
            *(origin, self._db.now(), json.dumps(rules)),
        )

    def keep_robots(self, origin: str, file: RobotsFile) -> None:
        self._db.run(
            """INSERT INTO robots VALUES (?, ?, ?, ?) ON CONFLICT (origin) DO UPDATE
            SET fetched_at = excluded.fetched_at, url = excluded.url, body = excluded.body""",
            *(origin, self._db.now(), file.url, pack(file.body)),
        )
