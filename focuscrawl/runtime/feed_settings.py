"""Check a run's feeds before it starts, and keep earlier runs' items out of those that append."""

import json
import mmap
import os
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from itemadapter import ItemAdapter
from scrapy.extensions.feedexport import ItemFilter
from scrapy.settings import BaseSettings

from focuscrawl.core.errors import FocusError
from focuscrawl.output.exporters import csv_header

REPLAYED, MAYBE_WRITTEN = "_replayed", "_maybe_written"
_SEARCHED_TAIL = 2**27
_SHAPING_OPTIONS = {"fields", "encoding", "item_export_kwargs", "postprocessing"}


class OnlyNew(ItemFilter):
    """For a feed that appends, beside one that overwrites."""

    def accepts(self, item: Any) -> bool:
        if getattr(item, REPLAYED, False) or not super().accepts(item):
            return False
        return not (getattr(item, MAYBE_WRITTEN, False) and self._ends_with(ItemAdapter(item).get("url", "")))

    def _ends_with(self, url: str) -> bool:
        """Whether the feed's last records, in JSON lines or CSV, have this URL."""
        path = str((self.feed_options or {}).get("appends_to"))
        if not (os.path.isfile(path) and os.path.getsize(path)):
            return False
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            start = max(0, len(content) - _SEARCHED_TAIL)
            marks = (f'"url": {json.dumps(url)}', f"\n{url},", f'\n"{url}",')
            return any(content.rfind(mark.encode(), start) >= 0 for mark in marks)


def prepare_feeds(settings: BaseSettings, own_items: bool) -> bool:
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
            options["appends_to"] = path = str(uri).removeprefix("file://")
            customised = (
                own_items
                or settings["ITEM_PIPELINES"]
                or settings["FEED_EXPORT_FIELDS"]
                or _SHAPING_OPTIONS & options.keys()
            )
            if options.get("format") == "csv" and not customised:
                _check_columns(path, settings["FEED_EXPORT_ENCODING"])
    settings.set("FEEDS", feeds, "cmdline")
    return overwrites


def _check_columns(path: str, encoding: str | None) -> None:
    if os.path.isfile(path) and os.path.getsize(path) and "url" not in csv_header(path, encoding):
        raise FocusError(f"cannot append to {path}: its first line has no column url; use -O, or name another file")


def _check_writable(path: Path) -> None:
    nearest = next(folder for folder in (path, *path.absolute().parents) if os.path.exists(folder))
    if nearest.is_dir() == (nearest == path):
        raise FocusError(f"cannot write {path}: {nearest} is {'a folder' if nearest.is_dir() else 'not a folder'}")
    if not os.access(nearest, os.W_OK):
        raise FocusError(f"cannot write {path}: permission denied")
