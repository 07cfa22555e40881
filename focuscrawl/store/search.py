"""The full-text index: FTS5 on SQLite, a tsvector on PostgreSQL. It is a cache, which a search brings up to date."""

from collections.abc import Sequence

from focuscrawl.store.engines.database import Database
from focuscrawl.store.schema import COLLECTED

_COUNTED_TOKENS, _MAX_TOKENS = 10_000, 55_000  # A tsvector holds 1 MiB.


class SearchIndex:
    """Tokens are plain ASCII words, so that neither database applies language rules of its own."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def create(self) -> None:
        if self._db.shared:
            self._db.run("CREATE TABLE search (id BIGINT PRIMARY KEY, tokens TSVECTOR)")
            self._db.run("CREATE INDEX search_tokens ON search USING GIN (tokens)")
        else:
            self._db.run("CREATE VIRTUAL TABLE search USING fts5(title, body)")

    def add(self, entries: Sequence[tuple[int, str, str]]) -> None:
        """Each entry is a page's id and the tokens of its title and its text."""
        ids = self._db.among(entry[0] for entry in entries)
        if self._db.shared:
            self._db.run_many(
                """INSERT INTO search VALUES (?, setweight(to_tsvector('simple', ?), 'A') || to_tsvector('simple', ?))
                ON CONFLICT (id) DO UPDATE SET tokens = excluded.tokens""",
                [(identity, title, _within_tsvector(text)) for identity, title, text in entries],
            )
        else:
            self._db.run("DELETE FROM search WHERE rowid {among}", ids)
            self._db.run_many("INSERT INTO search (rowid, title, body) VALUES (?, ?, ?)", entries)
        self._db.run("UPDATE pages SET indexed = 1 WHERE id {among}", ids)

    def remove(self, ids: Sequence[int]) -> None:
        self._db.run(f"DELETE FROM search WHERE {'id' if self._db.shared else 'rowid'} {{among}}", self._db.among(ids))
        if not self._db.shared:  # FTS5 only marks tokens as deleted.
            self._db.run("INSERT INTO search (search) VALUES ('rebuild')")

    def find(self, clauses: Sequence[Sequence[str]], limit: int) -> list[int]:
        """The collected pages that have a token of every clause, best first."""
        if self._db.shared:
            return self._db.column(
                f"""SELECT id FROM search JOIN pages USING (id), to_tsquery('simple', ?) AS query
                WHERE tokens @@ query AND {COLLECTED} ORDER BY ts_rank(tokens, query, 1) DESC LIMIT ?""",
                *(" & ".join(f"({' | '.join(clause)})" for clause in clauses), limit),
            )
        return self._db.column(
            f"""SELECT pages.id FROM search JOIN pages ON pages.id = search.rowid
            WHERE search MATCH ? AND {COLLECTED} ORDER BY bm25(search, 5, 1) LIMIT ?""",
            *(" AND ".join(f"({' OR '.join(clause)})" for clause in clauses), limit),
        )


def _within_tsvector(text: str) -> str:
    tokens = text.split()
    return " ".join([*tokens[:_COUNTED_TOKENS], *dict.fromkeys(tokens[_COUNTED_TOKENS:])][:_MAX_TOKENS])
