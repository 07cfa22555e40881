"""Helper processes that read replies, and are replaced when one hangs or crashes."""

import asyncio
import os
from contextlib import suppress

from focuscrawl.core.records import FetchResult, Lease, Outcome, Reply
from focuscrawl.crawl.messages import ParserInterface, RunConfig
from focuscrawl.crawl.packed import PackedResult
from focuscrawl.runtime.helper import PARSER, HelperDied, HelperProcess

_ORDINARY_BYTES = 2**21
_BATCH = 8  # Scoring costs nearly as much for one page as for several, and a batch goes to the store whole.
_MOST_PARSERS = 6
_BACKLOG_FOR_ANOTHER, _LOOK_AGAIN_SECONDS = 8, 0.5

Parser = HelperProcess[ParserInterface]
Job = tuple[Lease, Reply, "asyncio.Future[PackedResult]"]


class ParserPool:
    """Ordinary pages are read in batches. Files and huge pages have a reader of their own, so they hold up nobody."""

    def __init__(self, timeout: float, target: str = PARSER) -> None:
        self._timeout, self._target = timeout, target
        self._spare: list[Parser] = [HelperProcess(target)]  # It loads its libraries while the crawl opens.
        self._workers = list(self._spare)
        self._ordinary: asyncio.Queue[Job] = asyncio.Queue()
        self._heavy: asyncio.Queue[Job] = asyncio.Queue()
        self._lanes: list[asyncio.Task[None]] = []

    @property
    def backlog(self) -> int:
        return self._ordinary.qsize() + self._heavy.qsize()

    def configure(self, config: RunConfig, agent: str, parsers: int = 0) -> None:
        self._config, self._agent = config, agent
        lanes = [
            (queue, size, number == 0)
            for queue, size in ((self._heavy, 1), (self._ordinary, _BATCH))
            for number in range(parsers or _parsers_a_queue())
        ]
        self._lanes = [asyncio.ensure_future(self._serve(*lane)) for lane in lanes]

    def read(self, lease: Lease, reply: Reply) -> "asyncio.Future[PackedResult]":
        future: asyncio.Future[PackedResult] = asyncio.get_running_loop().create_future()
        heavy = len(reply.body) > _ORDINARY_BYTES or reply.body.startswith((b"%PDF", b"PK", b"\x1f\x8b"))
        (self._heavy if heavy else self._ordinary).put_nowait((lease, reply, future))
        return future

    def stop(self) -> None:
        for lane in self._lanes:
            lane.cancel()
        for worker in self._workers:
            worker.stop()

    async def _serve(self, queue: "asyncio.Queue[Job]", size: int, first: bool) -> None:
        """Read the queue's jobs, `size` at a time. Only the first lane starts its process without a backlog."""
        worker: Parser | None = None
        if size > 1 and first:  # Ready before the first page comes.
            with suppress(HelperDied):
                worker = await self._start()
        suspects: list[Job] = []  # A batch that killed its reader is read again one by one.
        while True:
            alone = bool(suspects)
            while not (worker or alone or first) and queue.qsize() < _BACKLOG_FOR_ANOTHER:
                await asyncio.sleep(_LOOK_AGAIN_SECONDS)
            jobs = [suspects.pop()] if alone else [await queue.get()]
            while len(jobs) < size and not alone and not queue.empty() and worker:
                jobs.append(queue.get_nowait())
            try:
                worker = worker or await self._start()
                outcomes = await worker.call(ParserInterface.read_all, [job[:2] for job in jobs])
            except HelperDied as death:
                worker = None
                if len(jobs) > 1 or not (alone or death.timed_out):  # It may have been killed for no fault of the page.
                    suspects = jobs
                    continue
                lease, reply, _ = jobs[0]
                lost = FetchResult(lease, Outcome.UNREADABLE, f"parser {death}", reply._replace(body=b""))
                outcomes = [PackedResult(lost)]
            except Exception as error:
                for _, _, future in jobs:
                    future.set_exception(error)
                continue
            for (_, _, future), result in zip(jobs, outcomes, strict=True):
                future.set_result(result)

    async def _start(self) -> Parser:
        self._workers = [worker for worker in self._workers if worker.alive]
        if not self._spare:
            self._workers.append(HelperProcess(self._target))
        worker = self._spare.pop() if self._spare else self._workers[-1]
        await worker.call(ParserInterface.configure, self._config, self._agent)
        worker.timeout = self._timeout
        return worker


def _parsers_a_queue() -> int:
    """One for each core that Scrapy and the store leave free, and at least one."""
    return max(1, min(usable_cores() - 2, _MOST_PARSERS))


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
