"""Check a run's feeds before it starts, and keep earlier runs' items out of those that append."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from scrapy.extensions.feedexport import ItemFilter
from scrapy.settings import BaseSettings

from focuscrawl.core.errors import FocusError

REPLAYED = "_replayed"


class OnlyNew(ItemFilter):
    """For a feed that appends, beside one that overwrites."""

    def accepts(self, item: Any) -> bool:
        return not getattr(item, REPLAYED, False) and super().accepts(item)


def prepare_feeds(settings: BaseSettings) -> bool:
    """Check that local feeds can be written, and return whether any feed wants the whole collection."""
    feeds = {uri: dict(options) for uri, options in settings.getdict("FEEDS").items()}
    overwrites = False
    for uri, options in feeds.items():
        scheme = urlparse(str(uri)).scheme
        if not scheme and "%(" not in str(uri):
            _check_writable(Path(uri))
        if options.get("overwrite", scheme in ("s3", "gs", "ftp")):
            overwrites = True
        elif options.get("format") in ("json", "xml") and os.path.isfile(uri) and os.path.getsize(uri):
            raise FocusError(f"appending would make {uri} invalid; use -O to rewrite it, or -o with a .jsonl file")
        else:
            options.setdefault("item_filter", OnlyNew)
    settings.set("FEEDS", feeds, "cmdline")
    return overwrites


def _check_writable(path: Path) -> None:
    nearest = next(folder for folder in (path, *path.absolute().parents) if os.path.exists(folder))
    if nearest.is_dir() == (nearest == path):
        raise FocusError(f"cannot write {path}: {nearest} is {'a folder' if nearest.is_dir() else 'not a folder'}")
    if not os.access(nearest, os.W_OK):
        raise FocusError(f"cannot write {path}: permission denied")
