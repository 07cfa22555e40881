"""Bring a stored crawl from an older format to the current one.

To add a column to an unreleased format, put it last in its table in schema.py and in that format's statements here. If
old rows need more than its default, add a function to that format's fills.
"""

import json
from collections.abc import Callable
from typing import NamedTuple

from focuscrawl.store.engines.database import Database
from focuscrawl.store.pages import Pages
from focuscrawl.store.queue.hosts import Hosts
from focuscrawl.store.schema import INT, REAL, ROLE, TEXT
from focuscrawl.web.locating.robots import DEFAULT_AGENT
from focuscrawl.web.reading import read_declarations, with_headers


class Migration(NamedTuple):
    statements: tuple[str, ...]
    # These run after the statements of every format, so they can use the store's current queries.
    fills: tuple[Callable[[Database], None], ...] = ()


def migrate(db: Database, found: int) -> None:
    """Call this inside a transaction, so that an interrupted migration leaves the older format whole."""
    due = [migration for target, migration in MIGRATIONS.items() if target > found]
    if db.shared:  # Reading one large file can take longer than a worker may otherwise stay silent.
        db.run("SET LOCAL idle_in_transaction_session_timeout = 0")
    for migration in due:
        for statement in migration.statements:
            db.run(statement)
    for migration in due:
        for fill in migration.fills:
            fill(db)


def _added(table: str, **columns: str) -> list[str]:
    return [f"ALTER TABLE {table} ADD COLUMN {name} {kind}" for name, kind in columns.items()]


def _fill_hosts(db: Database) -> None:
    hosts = Hosts(db)
    hosts.assign_domains()
    hosts.mark_seeds(json.loads(db.value("SELECT value FROM meta WHERE key = 'seed_hosts'") or "[]"))


def _fill_declarations(db: Database) -> None:
    pages = Pages(db)
    for page in pages.overview():
        reply = pages.response(page.id)
        document = read_declarations(page.url, reply.body, reply.header("content-type"), DEFAULT_AGENT)
        pages.declare(page.id, with_headers(document, reply, DEFAULT_AGENT))


# By the format that each leads to, in order.
MIGRATIONS = {
    2: Migration(
        (
            "ALTER TABLE urls RENAME COLUMN errand TO purpose",
            *_added("urls", relation=TEXT, sections=TEXT, deferrals=INT, retry_at=REAL),
            *_added("hosts", domain=TEXT, address=TEXT, first_page=INT, stock_answer=TEXT, seed=INT),
            *_added("pages", role=ROLE, sections=TEXT, withheld=INT, outdated=INT),
            "UPDATE pages SET outdated = 1",
            f"CREATE TABLE templates (host TEXT PRIMARY KEY, content {TEXT})",
            f"CREATE TABLE servers (name TEXT PRIMARY KEY, open_requests {INT}, free_at {REAL}, requests {INT})",
            f"CREATE TABLE robots (origin TEXT PRIMARY KEY, fetched_at {REAL}, url {TEXT}, body {{blob}})",
            f"CREATE TABLE backlog (number {{serial}}, source {INT}, reach {INT}, position {INT}, links {{blob}})",
            "CREATE INDEX busy_addresses ON hosts (address) WHERE busy > 0",
            "CREATE INDEX unconfirmed ON pages (seq) WHERE released < 0",
            "CREATE INDEX provisional ON urls (host) WHERE retry_at < 0",
            # Format 1 never retried these failures.
            """UPDATE urls SET state = 'parked', reason = 'failed for now', priority = 0.5
            WHERE state = 'done' AND purpose IN ('visit', 'sitemap') AND alias_of IS NULL AND id IN (
                SELECT id FROM fetches AS failed WHERE (outcome = 'network error' OR detail = 'parser crashed'
                OR status IN (202, 401, 403, 408, 429) OR status >= 500)
                AND NOT EXISTS (SELECT 1 FROM fetches WHERE id = failed.id AND seq > failed.seq))""",
            # It never fetched canonical URLs. They stay aliases until they are fetched.
            "UPDATE urls SET state = 'queued', reason = '' WHERE reason = 'canonical URL of a fetched page'",
            "UPDATE pages SET indexed = 0",
            # Its widest patterns counted a folder's pages and their query strings together.
            "DELETE FROM patterns WHERE pattern LIKE '%/**'",
            "UPDATE urls SET state = 'queued', reason = '' WHERE state = 'parked' AND reason LIKE 'trap: pattern%'",
        ),
        fills=(_fill_hosts,),
    ),
    3: Migration(
        (
            *_added("pages", published="TEXT", author="TEXT", license="TEXT"),
            *_added("pages", truncated=TEXT, part_of=INT, own_score=REAL, tags=TEXT, restrictions=TEXT),
            *_added("pages", announced=INT),
            """UPDATE pages SET announced = 1 WHERE (released > 0 AND gone = 0)
            OR id IN (SELECT id FROM changes WHERE change != 'new')""",
            "UPDATE pages SET own_score = score WHERE label IS NULL",
            f"CREATE TABLE bars (barred TEXT, name TEXT, at {REAL}, PRIMARY KEY (barred, name))",
            f"CREATE TABLE tdm_files (origin TEXT PRIMARY KEY, fetched_at {REAL}, rules {TEXT})",
            "CREATE INDEX parts ON pages (part_of) WHERE part_of != 0",
            "UPDATE pages SET outdated = 1",  # They keep their text and verdicts until `train` reads them again.
            "UPDATE pages SET indexed = 0",  # Acronyms, and languages that have no word list, give other terms.
            "UPDATE urls SET relation = 'sitemap' WHERE purpose = 'sitemap'",
            "DROP INDEX ranking",
            "ALTER TABLE hosts DROP COLUMN rank",
            "ALTER TABLE hosts DROP COLUMN discount",
            "CREATE INDEX ranking ON hosts (best DESC) WHERE best IS NOT NULL",
        ),
        fills=(_fill_declarations,),
    ),
}
