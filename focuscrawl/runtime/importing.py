"""Run an import: this process reads the files, helpers parse their pages, and one more judges and stores them."""

import asyncio
import signal
import sys
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from focuscrawl.config.arguments import Arguments
from focuscrawl.config.options import Options
from focuscrawl.core.cells import counted
from focuscrawl.core.errors import FocusError
from focuscrawl.core.records import Lease
from focuscrawl.crawl.importing.input_file import InputFile
from focuscrawl.crawl.importing.messages import STORED, Bookmark, Capture, ImportInterface, ImportSummary
from focuscrawl.crawl.packed import PackedResult
from focuscrawl.output.console import Console
from focuscrawl.runtime.helper import HelperDied, HelperProcess
from focuscrawl.runtime.parser_pool import ParserPool, usable_cores

_BATCH_RECORDS, _BATCH_BYTES = 256, 2**25
_BATCHES_AHEAD = 2  # Parsed while one is being stored.
_MOST_PARSERS = 16  # More would only wait for the store.
_PROGRESS_SECONDS = 5.0
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class _Parsing(NamedTuple):
    pages: list[tuple["asyncio.Future[PackedResult]", float]]  # Each with its fetch time.
    bookmark: Bookmark


class Import:
    def __init__(self, files: Sequence[InputFile], arguments: Arguments, options: Options) -> None:
        self._files, self._arguments, self._options = files, arguments, options
        self._console = Console(arguments.topic)
        self._parsing: deque[_Parsing] = deque()
        self._storing: asyncio.Future[Counter[str]] | None = None
        self._began = self._shown_at = time.monotonic()
        self.counts: Counter[str] = Counter()
        self.interrupted = False

    async def run(self, on_topic_only: bool) -> ImportSummary:
        self._run: HelperProcess[ImportInterface] = HelperProcess(
            "focuscrawl.crawl.importing.run:ImportRun", self._tell
        )
        self._parsers = ParserPool(self._options.focus_parse_timeout, "focuscrawl.crawl.importing.parser:CaptureParser")
        try:
            config = await self._run.call(ImportInterface.open, self._arguments, self._options, on_topic_only)
            self._parsers.configure(config, self._options.robotstxt_user_agent, min(usable_cores(), _MOST_PARSERS))
            for number in _STOP_SIGNALS:
                asyncio.get_running_loop().add_signal_handler(number, self._interrupt)
            for file in self._files:
                if not self.interrupted:
                    await self._read(file, config.media)
            while self._parsing and not self.interrupted:
                await self._store_oldest()
            await self._stored()
            return await self._run.call(ImportInterface.finish, "shutdown" if self.interrupted else "finished")
        except HelperDied as error:
            raise FocusError("the process that stores the pages has died; the same command resumes") from error
        finally:
            self._parsers.stop()
            self._run.stop()

    async def _read(self, file: InputFile, media: list[str]) -> None:
        bookmark = await self._run.call(ImportInterface.bookmark, file.identity)
        if bookmark.finished:
            file.bytes_read = file.size
            return self._console.say(f"{file.path} has been imported before.")
        if bookmark.records:
            self._console.say(f"Resuming {file.path} after {counted(bookmark.records, 'record')}.")
        records, position, ended = file.records(media, self._options.focus_max_file_size or sys.maxsize - 2), 0, False
        while not (ended or self.interrupted):
            batch, ended = await asyncio.to_thread(_next_batch, records)
            new, position = batch[max(0, bookmark.records - position) :], position + len(batch)
            if new or ended:  # A file with a problem is never finished, so that every import of it says so.
                finished = ended and not file.problems
                await self._parse(new, Bookmark(bookmark.file, max(position, bookmark.records), finished))
            self._show_progress()
        if file.problems:
            self._tell("warn", f"{file.path}: {'; '.join(file.problems)}. Only whole records are imported.")

    async def _parse(self, batch: list[Capture | str], bookmark: Bookmark) -> None:
        captures = [record for record in batch if isinstance(record, Capture)]
        leases = await self._run.call(ImportInterface.admit, [capture.url for capture in captures])
        self.counts.update(reason for reason in (*batch, *leases) if isinstance(reason, str))
        pages = [
            (self._parsers.read(lease, capture.reply), capture.fetched_at)
            for capture, lease in zip(captures, leases, strict=True)
            if isinstance(lease, Lease)
        ]
        self._parsing.append(_Parsing(pages, bookmark))
        if len(self._parsing) > _BATCHES_AHEAD:
            await self._store_oldest()

    async def _store_oldest(self) -> None:
        pages, bookmark = self._parsing.popleft()
        results = []
        for parsing, fetched_at in pages:
            result, page = await parsing
            results.append(PackedResult(result._replace(fetched_at=fetched_at), page))
        await self._stored()
        self._storing = asyncio.ensure_future(self._run.call(ImportInterface.store, results, bookmark))

    async def _stored(self) -> None:
        if self._storing:
            self.counts += await self._storing
            self._storing = None

    def _interrupt(self) -> None:
        """A second signal ends the import at once, which loses nothing either."""
        self.interrupted = True
        for number in _STOP_SIGNALS:
            asyncio.get_running_loop().remove_signal_handler(number)

    def _show_progress(self) -> None:
        if (now := time.monotonic()) >= self._shown_at + _PROGRESS_SECONDS:
            self._shown_at, records = now, self.counts.total()
            share = sum(file.bytes_read for file in self._files) / sum(file.size for file in self._files)
            pace = f"{records / (now - self._began):,.0f} a second"
            self._console.say(f"{share:.0%} read: {counted(records, 'record')}, {pace}, {self.counts[STORED]:,} stored")

    def _tell(self, level: str, text: str) -> None:
        self._console.say(f"warning: {text}" if level == "warn" else text)


def _next_batch(records: Iterator[Capture | str]) -> tuple[list[Capture | str], bool]:
    """Also whether the file has ended."""
    batch, size = [], 0
    for record in records:
        batch.append(record)
        size += len(record.reply.body) if isinstance(record, Capture) else 0
        if len(batch) == _BATCH_RECORDS or size > _BATCH_BYTES:
            return batch, False
    return batch, True
