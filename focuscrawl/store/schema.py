"""The tables of a stored crawl, the same on both databases. Any change needs a new format in migrations.py."""

STATE_FORMAT = 3

REAL = "DOUBLE PRECISION NOT NULL DEFAULT 0"
INT = "BIGINT NOT NULL DEFAULT 0"
TEXT = "TEXT NOT NULL DEFAULT ''"
ROLE = "TEXT NOT NULL DEFAULT 'content'"

# Conditions on the table of pages.
FOUND = "on_topic = 1 AND exportable = 1 AND withheld = 0"
COLLECTED = f"{FOUND} AND gone = 0"

TABLES = {
    "meta": "key TEXT PRIMARY KEY, value TEXT NOT NULL",
    "runs": f"number {{serial}}, spider {TEXT}, started_at {REAL}, seen_at {REAL}, budget {INT}, ending {TEXT}",
    # `best` is never below the priority of the host's best queued URL.
    "hosts": f"""host TEXT PRIMARY KEY, best DOUBLE PRECISION, fetched {INT},
        ready_at {REAL}, closed_until {REAL}, crawl_delay {REAL},
        seconds {REAL}, failures {INT}, trouble {TEXT}, busy {INT}, owner {INT}, token {INT}, leased_at {REAL},
        expires_at {REAL}, domain {TEXT}, address {TEXT}, first_page {INT}, stock_answer {TEXT}, seed {INT}""",
    # Registrable domains and addresses, whose hosts share a pace.
    "servers": f"name TEXT PRIMARY KEY, open_requests {INT}, free_at {REAL}, requests {INT}",
    "robots": f"origin TEXT PRIMARY KEY, fetched_at {REAL}, url {TEXT}, body {{blob}}",
    "tdm_files": f"origin TEXT PRIMARY KEY, fetched_at {REAL}, rules {TEXT}",
    # Each field of a UrlRecord is a column here. A negative `retry_at` marks a provisional answer.
    "urls": f"""id {{id}}, url {TEXT}, host {TEXT}, depth {INT}, parent {INT}, anchor {TEXT}, anchor_terms {TEXT},
        context_terms {TEXT}, url_terms {TEXT}, place {TEXT}, hint {TEXT}, inlinks {INT}, menu_links {INT},
        nofollow_links {INT}, relevance {REAL}, sources {{blob}}, barren {INT}, first_seen {REAL},
        last_seen {REAL}, reach {INT}, redirects {INT}, tier {INT}, purpose {TEXT},
        state {TEXT}, reason {TEXT}, priority {REAL}, attempts {INT}, alias_of BIGINT,
        relation {TEXT}, sections {TEXT}, deferrals {INT}, retry_at {REAL}""",
    "fetches": f"""seq {{serial}}, run {INT}, id {INT}, at {REAL}, status {INT}, outcome {TEXT}, detail {TEXT},
        kind {TEXT}, link_score {REAL}""",
    # `indexable`: it has text and no `noindex`. `exportable`: its kind and language are wanted too.
    # `released` is the run whose feed got the page; from then on only a label or training changes its verdict.
    # It is negative until that run has confirmed the writing.
    # `withheld`: a listing that nobody has asked for. `outdated`: read and judged by an earlier release.
    # `announced`: the last that any feed has said of it is that it is in the collection.
    # `part_of` is the first page of an article in parts. A later part's `score` is never below that page's.
    "pages": f"""id {{id}}, seq {INT}, kind {TEXT}, media_type {TEXT}, title {TEXT}, language {TEXT},
        judged_by {TEXT}, fetched_at {REAL}, exportable {INT}, script_shell {INT}, checksum {TEXT}, size {INT},
        digest {TEXT}, etag {TEXT}, modified {TEXT}, version {INT}, score {REAL}, label BIGINT, example {INT},
        on_topic {INT}, released {INT}, gone {INT}, checked_at {REAL}, tried_at {REAL}, modified_hint {REAL},
        indexable {INT}, indexed {INT}, history {{blob}}, minhash {{blob}}, outlinks {{blob}},
        role {ROLE}, sections {TEXT}, withheld {INT}, outdated {INT},
        published TEXT, author TEXT, license TEXT, truncated {TEXT}, part_of {INT}, own_score {REAL},
        tags {TEXT}, restrictions {TEXT}, announced {INT}""",
    "versions": f"""id {INT}, version {INT}, fetched_at {REAL}, status {INT}, headers {TEXT}, text {{blob}},
        body {{blob}}, PRIMARY KEY (id, version)""",
    # Slices of long sitemaps and seed lists that are not in the queue yet. A seed list has no source.
    "backlog": f"number {{serial}}, source {INT}, reach {INT}, position {INT}, links {{blob}}",
    "bands": f"band {{id}}, id {INT}",
    "patterns": f"pattern TEXT PRIMARY KEY, fresh {INT}, stale {REAL}, cut {INT}",
    "templates": f"host TEXT PRIMARY KEY, content {TEXT}",
    "changes": f"id {{id}}, change {TEXT}, summary {TEXT}",
    # Forgotten URLs and hosts. `name` is the one that the user gave, which stands for a page's other URLs too.
    "bars": f"barred TEXT, name TEXT, at {REAL}, PRIMARY KEY (barred, name)",
}

INDEXES = (
    "busy_addresses ON hosts (address) WHERE busy > 0",
    "unconfirmed ON pages (seq) WHERE released < 0",
    "provisional ON urls (host) WHERE retry_at < 0",
    "queue ON urls (host, priority DESC) WHERE state = 'queued'",
    "leases ON urls (host) WHERE state = 'leased'",
    "parked ON urls (reason) WHERE state = 'parked'",
    "aliases ON urls (alias_of) WHERE alias_of IS NOT NULL",
    "refreshing ON urls (tier) WHERE tier >= 10",
    "ranking ON hosts (best DESC) WHERE best IS NOT NULL",
    "busy_hosts ON hosts (owner) WHERE busy > 0",
    "fetches_of_url ON fetches (id)",
    "page_order ON pages (seq)",
    "held ON pages (seq) WHERE on_topic = 1 AND released = 0 AND exportable = 1",
    "parts ON pages (part_of) WHERE part_of != 0",
    "labelled ON pages (seq) WHERE label IS NOT NULL",
    "cut_patterns ON patterns (cut) WHERE cut = 1",
)
