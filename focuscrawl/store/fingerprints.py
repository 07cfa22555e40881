"""The index in which a new page's duplicates are looked up."""

from collections.abc import Sequence

from focuscrawl.core.records import Fingerprint
from focuscrawl.store.engines.database import Database


class Fingerprints:
    def __init__(self, db: Database) -> None:
        self._db = db

    def replace(self, identity: int, fingerprint: Fingerprint) -> None:
        statement = "UPDATE pages SET digest = ?, minhash = ?, indexed = 0 WHERE id = ?"
        self._db.run(statement, fingerprint.digest, fingerprint.minhash, identity)

    def minhash(self, identity: int) -> bytes | None:
        minhash: bytes | None = self._db.value("SELECT minhash FROM pages WHERE id = ? AND gone = 0", identity)
        return minhash

    def lookalikes(self, bands: Sequence[int], kind: str) -> list[tuple[int, str, bytes]]:
        """The id, digest and MinHash of each page of this kind that shares a band."""
        rows = self._db.rows(
            """SELECT id, digest, minhash FROM pages
            WHERE id IN (SELECT id FROM bands WHERE band {among}) AND kind = ? AND gone = 0 ORDER BY seq""",
            self._db.among(bands),
            kind,
        )
        return [(identity, digest, minhash) for identity, digest, minhash in rows]

    def add_bands(self, identity: int, bands: Sequence[int]) -> None:
        self._db.run_many(
            "INSERT INTO bands VALUES (?, ?) ON CONFLICT DO NOTHING", [(b, identity) for b in sorted(bands)]
        )

    def claim_canonical(self, canonical: int, identity: int) -> None:
        """A URL's id serves as one more band."""
        self.add_bands(identity, [canonical])

    def claimant_of(self, canonical: int) -> int | None:
        """The first page that named this URL as its canonical one."""
        identity: int | None = self._db.value("SELECT id FROM bands WHERE band = ?", canonical)
        return identity
