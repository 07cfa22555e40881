"""Scrapy's CSV exporter, made safe to open in a spreadsheet and to append with."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from scrapy.exporters import CsvItemExporter

from focuscrawl.core.cells import csv_cell


class SafeCsvExporter(CsvItemExporter):
    def __init__(self, file: Any, **options: Any) -> None:
        with suppress(OSError, AttributeError):
            if file.tell():  # Appending, so the header is there already.
                options["include_headers_line"] = False
        super().__init__(file, **options)

    def finish_exporting(self) -> None:
        if self._headers_not_written and self.fields_to_export:  # A table with no rows still has its header.
            self._write_headers_and_set_fields_to_export({})
        super().finish_exporting()

    def _build_row(self, values: Iterable[Any]) -> Iterable[Any]:
        return map(csv_cell, super()._build_row(values))
