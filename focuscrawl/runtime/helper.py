"""Keep an object in a helper process and call its methods from the reactor without blocking it.

The store and the learner live in one helper and the parsers in others. That uses every core, and a parser that hangs
or crashes takes only its own process with it.
"""

import asyncio
import os
import pickle
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, Concatenate, Generic, ParamSpec, TypeAlias, TypeVar, cast

Interface = TypeVar("Interface")
T = TypeVar("T")
P = ParamSpec("P")
Listener = Callable[[str, str], None]
_Started: TypeAlias = "tuple[subprocess.Popen[bytes], Connection[Any, Any]]"

RUN, PARSER = "focuscrawl.crawl.run:CrawlRun", "focuscrawl.crawl.intake.parser:ResponseParser"
TUNING = {
    # The matrices are small, and BLAS threads would spin against the other processes.
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    # Without these, glibc maps and unmaps memory for every temporary array.
    "MALLOC_MMAP_THRESHOLD_": str(2**21),
    "MALLOC_TRIM_THRESHOLD_": str(2**23),
    "NUMPY_MADVISE_HUGEPAGE": "0",  # Tables by term are mostly empty, and with huge pages that would cost memory.
}
_BOOT = (
    "import sys; sys.path[:] = sys.argv[3:]; from focuscrawl.runtime.helper_main import serve; serve(*sys.argv[1:3])"
)
_started_early: dict[str, _Started] = {}


class HelperDied(Exception):
    def __init__(self, timed_out: bool) -> None:
        super().__init__("timed out" if timed_out else "crashed")
        self.timed_out = timed_out


class HelperProcess(Generic[Interface]):
    """`target` is 'module:Class', a class that implements the interface. One call runs at a time."""

    def __init__(self, target: str, listener: Listener = lambda level, text: None) -> None:
        self._process, self._connection = _started_early.pop(target) if target in _started_early else _start(target)
        self._listener = listener
        self.timeout = 0.0  # CPU seconds after which a call kills the helper; 0 is never.
        self._turn = asyncio.Lock()

    async def call(self, method: Callable[Concatenate[Interface, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """`method` is the interface's own, such as `RunInterface.flush`."""
        async with self._turn:
            try:
                self._connection.send_bytes(
                    pickle.dumps((method.__name__, args, kwargs, self.timeout), pickle.HIGHEST_PROTOCOL)
                )
                while True:
                    await self._readable()
                    kind, value = pickle.loads(self._connection.recv_bytes())
                    if kind == "value":
                        return cast(T, value)
                    if kind == "error":
                        raise value
                    self._listener(kind, value)
            except (EOFError, ConnectionError):
                raise HelperDied(-self._process.wait() in (signal.SIGPROF, signal.SIGALRM)) from None

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def interrupt(self) -> None:
        """Kill the helper, so that the running call raises HelperDied."""
        self._process.kill()

    def stop(self) -> None:
        self._connection.close()
        self._process.kill()
        self._process.wait()

    async def _readable(self) -> None:
        loop, descriptor = asyncio.get_running_loop(), self._connection.fileno()
        ready = loop.create_future()
        loop.add_reader(descriptor, lambda: None if ready.done() else ready.set_result(None))
        try:
            await ready
        finally:
            loop.remove_reader(descriptor)


def start_early(*targets: str) -> None:
    """Start helpers that are about to be needed, so that they load their libraries while this process loads its own."""
    _started_early.update((target, _start(target)) for target in targets)


def _start(target: str) -> _Started:
    ours, theirs = socket.socketpair()
    for end in (ours, theirs):  # So that a batch of pages is handed over without waiting for the other side.
        end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2**20)
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-c", _BOOT, str(theirs.fileno()), target, *map(os.path.abspath, sys.path)],
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            env=TUNING | dict(os.environ),
        )
    return process, Connection(ours.detach())
