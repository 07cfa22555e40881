"""Scrapy's CSV exporter, made safe to open in a spreadsheet and to append with."""

import csv
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from itemadapter import ItemAdapter
from scrapy.exporters import CsvItemExporter

from focuscrawl.core.cells import csv_cell
from focuscrawl.core.notices import warn

_LONGEST_HEADER = 2**16


def csv_header(path: str, encoding: str | None = None, **dialect: Any) -> list[str]:
    """The cells of a file's first line. A spreadsheet may have put a byte order mark before them."""
    with open(path, encoding=encoding or "utf-8", errors="replace", newline="") as file:
        return next(csv.reader([file.readline(_LONGEST_HEADER).lstrip("\ufeff")], **dialect), [])


class SafeCsvExporter(CsvItemExporter):
    def __init__(self, file: Any, **options: Any) -> None:
        has_header = False
        with suppress(OSError, AttributeError):
            if file.tell():  # Appending, so the header is there already.
                has_header, options["include_headers_line"] = options.get("include_headers_line", True), False
        super().__init__(file, **options)
        self._path = str(getattr(file, "name", ""))
        self._header: list[str] = []
        if has_header and os.path.isfile(self._path):
            self._header = csv_header(self._path, self.encoding, **self._kwargs)

    def export_item(self, item: Any) -> None:
        if self._header:
            self._follow_header(self.fields_to_export or list(ItemAdapter(item)))
        super().export_item(item)

    def _follow_header(self, fields: Iterable[str] | Mapping[str, str]) -> None:
        """Each value goes under its own name, whatever columns the file was begun with."""
        field_of = {fields[name] if isinstance(fields, Mapping) else name: name for name in fields}
        header, self._header = self._header, []
        self.fields_to_export = [field_of.get(title, title) for title in header]
        if missing := [title for title in field_of if title not in header]:
            warn(f"{self._path} has no column for {', '.join(missing)}; a new file would have them")

    def finish_exporting(self) -> None:
        if self._headers_not_written and self.fields_to_export:  # A table with no rows still has its header.
            self._write_headers_and_set_fields_to_export({})
        super().finish_exporting()

    def _build_row(self, values: Iterable[Any]) -> Iterable[Any]:
        return map(csv_cell, super()._build_row(values))
