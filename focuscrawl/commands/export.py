import argparse
import re
import sys
from datetime import UTC, datetime
from pathlib import Path

from focuscrawl.cli import TopicCommand, positive, warn
from focuscrawl.core.cells import counted
from focuscrawl.core.errors import FocusError, unknown


class Command(TopicCommand):
    """Write a topic's stored pages to a file or a folder"""

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add = parser.add_argument
        add("-O", dest="target", metavar="FILE", default="-", help="the format follows the extension (default stdout)")
        add("--format", choices=("jsonl", "json", "csv", "parquet", "markdown", "warc", "dataset"))
        add("--all", action="store_true", help="add the off-topic pages and the listings")
        add("--text", choices=("plain", "markdown"), help="the form of the text field (default: as in the crawl)")
        add("--keep-reserved", action="store_true", help="keep in a data set the pages reserved against training")
        add("--no-mask", action="store_true", help="keep a data set's e-mail addresses and telephone numbers")
        leads = parser.add_mutually_exclusive_group().add_argument
        leads("--queue", action="store_true", help="write the waiting URLs by score, and no pages")
        leads("--hosts", action="store_true", help="write the hosts with their yield, and no pages")
        leads("--chunks", type=positive, default=0, metavar="N", help="cut each text into rows of at most N words")
        add("--min-words", type=int, default=0, metavar="N")
        add("--license", action="append", default=[], metavar="LIST", help="such as cc-by,cc0; also cc, any or none")
        add("--min-score", type=float, default=0.0, metavar="0..1")
        for name, example in (("media", "pdf,doc"), ("language", "en,no"), ("host", "example.org")):
            add(f"--{name}", action="append", default=[], metavar="LIST", help=f"such as {example}")
        add("--since", metavar="DATE", help="fetched on or after this ISO time, day, month or year, in UTC")
        add("--until", metavar="DATE", help="fetched on or before it")
        add("--published-since", metavar="DATE", help="published on or after this day, month or year")
        add("--published-until", metavar="DATE", help="published on or before it")
        add("--allow", metavar="REGEX", default="", help="only URLs that match")
        add("--deny", metavar="REGEX", default="", help="no URLs that match")

    def perform(self, topic: str, operands: list[str], opts: argparse.Namespace) -> None:
        from focuscrawl.collection.selection import Selection
        from focuscrawl.config.arguments import url_pattern
        from focuscrawl.output.dataset import DatasetOptions, write_dataset
        from focuscrawl.output.export import export, export_chunks, format_of, write_rows
        from focuscrawl.output.leads import HOST_COLUMNS, QUEUE_COLUMNS, host_rows, queue_rows
        from focuscrawl.store import Store
        from focuscrawl.web.language_tags import language_code
        from focuscrawl.web.locating.urls import host_of, normalise
        from focuscrawl.web.media import KINDS

        for kind in _entries(opts.media):
            if kind not in KINDS:
                raise unknown("media kind", kind, KINDS)
        if not 0 <= opts.min_score <= 1:
            raise FocusError("--min-score must be between 0 and 1")
        if opts.min_words < 0:
            raise FocusError("--min-words must be 0 or more")
        if opts.license and not _entries(opts.license):
            raise FocusError("--license takes names such as cc-by or cc0")
        if (opts.keep_reserved or opts.no_mask) and opts.format != "dataset":
            raise FocusError(
                "--keep-reserved and --no-mask go with --format dataset; no other format leaves out or masks"
            )
        if (opts.queue or opts.hosts) and (opts.license or opts.min_words):
            raise FocusError("--license and --min-words choose among pages, and --queue and --hosts write none")
        languages = tuple(map(language_code, _entries(opts.language)))
        sites = [normalise(host if "://" in host else f"http://{host}") for host in _entries(opts.host)]
        if not all(languages) or not all(sites):
            raise FocusError("--language takes codes such as en or no, and --host names such as example.org")
        selection = Selection(
            opts.all,
            opts.min_score,
            _entries(opts.media),
            languages,
            _span(opts.since)[0] if opts.since else 0.0,
            _span(opts.until)[1] if opts.until else 1e18,
            hosts=tuple(host_of(site) for site in sites if site),
            allow=url_pattern("--allow", opts.allow),
            deny=url_pattern("--deny", opts.deny),
            published_since=_period(opts.published_since),
            published_until=_period(opts.published_until),
            licences=_entries(opts.license),
            min_words=opts.min_words,
        )
        format_name = opts.format or format_of(opts.target)
        what, reserved = "page", 0
        with Store.existing(topic, opts.state) as store:
            if opts.queue or opts.hosts:
                rows, columns = (queue_rows, QUEUE_COLUMNS) if opts.queue else (host_rows, HOST_COLUMNS)
                kept = ([row for row in batch if selection.has_lead(row)] for batch in rows(store))
                what, count = "URL" if opts.queue else "host", write_rows(kept, columns, opts.target, format_name)
            elif format_name == "dataset":
                options = DatasetOptions(opts.text or "", opts.chunks, opts.keep_reserved, not opts.no_mask)
                count, reserved = write_dataset(store, selection, opts.target, options, warn)
            elif opts.chunks:
                what = "chunk"
                count = export_chunks(store, selection, opts.target, format_name, opts.text or "", opts.chunks)
            else:
                count = export(store, selection, opts.target, format_name, opts.text or "")
        if opts.target != "-":
            left_out = f", and left out {counted(reserved, 'reserved page')}" if reserved else ""
            print(f"Exported {counted(count, what)} to {opts.target}{left_out}.", file=sys.stderr)
        if format_name == "markdown" and (others := sum(1 for _ in Path(opts.target).glob("*.md")) - count):
            warn(f"{opts.target} also holds {counted(others, 'Markdown file')} that this export did not write")


def _entries(values: list[str]) -> tuple[str, ...]:
    return tuple(entry.strip().lower() for value in values for entry in value.split(",") if entry.strip())


def _span(text: str) -> tuple[float, float]:
    """The start and the end of a year, a month, a day or a second."""
    try:
        if period := re.fullmatch(r"(\d{4})(?:-(\d\d))?", text):
            year, first, last = int(period[1]), int(period[2] or 1), int(period[2] or 12)
            start, end = datetime(year, first, 1, tzinfo=UTC), datetime(year + last // 12, last % 12 + 1, 1, tzinfo=UTC)
            return start.timestamp(), end.timestamp()
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise FocusError(f"{text!r} is no date; write it as 2026, 2026-03, 2026-03-31 or 2026-03-31T14:00") from None
    seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return seconds, seconds + (86400 if len(text) <= 10 else 1)


def _period(text: str | None) -> str:
    if text and not re.fullmatch(r"\d{4}(-(0[1-9]|1[0-2])(-(0[1-9]|[12]\d|3[01]))?)?", text):
        raise FocusError(f"{text!r} is no date; write it as 2026-03-31, 2026-03 or 2026")
    return text or ""
