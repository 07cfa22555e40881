"""The record of a crawl, on SQLite or PostgreSQL."""

import json
import re
import unicodedata
from contextlib import closing, suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any, Self

from focuscrawl.core.errors import FocusError, missing_extra
from focuscrawl.store import schema
from focuscrawl.store.engines.database import Database
from focuscrawl.store.engines.sqlite import Sqlite
from focuscrawl.store.fingerprints import Fingerprints
from focuscrawl.store.history import History
from focuscrawl.store.migrations import migrate
from focuscrawl.store.pages import Pages
from focuscrawl.store.queue.backlog import Backlog
from focuscrawl.store.queue.hosts import Hosts
from focuscrawl.store.queue.urls import Urls
from focuscrawl.store.releases import Releases
from focuscrawl.store.revisits import Revisits
from focuscrawl.store.search import SearchIndex
from focuscrawl.store.takedowns import Takedowns
from focuscrawl.store.templates import Templates
from focuscrawl.store.verdicts import Verdicts
from focuscrawl.topics.topic import find_folder, slug_of


class Store:
    def __init__(self, topic: str, state: str | None = None) -> None:
        self.topic, self.slug = topic, slug_of(topic)
        self.db = _database(state or str(_own_folder(topic)), self.slug)
        self.urls, self.pages = Urls(self.db), Pages(self.db)
        self.fingerprints, self.releases = Fingerprints(self.db), Releases(self.db, self.pages)
        self.templates, self.hosts, self.backlog = Templates(self.db), Hosts(self.db), Backlog(self.db)
        self.history, self.revisits, self.search = History(self.db), Revisits(self.db), SearchIndex(self.db)
        self.verdicts, self.takedowns = Verdicts(self.db), Takedowns(self.db)

    @classmethod
    def existing(cls, topic: str, state: str | None = None) -> Self:
        store = cls(topic, state)
        if not state and not store.exists():  # It may have been typed with other capitals.
            store.close()
            store = cls(topic, str(Path("crawls", slug_of(topic))))
            store.topic = store.slug
        if not store.exists():
            store.close()
            raise FocusError(f"no crawl of {topic!r} is stored in {store.db.location}; crawl first, or name its state")
        return store

    def exists(self) -> bool:
        """Whether this topic's crawl is stored here. An older format is migrated; anything else is refused."""
        if not self.db.has_tables():
            return False
        found = self.get("format")
        if found is None:
            raise FocusError(f"the crawl in {self.db.location} has been emptied; restore it, or use -a restart=1")
        if not isinstance(found, int) or found > schema.STATE_FORMAT:
            raise FocusError(
                f"{self.db.location} has state format {found}, but this release reads up to {schema.STATE_FORMAT}; "
                "upgrade focuscrawl"
            )
        if slug_of(self.get("topic", "")) != self.slug:
            raise FocusError(f"{self.db.location} holds the topic {self.get('topic')!r}, not {self.topic!r}")
        if self.topic == self.slug:  # The user gave the folder's name, so take the stored wording.
            self.topic = self.get("topic")
        if found < schema.STATE_FORMAT:
            with self.db.caching() as possible:
                if not possible:
                    raise FocusError(f"{self.db.location} has an older format; open it once with the right to write")
                self.db.transact(self._migrate)
        return True

    def create(self) -> None:
        def create_once() -> None:
            self.db.lock_schema()
            if not self.db.has_tables():
                for name, columns in schema.TABLES.items():
                    self.db.run(f"CREATE TABLE {name} ({columns})")
                for index in schema.INDEXES:
                    self.db.run(f"CREATE INDEX {index}")
                self.search.create()
                self.put("format", schema.STATE_FORMAT)
                self.put("topic", self.topic)

        self.db.transact(create_once)

    def get(self, key: str, default: Any = None) -> Any:
        text = self.db.value("SELECT value FROM meta WHERE key = ?", key)
        return default if text is None else json.loads(text)

    def put(self, key: str, value: object) -> None:
        self.db.run(
            "INSERT INTO meta VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value",
            key,
            json.dumps(value),
        )

    def files_location(self) -> str:
        """Where saved files go: FILES_STORE if a crawl was given one, else a folder beside the state."""
        folder = self.db.folder if isinstance(self.db, Sqlite) else Path("crawls", self.slug)
        return str(self.get("files_store") or folder / "files")

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _migrate(self) -> None:
        self.db.lock_schema()
        migrate(self.db, self.get("format"))  # Read again, as another worker may have been first.
        self.put("format", schema.STATE_FORMAT)


def _own_folder(topic: str) -> Path:
    """crawls/SLUG, unless that holds a topic of another meaning, as "tea not milk" has beside "tea NOT milk"."""
    slug = slug_of(topic)
    usual = Path("crawls", slug)
    with closing(Sqlite(usual)) as db, suppress(FocusError):
        stored = db.has_tables() and db.value("SELECT value FROM meta WHERE key = 'topic'")
        if not stored or (name := json.loads(stored)) == topic or slug_of(name) != slug or find_folder("seeds", topic):
            return usual
        if (topic != slug or slug.isalnum()) and (meaning := _meaning_of(topic)) != _meaning_of(name):
            return Path("crawls", f"{slug}-{blake2b(meaning.encode(), digest_size=4).hexdigest()}")
    return usual


def _meaning_of(topic: str) -> str:
    from focuscrawl.focus.text.language import language_of

    tokens = re.findall(r"\w+|[^\w\s\"'-]", unicodedata.normalize("NFC", topic))
    return " ".join(token if language_of("en").is_acronym(token) else token.casefold() for token in tokens)


def _database(state: str, slug: str) -> Database:
    if state.startswith(("postgresql://", "postgres://")):
        try:
            from focuscrawl.store.engines.postgres import Postgres
        except ImportError as error:
            raise missing_extra("a postgresql:// state", "postgres") from error
        return Postgres(state, slug)
    if "://" in state:
        raise FocusError(f"state must be a folder or a postgresql:// URL, not a {state.partition('://')[0]}:// URL")
    return Sqlite(Path(state).expanduser())
