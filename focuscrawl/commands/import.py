import argparse
import asyncio
from dataclasses import replace

from focuscrawl.cli import TopicCommand
from focuscrawl.core.cells import counted, one_line
from focuscrawl.core.errors import FocusError, program

_CRAWL_ARGUMENTS = ("examples", "languages", "media", "scope", "allow", "deny")
_INTERRUPTED = 130


class Command(TopicCommand):
    """Judge and store the pages in WARC, WET, JSON lines or Parquet files"""

    operands = "FILE..."

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--on-topic-only", action="store_true", help="store no other page, nor its links")
        for name in _CRAWL_ARGUMENTS:
            parser.add_argument(f"--{name}", help=f"as a crawl's -a {name}=")

    def perform(self, topic: str, operands: list[str], opts: argparse.Namespace) -> None:
        from focuscrawl.config.arguments import parse_arguments
        from focuscrawl.config.options import read_options
        from focuscrawl.crawl.importing.input_file import InputFile
        from focuscrawl.crawl.importing.messages import STORED
        from focuscrawl.runtime.importing import Import

        if not operands:
            raise FocusError(f"name a topic and a file, as in: {program()} import cycling pages.warc.gz")
        given = {name: getattr(opts, name) for name in ("state", *_CRAWL_ARGUMENTS)}
        arguments = replace(parse_arguments("topic", {"topic": topic, **given}), mode="import", own_start=True)
        files = list(map(InputFile, operands))
        if not any(file.kind for file in files):
            raise FocusError(f"cannot import {files[0].path}: {files[0].problems[0]}")
        job = Import(files, arguments, read_options(self.settings))
        summary = asyncio.run(job.run(opts.on_topic_only))
        print(f"Read {counted(job.counts.total(), 'record')}, and stored {counted(job.counts.pop(STORED, 0), 'page')}.")
        if job.counts:
            print("Left out: " + ", ".join(f"{reason} ({count:,})" for reason, count in job.counts.most_common()) + ".")
        holds = f"{counted(summary.collection, 'page')} on topic and {counted(summary.queued, 'URL')} in its queue"
        print(one_line(f"The crawl in {summary.location} has {holds}."))
        if job.interrupted:
            print("The import was interrupted; the same command resumes it.")
        self.exitcode = _INTERRUPTED if job.interrupted else int(any(file.failed for file in files))
