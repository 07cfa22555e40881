"""The Scrapy side of a run: it carries results to the crawl's helper process, and requests and items back."""

import asyncio
import io
import logging
import shlex
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.utils.defer import ensure_awaitable

from focuscrawl.crawl.arguments import Arguments, Options, parse_arguments, read_options
from focuscrawl.crawl.readers import Readers
from focuscrawl.crawl.reports import Delivery, Opening, Summary
from focuscrawl.crawl.worker import Worker, WorkerDied
from focuscrawl.errors import FocusError, program
from focuscrawl.feeds import REPLAYED, prepare_feeds
from focuscrawl.items import ChangeItem, PageItem
from focuscrawl.output.console import Console, summary_lines
from focuscrawl.records import Lease, Result
from focuscrawl.web.urls import hide_passwords

logger = logging.getLogger("focuscrawl")


class Session:
    arguments: Arguments
    options: Options
    opening: Opening
    readers: Readers

    def __init__(self, crawler: Crawler, spider: str, given: dict[str, Any]) -> None:
        self._crawler, settings = crawler, crawler.settings
        self.failure: Exception | None = None
        self.keep_old_feeds = True
        self.active = False
        live = settings.get("LOG_LEVEL") in ("WARNING", "ERROR") or bool(settings.get("LOG_FILE"))
        self.console = Console(str(given.get("topic", "")), settings.getbool("LOG_ENABLED"), live)
        self._results: list[Result] = []
        self._wake = asyncio.Event()
        self._keeper: Worker | None = None
        self._pump: asyncio.Task[None] | None = None
        self._summary: Summary | None = None
        self._opened = self._stopping = False
        self._ending = ""
        crawler.signals.connect(self._close, signals.engine_stopped)
        try:
            self.arguments = parse_arguments(spider, given)
            self.options = read_options(settings)
            self._replay = prepare_feeds(settings)
        except FocusError as error:
            self.failure = error
            return
        self._keeper = Worker("focuscrawl.crawl.run:Run", self._hear)
        self.readers = Readers(self.options.focus_parse_timeout)

    def start(self, dispatch: Callable[[Lease], None]) -> None:
        self.active = self.failure is None
        if self.active:
            self._pump = asyncio.ensure_future(self._run(dispatch))

    def commit(self, result: Result) -> None:
        """Results that arrive while the helper is busy share its next transaction."""
        self._results.append(result)
        self._crawler.stats.inc_value(f"focus/outcome/{result.outcome.name.lower()}")
        self._wake.set()

    def fail(self, error: Exception) -> None:
        self.failure = self.failure or error
        self._wake.set()

    async def stop(self, reason: str) -> None:
        """Called once no request is open any more."""
        self._stopping = True
        self._wake.set()
        if self._pump:
            await self._pump
        if self._opened and not self.failure:
            try:
                await self._finish(reason)
            except (FocusError, WorkerDied, RuntimeError) as error:
                self.fail(error)

    async def _run(self, dispatch: Callable[[Lease], None]) -> None:
        try:
            self.opening = await self._call("open", self.arguments, self.options, self._replay)
            self._opened = True
            self.readers.configure(self.opening.topic, self.opening.media, self.options.robotstxt_user_agent)
            while not (self._ending or self._stopping or self.failure):
                await self._exchange(dispatch)
            if self._ending:
                await self._flush()
        except Exception as error:
            self.fail(error)
        self.active = False
        if not self._stopping:
            # Not awaited: closing waits for this task.
            self._closing = asyncio.ensure_future(self._crawler.engine.close_spider_async(reason=self._reason()))

    async def _exchange(self, dispatch: Callable[[Lease], None]) -> None:
        results, self._results = self._results, []
        self._wake.clear()
        turn = await self._call("exchange", results)
        for lease in turn.leases:
            dispatch(lease)
        await self._deliver(turn.deliveries)
        if turn.progress:
            self.console.progress(turn.progress)
        self._ending = turn.ending
        if not (self._ending or self._wake.is_set()):
            timer = asyncio.get_running_loop().call_later(turn.wait, self._wake.set)
            await self._wake.wait()
            timer.cancel()

    async def _finish(self, reason: str) -> None:
        if not self._ending:
            await self._deliver((await self._call("exchange", self._results, False)).deliveries)
            # Scrapy has closed any pipelines by now, so with those the held pages wait for the next run.
            if not self._crawler.settings.getwithbase("ITEM_PIPELINES"):
                await self._flush()
        self._summary = summary = await self._call("finish", self._ending or reason)
        self.keep_old_feeds &= bool(summary.failure) or not await self._call("has_pages")
        if summary.failure:
            self.fail(FocusError(summary.failure))

    async def _flush(self) -> None:
        while not self.failure and (deliveries := await self._call("flush")):
            await self._deliver(deliveries)

    async def _deliver(self, deliveries: Iterable[Delivery]) -> None:
        for fields, replayed, body in deliveries:
            self.keep_old_feeds = False
            if body:
                await self._upload(fields["path"], body)
            item = ChangeItem(**fields) if "change" in fields else PageItem(**fields)
            setattr(item, REPLAYED, replayed)
            await self._crawler.engine.scraper.start_itemproc_async(item, response=None)

    async def _upload(self, path: str, body: bytes) -> None:
        from scrapy.pipelines.files import FilesPipeline

        location, _, name = path.rpartition("/")
        try:
            FilesPipeline._update_stores(self._crawler.settings)
            storage = FilesPipeline.STORE_SCHEMES[location.partition(":")[0]](location + "/")
            await ensure_awaitable(storage.persist_file(name, io.BytesIO(body), None))  # type: ignore[arg-type]
        except Exception as error:  # Each storage service has errors of its own.
            raise FocusError(f"cannot save a file in FILES_STORE {location}: {error!r}") from error

    async def _close(self) -> None:
        """After the feeds have closed, so that a refresh forgets only changes that were written."""
        self.console.close()
        if self._keeper:
            with suppress(FocusError, WorkerDied):
                if self._summary and not self.failure:
                    self._summary.changes = await self._call("feeds_written")
                if self._opened:
                    await self._call("close", bool(self._summary and self._summary.failure))
            self._keeper.stop()
            self.readers.stop()
        if self._summary and not self.failure:
            feeds = [str(uri) for uri in self._crawler.settings.getdict("FEEDS")]
            state = ["--state", self.arguments.state] if self.arguments.state else []
            command = shlex.join([program(), "export", self.arguments.topic, *state, "-O", "items.jsonl"])
            for line in summary_lines(self._summary, feeds, command):
                self._hear("say", line)
        elif self.failure:
            logger.info("The crawl failed: %s", hide_passwords(str(self.failure)))

    async def _call(self, method: str, *arguments: object) -> Any:
        assert self._keeper
        return await self._keeper.call(method, *arguments)

    def _hear(self, level: str, text: str) -> None:
        self.console.say(f"warning: {text}" if level == "warn" else text)
        if self._crawler.settings.get("LOG_FILE"):
            logger.warning("%s", hide_passwords(text))

    def _reason(self) -> str:
        return "failed" if self.failure else "finished"
