"""The Scrapy side of a run: it carries results to the crawl's helper process, and scores, leases and items back."""

import asyncio
import logging
import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from focuscrawl.config.arguments import Arguments, parse_arguments
from focuscrawl.config.options import Options, read_options
from focuscrawl.core.errors import FAILURE_LOGGER, FocusError, program
from focuscrawl.core.records import Lease, PageScores
from focuscrawl.crawl.messages import Delivery, Exchange, ExchangeReply, RunConfig, RunInterface, Summary
from focuscrawl.crawl.packed import PackedResult
from focuscrawl.download.request_state import REQUEST_STATE, RequestState, reply_of
from focuscrawl.output.console import Console, summary_lines
from focuscrawl.runtime.connection_settings import prepare_connections, signed_in_domains
from focuscrawl.runtime.feed_settings import prepare_feeds
from focuscrawl.runtime.helper import RUN, HelperDied, HelperProcess
from focuscrawl.runtime.item_output import ItemOutput
from focuscrawl.runtime.parser_pool import ParserPool
from focuscrawl.runtime.spider_requests import SpiderRequests
from focuscrawl.web.locating.urls import hide_passwords

logger = logging.getLogger("focuscrawl")
Dispatch = Callable[[Lease], RequestState]
_CALLBACK_POLL_SECONDS = 0.01
_STARTING_SECONDS = 10


class Session:
    arguments: Arguments
    options: Options
    config: RunConfig

    def __init__(self, crawler: Crawler, topic: str) -> None:
        self._crawler, settings = crawler, crawler.settings
        self.failure: Exception | None = None
        self.keep_old_feeds = True
        self.active = self.closed = False
        self.spider_requests = SpiderRequests(crawler)
        self.with_link_scores = False
        live = settings.get("LOG_LEVEL") in ("WARNING", "ERROR") or bool(settings.get("LOG_FILE"))
        self._console = Console(topic, settings.getbool("LOG_ENABLED"), live)
        self._output = ItemOutput(crawler)
        self._open: dict[int, RequestState] = {}  # By lease key, until the run has its result.
        self._results: list[PackedResult] = []
        self._wake = asyncio.Event()
        self._run: HelperProcess[RunInterface] | None = None
        self._pump: asyncio.Task[None] | None = None
        self._summary: Summary | None = None
        self._opened = self._stopping = False
        self._ending = ""
        crawler.signals.connect(self._close, signals.engine_stopped)

    def prepare(self, mode: str, given: dict[str, Any], own_start: bool) -> None:
        """Check the arguments and settings, and start the helper processes."""
        try:
            self.arguments = replace(
                parse_arguments(mode, given), own_start=own_start, signed_in=signed_in_domains(self._crawler.settings)
            )
            self.options = read_options(self._crawler.settings)
            self._replay = prepare_feeds(self._crawler.settings, own_items=self.with_link_scores)
            for warning in prepare_connections(self._crawler.settings, self.options):
                self.tell("warn", warning)
        except FocusError as error:
            self.failure = error
            return
        self._run = HelperProcess(RUN, self.tell)
        self._parsers = ParserPool(self.options.focus_parse_timeout)

    def start(self, dispatch: Dispatch) -> None:
        self.active = self.failure is None
        if self.active:
            self._pump = asyncio.ensure_future(self._keep_exchanging(dispatch))

    def judge_and_score(self, response: Response) -> "asyncio.Future[PageScores] | PageScores":
        """Send a response to be parsed, judged and stored, which ends its lease. PriorityMiddleware calls this."""
        state: RequestState | None = response.meta.get(REQUEST_STATE)
        if state is None:
            return PageScores()
        if state.scores is None:
            state.scores = asyncio.get_running_loop().create_future()
            self._parsers.read(state.lease, reply_of(response)).add_done_callback(
                lambda read: self._parsed(state, read)
            )
        return state.scores

    def scores_of(self, state: RequestState) -> "asyncio.Future[PageScores]":
        """The scores that PriorityMiddleware has asked for. The run fails if it has not."""
        if state.scores is not None:
            return state.scores
        self.fail(FocusError("a subclass of PriorityMiddleware must call super().process_spider_input(response)"))
        return self.end_with_error(state, IgnoreRequest())

    def end_with_error(self, state: RequestState, error: BaseException | None) -> "asyncio.Future[PageScores]":
        if state.scores is None:
            state.scores = asyncio.get_running_loop().create_future()
            self._commit(PackedResult(state.failed(error)))
        return state.scores

    def wake(self) -> None:
        self._wake.set()

    def fail(self, error: Exception) -> None:
        self.failure = self.failure or error
        self.wake()

    def tell(self, level: str, text: str) -> None:
        self._console.say(f"warning: {text}" if level == "warn" else text)
        if self._crawler.settings.get("LOG_FILE"):
            logger.warning("%s", hide_passwords(text))

    async def stop(self) -> None:
        """Deliver all that is held. Called once no request is open any more, while the pipelines still are."""
        if self._stopping:
            return
        self._stopping = True
        self.wake()
        if self._pump and not (self._opened or self.failure):
            self.fail(FocusError("interrupted while starting; nothing is lost"))
            self._helper.interrupt()
        if self._pump:
            await self._pump
        if self._opened and not self.failure:
            try:
                await self._deliver((await self._exchange(may_lease=False)).deliveries)
                while not self.failure and (deliveries := await self._helper.call(RunInterface.flush)):
                    await self._deliver(deliveries)
            except (FocusError, HelperDied, RuntimeError) as error:
                self.fail(error)

    async def finish(self, reason: str) -> None:
        await self.stop()
        if self._opened and not self.failure:
            try:
                self._summary = summary = await self._helper.call(RunInterface.finish, self._ending or reason)
            except (FocusError, HelperDied, RuntimeError) as error:
                return self.fail(error)
            self.keep_old_feeds &= bool(summary.failure) or not summary.has_pages
            if summary.failure:
                self.fail(FocusError(summary.failure))

    @property
    def _helper(self) -> HelperProcess[RunInterface]:
        assert self._run
        return self._run

    def _parsed(self, state: RequestState, read: "asyncio.Future[PackedResult]") -> None:
        if isinstance(error := read.exception(), Exception):
            self.fail(error)
            self._commit(PackedResult(state.failed(IgnoreRequest())))
        else:
            result, page = read.result()
            self._commit(PackedResult(state.completed(result), page))

    def _commit(self, packed: PackedResult) -> None:
        """Results that arrive while the helper is busy share its next transaction."""
        self._results.append(packed)
        self._crawler.stats.inc_value(f"focus/outcome/{packed.result.outcome.name.lower()}")
        self.wake()
        if not self.active:
            self._stop_waiting()

    async def _keep_exchanging(self, dispatch: Dispatch) -> None:
        try:
            self.config = await self._open_run()
            self._opened = True
            self._parsers.configure(self.config, self.options.robotstxt_user_agent)
            while not (self._ending or self._stopping or self.failure):
                reply = await self._exchange()
                for lease in reply.leases:
                    self._open[lease.key] = dispatch(lease)
                await self._deliver(reply.deliveries)
                await (self._consider_ending(reply.ending) if reply.ending else self._sleep(reply.wait))
        except Exception as error:
            self.fail(error)
        self.active = False
        self._stop_waiting()
        if not self._stopping:  # Not awaited: closing waits for this task.
            reason = "failed" if self.failure else "finished"
            self._closing = asyncio.ensure_future(self._crawler.engine.close_spider_async(reason=reason))

    async def _open_run(self) -> RunConfig:
        opening = asyncio.ensure_future(
            self._helper.call(RunInterface.open, self.arguments, self.options, self._replay)
        )
        for waited in count(_STARTING_SECONDS, _STARTING_SECONDS):
            if (await asyncio.wait([opening], timeout=_STARTING_SECONDS))[0]:
                break
            self._console.say(f"Still starting after {waited} s: reading the seeds, the examples and the stored crawl.")
        return opening.result()

    async def _exchange(self, may_lease: bool = True) -> ExchangeReply:
        results, self._results = self._results, []
        own, self.spider_requests.unsent = self.spider_requests.unsent, []
        self._wake.clear()
        given = Exchange(results, own, may_lease, self.with_link_scores, self._output.awaited(), self._parsers.backlog)
        reply = await self._helper.call(RunInterface.exchange, given)
        for (result, _), scores in zip(results, reply.scores, strict=True):
            _resolve(self._open.pop(result.lease.key, None), scores)
        if reply.progress:
            self._console.progress(reply.progress)
        return reply

    async def _sleep(self, seconds: float) -> None:
        if self._wake.is_set():
            return
        timer = asyncio.get_running_loop().call_later(seconds, self.wake)
        await self._wake.wait()
        timer.cancel()
        if self._engine_is_idle():  # A middleware has dropped these requests, so their leases would never end.
            for state in self._open.values():
                self.end_with_error(state, IgnoreRequest())

    async def _consider_ending(self, ending: str) -> None:
        """End the run once the callbacks have finished, unless they have yielded more requests."""
        while not (self._engine_is_idle() or self.spider_requests.unsent or self._stopping or self.failure):
            await asyncio.sleep(_CALLBACK_POLL_SECONDS)
        if not self.spider_requests.unsent:
            self._ending = ending

    def _engine_is_idle(self) -> bool:
        active, self.active = self.active, False  # While it is set, the scheduler reports pending requests.
        try:
            return self._crawler.engine.running and self._crawler.engine.spider_is_idle()
        finally:
            self.active = active

    def _stop_waiting(self) -> None:
        """Release the responses that wait for scores, as the engine cannot close before them."""
        for state in self._open.values():
            _resolve(state, PageScores(will_retry=True))

    async def _deliver(self, deliveries: list[Delivery]) -> None:
        if deliveries:
            self.keep_old_feeds = False
            await self._output.deliver(deliveries)

    async def _close(self) -> None:
        """Close the run after the feeds, so that a refresh forgets only changes that were written."""
        self._console.close()
        self.closed = self._summary is not None
        if self._run:
            with suppress(FocusError, HelperDied):
                if self._summary and not self.failure:
                    self._summary.changes = await self._run.call(RunInterface.feeds_written)
                if self._opened:
                    await self._run.call(RunInterface.close, bool(self._summary and self._summary.failure))
            self._run.stop()
            self._parsers.stop()
        if self._summary and not self.failure:
            feeds = [str(uri) for uri in self._crawler.settings.getdict("FEEDS")]
            state = ["--state", self.arguments.state] if self.arguments.state else []
            command = shlex.join([program(), "export", self.arguments.topic, *state, "-O", "items.jsonl"])
            for line in summary_lines(self._summary, feeds, command):
                self.tell("say", line)
        elif self.failure:
            logging.getLogger(FAILURE_LOGGER).error("The crawl failed: %s", hide_passwords(str(self.failure)))


def _resolve(state: RequestState | None, scores: PageScores) -> None:
    if state and state.scores and not state.scores.done():
        state.scores.set_result(scores)
