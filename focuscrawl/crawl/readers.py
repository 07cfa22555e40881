"""A few helper processes that read replies, replaced when one hangs or crashes."""

import asyncio
import os
from typing import Any

from focuscrawl.crawl.worker import Worker, WorkerDied
from focuscrawl.records import Lease, Outcome, Reply, Result

_TARGET = "focuscrawl.crawl.reader:Reader"
_MAX_READERS = min(4, max(2, (os.cpu_count() or 2) - 1))


class Readers:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._configuration: tuple[Any, ...] = ()
        self._all = [Worker(_TARGET)]  # It loads its libraries while the crawl opens.
        self._idle = list(self._all)
        self._configured: set[Worker] = set()
        self._slots = asyncio.Semaphore(_MAX_READERS)

    def configure(self, *configuration: object) -> None:
        self._configuration = configuration

    async def read(self, lease: Lease, reply: Reply) -> Result:
        async with self._slots:
            if not self._idle:
                self._all.append(Worker(_TARGET))
                self._idle.append(self._all[-1])
            worker = self._idle.pop()
            try:
                if worker not in self._configured:
                    await worker.call("configure", *self._configuration)
                    self._configured.add(worker)
                result: Result = await worker.call("read", lease, reply, timeout=self._timeout)
            except WorkerDied as death:
                self._all.remove(worker)
                worker.stop()
                return Result(lease, Outcome.UNREADABLE, f"parser {death}", reply._replace(body=b""))
            self._idle.append(worker)
            return result

    def stop(self) -> None:
        for worker in self._all:
            worker.stop()
