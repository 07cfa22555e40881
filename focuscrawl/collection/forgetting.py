"""Take pages down: their saved files, their rows, and the traces that those leave on disk."""

from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from focuscrawl.core.errors import FocusError, Warn
from focuscrawl.store import Store
from focuscrawl.store.takedowns import Takedown


def checksums_of_files(store: Store, pages: Sequence[int]) -> set[str]:
    """The names, without extension, under which the kept versions of these pages may have been saved."""
    checksums = [
        sha256(reply.body).hexdigest()
        for identity in pages
        if (page := store.pages.get(identity)) and page.document.kind != "html"
        for _, reply in store.pages.responses(identity)
    ]
    return set(checksums).difference(store.takedowns.shared_checksums(checksums, pages))


def forget(store: Store, takedown: Takedown, warn: Warn) -> None:
    """The files go first, as only the rows tell which they are. So an interrupted takedown can be repeated."""
    checksums, location = (
        checksums_of_files(store, list(takedown.pages)),
        store.files_location().removeprefix("file://"),
    )
    if "://" in location:
        for checksum in sorted(checksums):
            warn(f"delete {location.rstrip('/')}/{checksum}.* yourself; a remote FILES_STORE is only written to")
    elif checksums:
        _delete([path for path in Path(location).glob("*") if path.name.partition(".")[0] in checksums])
    store.db.transact(lambda: store.takedowns.carry_out(takedown))
    if not store.takedowns.wipe_free_space():
        warn(f"another program is reading {store.db.location}, so its log keeps a copy; repeat this when it has ended")
    for folder in () if store.db.shared else sorted(Path(store.db.location).glob("earlier-*")):
        warn(f"{folder} holds an earlier crawl, which may have these pages too; name it with --state, or delete it")


def _delete(paths: list[Path]) -> None:
    for path in paths:
        try:
            path.unlink()
        except OSError as error:
            raise FocusError(f"cannot delete {path}: {error.strerror}; no page is forgotten yet") from error
