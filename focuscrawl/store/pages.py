"""The fetched pages: their text and their responses."""

import json
import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from focuscrawl.core.packing import pack, unpack
from focuscrawl.core.records import (
    Document,
    FetchPurpose,
    FetchResult,
    Provenance,
    Reply,
    Role,
    SiteTemplate,
    UrlRecord,
)
from focuscrawl.store.engines.database import Database, Row, marks
from focuscrawl.store.queue.urls import URL_COLUMNS, URL_WIDTH, record_in
from focuscrawl.store.schema import COLLECTED, FOUND
from focuscrawl.store.templates import Templates
from focuscrawl.web.template import for_judging, for_reading

_FROM = """FROM pages JOIN urls ON urls.id = pages.id
    JOIN versions ON versions.id = pages.id AND versions.version = pages.version"""
PAGES_PER_BATCH = 100
_FIRST_PAGES = 10_000


class StoredPage(NamedTuple):
    record: UrlRecord
    document: Document  # Whole. See `own_document` and `reading`.
    template: SiteTemplate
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
    withheld: int
    outdated: int

    @property
    def collected(self) -> bool:
        return bool(self.on_topic and self.exportable and not self.withheld and not self.gone)

    @property
    def own_document(self) -> Document:
        """The document as it is judged, without any of the site's template."""
        return for_judging(self.document, self.template)

    @property
    def reading(self) -> Document:
        """The document as it is exported and shown."""
        return for_reading(self.document, self.template)


class PageSummary(NamedTuple):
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


@dataclass(frozen=True)
class PageFilter:
    off_topic_too: bool = False
    min_score: float = 0.0
    media: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()
    since: float = 0.0
    until: float = 1e18
    published_since: str = ""  # Each is a day, a month or a year, and is included.
    published_until: str = ""


_FIELDS = ", ".join(f"pages.{name}" for name in StoredPage._fields[4:])


class Pages:
    def __init__(self, db: Database) -> None:
        self._db = db

    def put(self, result: FetchResult, seq: int, wanted: bool, listings: bool, keep_versions: int = 0) -> None:
        """Store a page, or a new version of one; its verdict and label stay."""
        assert result.page
        document, fingerprint = result.page.document, result.page.fingerprint
        identity, now = result.lease.record.id, result.fetched_at or self._db.now()
        outlinks = struct.pack(f"<{len(result.page.links)}q", *[link.id for link in result.page.links])
        indexable = not document.noindex and (bool(document.text) or document.kind != "html")
        values: dict[str, Any] = {
            "kind": document.kind, "media_type": document.media_type, "title": document.title,
            "language": document.language, "judged_by": document.judged_by, "fetched_at": now, "checked_at": now,
            "indexable": int(indexable), "exportable": int(wanted and indexable),
            "script_shell": int(document.script_shell), "checksum": result.checksum,
            "size": result.size, "digest": fingerprint.digest, "minhash": fingerprint.minhash, "outlinks": outlinks,
            "etag": result.reply.header("etag"), "modified": result.reply.header("last-modified"),
            "gone": 0, "indexed": 0, **_filing_of(document, listings), **_declarations_of(document),
            "truncated": " ".join(document.truncated), "restrictions": self._restrictions(result, document),
        }  # fmt: skip
        version = self._db.value(
            f"""INSERT INTO pages (id, seq, {", ".join(values)}) VALUES ({marks(len(values) + 2)})
            ON CONFLICT (id) DO UPDATE SET {", ".join(f"{n} = excluded.{n}" for n in values if n != "withheld")},
            withheld = excluded.withheld * pages.withheld, version = pages.version + 1 RETURNING version""",
            *(identity, seq, *values.values()),
        )
        self._db.run(
            f"INSERT INTO versions VALUES ({marks(7)})",
            *(identity, version, now, result.reply.status, json.dumps(result.reply.headers)),
            *(result.packed_text, result.reply.body),
        )
        if version:
            self._db.run("DELETE FROM versions WHERE id = ? AND version < ?", identity, version - keep_versions)

    def declare(self, identity: int, document: Document) -> None:
        """Replace what a page says of itself: its provenance, tags and restrictions."""
        values = _declarations_of(document)
        columns = ", ".join(f"{name} = ?" for name in values)
        self._db.run(f"UPDATE pages SET {columns} WHERE id = ?", *values.values(), identity)

    def restrict(self, result: FetchResult, document: Document) -> None:
        """Replace a page's restrictions by those that a revisit has found."""
        names = self._restrictions(result, document)
        statement = "UPDATE pages SET restrictions = ? WHERE id = ? AND restrictions != ?"
        self._db.run(statement, names, result.lease.record.id, names)

    def _restrictions(self, result: FetchResult, document: Document) -> str:
        """A render has no headers, so what the plain page declared stays."""
        names, record = set(document.restrictions), result.lease.record
        if record.purpose == FetchPurpose.RENDER:
            names.update((self._db.value("SELECT restrictions FROM pages WHERE id = ?", record.id) or "").split())
        return " ".join(sorted(names))

    def drop_latest_version(self, identity: int) -> None:
        """The next `put`, in the same transaction, takes its place."""
        version = self._db.value("UPDATE pages SET version = version - 1 WHERE id = ? RETURNING version", identity)
        self._db.run("DELETE FROM versions WHERE id = ? AND version > ?", identity, version)

    def remove(self, identity: int, reason: str = "") -> None:
        """The next refresh reports it as gone if a feed has had it, or with a `reason`, if an export may have."""
        row = self._db.row(f"DELETE FROM pages WHERE id = ? RETURNING announced = 1, {COLLECTED}", identity)
        if row is None:
            return
        self._db.run("DELETE FROM versions WHERE id = ?", identity)
        noted = self._db.value("DELETE FROM changes WHERE id = ? RETURNING change", identity)
        if row[0] or noted == "gone" or (reason and row[1]):
            self._db.run("INSERT INTO changes VALUES (?, 'gone', ?)", identity, reason or "it was not the real page")

    def outdated(self) -> Iterator[list[StoredPage]]:
        return self.batches("outdated = 1")

    def read_again(self, identity: int, document: Document, listings: bool) -> None:
        """Replace what an earlier release made of a page's stored body."""
        self._db.run(
            """UPDATE pages SET role = ?, sections = ?, withheld = CASE WHEN label = 1 THEN 0 ELSE ? END, outdated = ?,
            title = ?, truncated = ?, indexed = 0 WHERE id = ?""",
            *(*_filing_of(document, listings).values(), document.title, " ".join(document.truncated), identity),
        )
        statement = "UPDATE versions SET text = ? WHERE id = ? AND version = (SELECT version FROM pages WHERE id = ?)"
        self._db.run(statement, pack(document.text.encode()), identity, identity)

    def admit_listings(self) -> None:
        self._db.run("UPDATE pages SET withheld = 0 WHERE withheld = 1")

    def get(self, identity: int) -> StoredPage | None:
        return next(iter(self._select("pages.id = ?", identity)), None)

    def among(self, ids: Sequence[int]) -> list[StoredPage]:
        return self._select("pages.id {among} ORDER BY pages.seq", self._db.among(ids)) if ids else []

    def _select(self, condition: str, *values: object) -> list[StoredPage]:
        rows = self._db.rows(
            f"""SELECT {URL_COLUMNS}, kind, media_type, title, text, language, judged_by, role, pages.sections,
            published, author, license, truncated, tags, restrictions,
            (SELECT url FROM urls AS parents WHERE parents.id = urls.parent), {_FIELDS}
            {_FROM} WHERE {condition}""",
            *values,
        )
        templates = Templates(self._db).among(record_in(row).host for row in rows) if rows else {}
        return [_stored(row, templates) for row in rows]

    def batches(self, condition: str, *values: object) -> Iterator[list[StoredPage]]:
        """Matching pages in fetch order. Each batch is its own query, so a running crawl is never held up."""
        seq = -1
        next_batch = f"pages.seq > ? AND {condition} ORDER BY pages.seq LIMIT {PAGES_PER_BATCH}"
        while batch := self._select(next_batch, seq, *values):
            yield batch
            seq = batch[-1].seq

    def _ids(self, condition: str, *values: object) -> list[int]:
        return self._db.column(f"SELECT id FROM pages WHERE {condition}", *values)

    def _count(self, condition: str, *values: object) -> int:
        return int(self._db.value(f"SELECT count(*) FROM pages WHERE {condition}", *values))

    def selected(self, wanted: PageFilter) -> Iterator[list[StoredPage]]:
        conditions = ["exportable = 1 AND gone = 0 AND score >= ? AND pages.fetched_at >= ? AND pages.fetched_at < ?"]
        values: list[object] = [wanted.min_score, wanted.since, wanted.until]
        if not wanted.off_topic_too:
            conditions.append(FOUND)
        for column, choices in (("kind", wanted.media), ("language", wanted.languages)):
            if choices:
                conditions.append(f"{column} {{among}}")
                values.append(self._db.among(choices))
        for comparison, period in ((">=", wanted.published_since), ("<=", wanted.published_until)):
            if period:
                conditions.append(f"substr(published, 1, {len(period)}) {comparison} ?")
                values.append(period)
        return self.batches(" AND ".join(conditions), *values)

    def unlabelled(self) -> Iterator[list[StoredPage]]:
        return self.batches("label IS NULL")

    def unindexed(self) -> Iterator[list[StoredPage]]:
        return self.batches(f"{COLLECTED} AND indexed = 0")

    def collected_ids(self) -> list[int]:
        return self._ids(COLLECTED)

    def collected_urls(self, hosts: Iterable[str]) -> list[str]:
        statement = f"SELECT url FROM pages JOIN urls USING (id) WHERE {COLLECTED} AND host {{among}}"
        return self._db.column(statement, self._db.among(hosts))

    def ids_after(self, seq: int) -> list[int]:
        return self._ids("seq > ?", seq)

    def latest(self, on_topic: bool, limit: int) -> list[int]:
        return self._ids("on_topic = ? ORDER BY seq DESC LIMIT ?", int(on_topic), limit)

    def count(self) -> int:
        return self._count("1 = 1")

    def count_collected(self, after_seq: int = -1) -> int:
        return self._count(f"seq > ? AND {COLLECTED}", after_seq)

    def any(self) -> bool:
        return self._db.row("SELECT 1 FROM pages LIMIT 1") is not None

    def main_languages(self) -> list[str]:
        return self._db.column(
            f"SELECT language FROM pages WHERE {COLLECTED} GROUP BY language ORDER BY count(*) DESC LIMIT 10"
        )

    def given_languages(self) -> list[str]:
        """Those of the first seeds and examples."""
        first = f"SELECT id, language, example FROM pages ORDER BY seq LIMIT {_FIRST_PAGES}"
        return self._db.column(
            f"""SELECT DISTINCT language FROM ({first}) AS first JOIN urls USING (id)
            WHERE language != '' AND (depth = 0 OR example = 1)"""
        )

    def commonest_languages(self) -> list[tuple[str, int]]:
        rows = self._db.rows("SELECT language, count(*) FROM pages GROUP BY language ORDER BY 2 DESC, 1 LIMIT 3")
        return [(language, count) for language, count in rows]

    def overview(self) -> Iterator[PageSummary]:
        seq = -1
        while rows := self._db.rows(
            f"""SELECT seq, id, parent, url, host, title, score, CASE WHEN {COLLECTED} THEN 1 ELSE 0 END, depth, kind,
            language FROM pages JOIN urls USING (id) WHERE seq > ? ORDER BY seq LIMIT 5000""",
            seq,
        ):
            yield from map(PageSummary._make, rows)
            seq = rows[-1][0]

    def latest_finds(self, limit: int) -> list[tuple[float, str, str]]:
        """The score, title and URL of the newest collected pages."""
        rows = self._db.rows(
            f"SELECT score, title, url FROM pages JOIN urls USING (id) WHERE {COLLECTED} ORDER BY seq DESC LIMIT ?",
            limit,
        )
        return [(score, title, url) for score, title, url in rows]

    def response(self, identity: int) -> Reply:
        return self.responses(identity, 1)[0][1]

    def responses(self, identity: int, limit: int = 10_000) -> list[tuple[float, Reply]]:
        """The kept versions of a page and when each was fetched, newest first."""
        rows = self._db.rows(
            "SELECT fetched_at, status, headers, body FROM versions WHERE id = ? ORDER BY version DESC LIMIT ?",
            identity,
            limit,
        )
        return [
            (at, Reply(status, tuple(map(tuple, json.loads(headers))), unpack(body)))
            for at, status, headers, body in rows
        ]

    def admit(self, kinds: Iterable[str], languages: Sequence[str]) -> None:
        """Make stored pages exportable that were only kept out by their kind or language."""
        self._db.run(
            """UPDATE pages SET exportable = 1
            WHERE exportable = 0 AND indexable = 1 AND kind {among} AND (? = 0 OR language {among})""",
            *(self._db.among(kinds), len(languages), self._db.among([*languages, ""])),
        )


def _stored(row: Row, templates: dict[str, SiteTemplate]) -> StoredPage:
    record = record_in(row)
    kind, media_type, title, text, language, judged_by, role, sections, *rest = row[URL_WIDTH:]
    published, author, licence, truncated, tags, restrictions, *rest = rest
    document = Document(record.url, kind, media_type, title, unpack(text).decode(), language, judged_by=judged_by)
    provenance = Provenance(published, author, licence)
    document = document._replace(role=role, sections=tuple(sections.splitlines()), provenance=provenance)
    document = document._replace(
        truncated=tuple(truncated.split()), tags=tuple(tags.splitlines()), restrictions=tuple(restrictions.split())
    )
    return StoredPage(record, document, templates.get(record.host, SiteTemplate()), *rest)


def _declarations_of(document: Document) -> dict[str, object]:
    lists = {"tags": "\n".join(document.tags), "restrictions": " ".join(document.restrictions)}
    return document.provenance._asdict() | lists


def _filing_of(document: Document, listings: bool) -> dict[str, object]:
    withheld = document.role == Role.LISTING and not listings
    return {"role": document.role, "sections": "\n".join(document.sections), "withheld": int(withheld), "outdated": 0}
