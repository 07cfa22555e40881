"""The fetched pages: their text and responses, their verdicts, and which of them a feed has been given."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from focuscrawl.packing import unpack
from focuscrawl.records import Document, Lead, Reply, Result
from focuscrawl.store.database import Database, Row, marks
from focuscrawl.store.leads import LEAD_COLUMNS, LEAD_WIDTH, lead_in

COLLECTED = "on_topic = 1 AND exportable = 1 AND gone = 0"

_FROM = """FROM pages JOIN urls ON urls.id = pages.id
    JOIN versions ON versions.id = pages.id AND versions.version = pages.version"""
_BATCH = 100


class StoredPage(NamedTuple):
    lead: Lead
    document: Document
    parent_url: str | None
    seq: int
    fetched_at: float
    score: float
    label: int | None
    example: int
    on_topic: int
    exportable: int
    gone: int
    indexable: int
    script_shell: int
    checksum: str
    size: int
    outlinks: bytes


class Overview(NamedTuple):
    """A page without its text."""

    seq: int
    id: int
    parent: int
    url: str
    host: str
    title: str
    score: float
    collected: int
    depth: int
    kind: str
    language: str


_FIELDS = ", ".join(f"pages.{name}" for name in StoredPage._fields[3:])


class Pages:
    def __init__(self, db: Database) -> None:
        self._db = db

    def put(self, result: Result, seq: int, wanted: bool, outlinks: bytes, keep_versions: int = 0) -> None:
        """Store a page, or a new version of one; its verdict and label stay."""
        assert result.page
        document, sketch, identity, now = result.page.document, result.page.sketch, result.lease.lead.id, self._db.now()
        indexable = not document.noindex and (bool(document.text) or document.kind != "html")
        values: dict[str, Any] = {
            "kind": document.kind, "media_type": document.media_type, "title": document.title,
            "language": document.language, "judged_by": document.judged_by, "fetched_at": now, "checked_at": now,
            "indexable": int(indexable), "exportable": int(wanted and indexable),
            "script_shell": int(document.script_shell), "checksum": result.checksum,
            "size": result.size, "digest": sketch.digest, "minhash": sketch.minhash, "outlinks": outlinks,
            "etag": result.reply.header("etag"), "modified": result.reply.header("last-modified"),
            "gone": 0, "indexed": 0,
        }  # fmt: skip
        version = self._db.value(
            f"""INSERT INTO pages (id, seq, {", ".join(values)}) VALUES ({marks(len(values) + 2)})
            ON CONFLICT (id) DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in values)},
            version = pages.version + 1 RETURNING version""",
            *(identity, seq, *values.values()),
        )
        self._db.run(
            f"INSERT INTO versions VALUES ({marks(7)})",
            *(identity, version, now, result.reply.status, json.dumps(result.reply.headers)),
            *(result.packed_text, result.reply.body),
        )
        if version:
            self._db.run("DELETE FROM versions WHERE id = ? AND version < ?", identity, version - keep_versions)

    def remove(self, identity: int) -> None:
        for table in ("pages", "versions"):
            self._db.run(f"DELETE FROM {table} WHERE id = ?", identity)

    def get(self, identity: int) -> StoredPage | None:
        return next(iter(self.select("pages.id = ?", identity)), None)

    def among(self, ids: Sequence[int]) -> list[StoredPage]:
        return self.select("pages.id {among} ORDER BY pages.seq", self._db.among(ids)) if ids else []

    def select(self, condition: str, *values: object) -> list[StoredPage]:
        rows = self._db.rows(
            f"""SELECT {LEAD_COLUMNS}, kind, media_type, title, text, language, judged_by,
            (SELECT url FROM urls AS parents WHERE parents.id = urls.parent), {_FIELDS} {_FROM} WHERE {condition}""",
            *values,
        )
        return [_stored(row) for row in rows]

    def batches(self, condition: str, *values: object) -> Iterator[list[StoredPage]]:
        """In fetch order. Each batch is its own query, so a running crawl is never held up."""
        seq = -1
        while batch := self.select(f"pages.seq > ? AND {condition} ORDER BY pages.seq LIMIT {_BATCH}", seq, *values):
            yield batch
            seq = batch[-1].seq

    def ids(self, condition: str, *values: object) -> list[int]:
        return self._db.column(f"SELECT id FROM pages WHERE {condition}", *values)

    def count(self, condition: str = "1 = 1", *values: object) -> int:
        return int(self._db.value(f"SELECT count(*) FROM pages WHERE {condition}", *values))

    def any(self) -> bool:
        return self._db.row("SELECT 1 FROM pages LIMIT 1") is not None

    def main_languages(self) -> list[str]:
        return self._db.column(
            f"SELECT language FROM pages WHERE {COLLECTED} GROUP BY language ORDER BY count(*) DESC LIMIT 10"
        )

    def overview(self) -> Iterator[Overview]:
        seq = -1
        while rows := self._db.rows(
            f"""SELECT seq, id, parent, url, host, title, score, CASE WHEN {COLLECTED} THEN 1 ELSE 0 END, depth, kind,
            language FROM pages JOIN urls USING (id) WHERE seq > ? ORDER BY seq LIMIT 5000""",
            seq,
        ):
            yield from map(Overview._make, rows)
            seq = rows[-1][0]

    def latest_finds(self, limit: int) -> list[tuple[float, str, str]]:
        """The score, title and URL of the newest collected pages."""
        rows = self._db.rows(
            f"SELECT score, title, url FROM pages JOIN urls USING (id) WHERE {COLLECTED} ORDER BY seq DESC LIMIT ?",
            limit,
        )
        return [(score, title, url) for score, title, url in rows]

    def responses(self, identity: int) -> list[tuple[float, Reply]]:
        """The kept versions of a page and when each was fetched, newest first."""
        rows = self._db.rows(
            "SELECT fetched_at, status, headers, body FROM versions WHERE id = ? ORDER BY version DESC", identity
        )
        return [
            (at, Reply(status, tuple(map(tuple, json.loads(headers))), unpack(body)))
            for at, status, headers, body in rows
        ]

    def lookalikes(self, bands: Sequence[int], kind: str) -> list[tuple[int, str, bytes]]:
        """The id, digest and MinHash of each page of this kind that shares a band."""
        rows = self._db.rows(
            """SELECT id, digest, minhash FROM pages
            WHERE id IN (SELECT id FROM bands WHERE band {among}) AND kind = ? AND gone = 0 ORDER BY seq""",
            self._db.among(bands),
            kind,
        )
        return [(identity, digest, minhash) for identity, digest, minhash in rows]

    def minhash(self, identity: int) -> bytes | None:
        minhash: bytes | None = self._db.value("SELECT minhash FROM pages WHERE id = ? AND gone = 0", identity)
        return minhash

    def add_bands(self, identity: int, bands: Sequence[int]) -> None:
        self._db.run_many(
            "INSERT INTO bands VALUES (?, ?) ON CONFLICT DO NOTHING", [(b, identity) for b in sorted(bands)]
        )

    def claim_canonical(self, canonical: int, identity: int) -> bool:
        """Whether this page is the first to name that URL as its canonical one. A URL's id serves as one more band."""
        self.add_bands(identity, [canonical])
        return bool(self._db.value("SELECT id FROM bands WHERE band = ?", canonical) == identity)

    def judge(self, scores: Sequence[tuple[int, float]], overrule_released: bool = False) -> None:
        frozen = "" if overrule_released else "AND released = 0"
        self._db.run_many(
            f"UPDATE pages SET score = ?, on_topic = ? WHERE id = ? AND label IS NULL {frozen}",
            [(score, int(score >= 0.5), identity) for identity, score in sorted(scores)],
        )

    def reopen_verdict(self, identity: int) -> None:
        self._db.run("UPDATE pages SET released = 0 WHERE id = ?", identity)

    def admit(self, kinds: Iterable[str], languages: Sequence[str]) -> None:
        """Make stored pages exportable that were only kept out by their kind or language."""
        self._db.run(
            """UPDATE pages SET exportable = 1
            WHERE exportable = 0 AND indexable = 1 AND kind {among} AND (? = 0 OR language {among})""",
            *(self._db.among(kinds), len(languages), self._db.among([*languages, ""])),
        )

    def label(self, identity: int, on_topic: bool, example: bool = False) -> None:
        """An example never overrules what the user has said of the page itself."""
        self._db.run(
            f"""UPDATE pages SET label = ?, on_topic = ?, score = ?, example = ?
            WHERE id = ? {"AND label IS NULL" if example else ""}""",
            *(int(on_topic), int(on_topic), float(on_topic), int(example), identity),
        )

    def labels(self) -> dict[int, bool]:
        return {i: bool(label) for i, label in self._db.rows("SELECT id, label FROM pages WHERE label IS NOT NULL")}

    def release(self, run: int, settled_seq: int, sure_before: float) -> list[StoredPage]:
        """Hand a batch of held on-topic pages to a run's feed: those old enough, and those long beyond doubt."""
        ids = self._db.column(
            f"""UPDATE pages SET released = ? WHERE id IN (
                SELECT id FROM pages WHERE {COLLECTED} AND released = 0
                AND (seq <= ? OR (score >= 0.9 AND fetched_at < ? AND script_shell = 0))
                ORDER BY seq LIMIT {_BATCH} {{skip_locked}}) RETURNING id""",
            *(run, settled_seq, sure_before),
        )
        return self.among(ids)


def _stored(row: Row) -> StoredPage:
    lead = lead_in(row)
    kind, media_type, title, text, language, judged_by, *rest = row[LEAD_WIDTH:]
    document = Document(lead.url, kind, media_type, title, unpack(text).decode(), language, judged_by=judged_by)
    return StoredPage(lead, document, *rest)
