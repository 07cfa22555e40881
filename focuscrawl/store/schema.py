"""The tables of a stored crawl, the same on both databases. Any change needs a new format and a migration."""

STATE_FORMAT = 2


_REAL = "DOUBLE PRECISION NOT NULL DEFAULT 0"
_INT = "BIGINT NOT NULL DEFAULT 0"
_TEXT = "TEXT NOT NULL DEFAULT ''"
_ROLE = "TEXT NOT NULL DEFAULT 'content'"

TABLES = {
    "meta": "key TEXT PRIMARY KEY, value TEXT NOT NULL",
    "runs": f"number {{serial}}, spider {_TEXT}, started_at {_REAL}, seen_at {_REAL}, budget {_INT}, ending {_TEXT}",
    # `best` is never below the priority of the host's best queued URL; `rank` is `best` after the host's discount.
    "hosts": f"""host TEXT PRIMARY KEY, best DOUBLE PRECISION, rank DOUBLE PRECISION, fetched {_INT},
        discount DOUBLE PRECISION NOT NULL DEFAULT 1, ready_at {_REAL}, closed_until {_REAL}, crawl_delay {_REAL},
        seconds {_REAL}, failures {_INT}, trouble {_TEXT}, busy {_INT}, owner {_INT}, token {_INT}, leased_at {_REAL},
        expires_at {_REAL}, domain {_TEXT}, address {_TEXT}, first_page {_INT}, stock_answer {_TEXT}, seed {_INT}""",
    # Registrable domains and addresses, whose hosts share a pace.
    "servers": f"name TEXT PRIMARY KEY, open_requests {_INT}, free_at {_REAL}, requests {_INT}",
    "robots": f"origin TEXT PRIMARY KEY, fetched_at {_REAL}, url {_TEXT}, body {{blob}}",
    # Each field of a UrlRecord is a column here. A negative `retry_at` marks a provisional answer.
    "urls": f"""id {{id}}, url {_TEXT}, host {_TEXT}, depth {_INT}, parent {_INT}, anchor {_TEXT}, anchor_terms {_TEXT},
        context_terms {_TEXT}, url_terms {_TEXT}, place {_TEXT}, hint {_TEXT}, inlinks {_INT}, menu_links {_INT},
        nofollow_links {_INT}, relevance {_REAL}, sources {{blob}}, barren {_INT}, first_seen {_REAL},
        last_seen {_REAL}, reach {_INT}, redirects {_INT}, tier {_INT}, purpose {_TEXT},
        state {_TEXT}, reason {_TEXT}, priority {_REAL}, attempts {_INT}, alias_of BIGINT,
        relation {_TEXT}, sections {_TEXT}, deferrals {_INT}, retry_at {_REAL}""",
    "fetches": f"""seq {{serial}}, run {_INT}, id {_INT}, at {_REAL}, status {_INT}, outcome {_TEXT}, detail {_TEXT},
        kind {_TEXT}, link_score {_REAL}""",
    # `indexable`: it has text and no `noindex`. `exportable`: its kind and language are wanted too.
    # `released` is the run whose feed got the page; from then on only a label or training changes its verdict.
    # It is negative until that run has confirmed the writing.
    # `withheld`: a listing that nobody has asked for. `outdated`: read by a release that knew no roles or templates.
    "pages": f"""id {{id}}, seq {_INT}, kind {_TEXT}, media_type {_TEXT}, title {_TEXT}, language {_TEXT},
        judged_by {_TEXT}, fetched_at {_REAL}, exportable {_INT}, script_shell {_INT}, checksum {_TEXT}, size {_INT},
        digest {_TEXT}, etag {_TEXT}, modified {_TEXT}, version {_INT}, score {_REAL}, label BIGINT, example {_INT},
        on_topic {_INT}, released {_INT}, gone {_INT}, checked_at {_REAL}, tried_at {_REAL}, modified_hint {_REAL},
        indexable {_INT}, indexed {_INT}, history {{blob}}, minhash {{blob}}, outlinks {{blob}},
        role {_ROLE}, sections {_TEXT}, withheld {_INT}, outdated {_INT}""",
    "versions": f"""id {_INT}, version {_INT}, fetched_at {_REAL}, status {_INT}, headers {_TEXT}, text {{blob}},
        body {{blob}}, PRIMARY KEY (id, version)""",
    # Slices of long sitemaps and seed lists that are not in the queue yet. A seed list has no source.
    "backlog": f"number {{serial}}, source {_INT}, reach {_INT}, position {_INT}, links {{blob}}",
    "bands": f"band {{id}}, id {_INT}",
    "patterns": f"pattern TEXT PRIMARY KEY, fresh {_INT}, stale {_REAL}, cut {_INT}",
    "templates": f"host TEXT PRIMARY KEY, content {_TEXT}",
    "changes": f"id {{id}}, change {_TEXT}, summary {_TEXT}",
}

_INDEXES_OF_FORMAT_2 = (
    "busy_addresses ON hosts (address) WHERE busy > 0",
    "unconfirmed ON pages (seq) WHERE released < 0",
    "provisional ON urls (host) WHERE retry_at < 0",
)
INDEXES = (
    *_INDEXES_OF_FORMAT_2,
    "queue ON urls (host, priority DESC) WHERE state = 'queued'",
    "leases ON urls (host) WHERE state = 'leased'",
    "parked ON urls (reason) WHERE state = 'parked'",
    "aliases ON urls (alias_of) WHERE alias_of IS NOT NULL",
    "refreshing ON urls (tier) WHERE tier >= 10",
    "ranking ON hosts (rank DESC) WHERE rank IS NOT NULL",
    "busy_hosts ON hosts (owner) WHERE busy > 0",
    "fetches_of_url ON fetches (id)",
    "page_order ON pages (seq)",
    "held ON pages (seq) WHERE on_topic = 1 AND released = 0 AND exportable = 1",
    "labelled ON pages (seq) WHERE label IS NOT NULL",
    "cut_patterns ON patterns (cut) WHERE cut = 1",
)


def _added(table: str, **columns: str) -> list[str]:
    return [f"ALTER TABLE {table} ADD COLUMN {name} {kind}" for name, kind in columns.items()]


# Statements that take a crawl from the format in the key to the next one. New columns stand last in TABLES too.
MIGRATIONS: dict[int, tuple[str, ...]] = {
    1: (
        "ALTER TABLE urls RENAME COLUMN errand TO purpose",
        *_added("urls", relation=_TEXT, sections=_TEXT, deferrals=_INT, retry_at=_REAL),
        *_added("hosts", domain=_TEXT, address=_TEXT, first_page=_INT, stock_answer=_TEXT, seed=_INT),
        *_added("pages", role=_ROLE, sections=_TEXT, withheld=_INT, outdated=_INT),
        "UPDATE pages SET outdated = 1",
        *(f"CREATE TABLE {name} ({TABLES[name]})" for name in ("templates", "servers", "robots", "backlog")),
        *(f"CREATE INDEX {index}" for index in _INDEXES_OF_FORMAT_2),
        # Format 1 gave these up for good.
        """UPDATE urls SET state = 'parked', reason = 'failed for now', priority = 0.5
        WHERE state = 'done' AND purpose IN ('visit', 'sitemap') AND alias_of IS NULL AND id IN (
            SELECT id FROM fetches AS failed WHERE (outcome = 'network error' OR detail = 'parser crashed'
            OR status IN (202, 401, 403, 408, 429) OR status >= 500)
            AND NOT EXISTS (SELECT 1 FROM fetches WHERE id = failed.id AND seq > failed.seq))""",
        # It believed canonical URLs unseen. They stay aliases until they are fetched.
        "UPDATE urls SET state = 'queued', reason = '' WHERE reason = 'canonical URL of a fetched page'",
        "UPDATE pages SET indexed = 0",
        # Its widest patterns counted a folder's pages and their query strings together.
        "DELETE FROM patterns WHERE pattern LIKE '%/**'",
        "UPDATE urls SET state = 'queued', reason = '' WHERE state = 'parked' AND reason LIKE 'trap: pattern%'",
    ),
}
