"""Keep an object in a helper process and call its methods from the reactor without blocking it.

The store and the learner live in one helper and the parsers in others. That uses every core, and a parser that hangs
or crashes takes only its own process with it.
"""

import asyncio
import gc
import logging
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, cast

from focuscrawl.core import notices
from focuscrawl.core.errors import FocusError

Interface = TypeVar("Interface")
T = TypeVar("T")
P = ParamSpec("P")
Listener = Callable[[str, str], None]

_BOOT = "import sys; sys.path[:] = sys.argv[3:]; from focuscrawl.runtime.helper import serve; serve(*sys.argv[1:3])"
_LONGEST_WAIT = 3  # Times the CPU limit, on the clock.
_parent: "Connection[Any, Any] | None" = None


class HelperDied(Exception):
    def __init__(self, timed_out: bool) -> None:
        super().__init__("timed out" if timed_out else "crashed")
        self.timed_out = timed_out


class HelperProcess(Generic[Interface]):
    """`target` is 'module:Class', a class that implements the interface. One call runs at a time."""

    def __init__(self, target: str, listener: Listener = lambda level, text: None) -> None:
        ours, theirs = socket.socketpair()
        for end in (ours, theirs):  # So that a batch of pages is handed over without waiting for the other side.
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2**20)
        # The matrices are small, and BLAS threads would spin against the other processes.
        environment = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", **os.environ}
        # Without these, glibc maps and unmaps memory for every temporary array.
        environment = {"MALLOC_MMAP_THRESHOLD_": str(2**21), "MALLOC_TRIM_THRESHOLD_": str(2**23), **environment}
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _BOOT, str(theirs.fileno()), target, *map(os.path.abspath, sys.path)],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=environment,
            )
        self._connection: Connection[Any, Any] = Connection(ours.detach())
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
        """The call that is running raises HelperDied."""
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


class _NoticeForwarder(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _notify("warn" if record.levelno >= logging.WARNING else "say", record.getMessage())


def _notify(kind: str, value: object) -> None:
    assert _parent is not None
    _parent.send_bytes(pickle.dumps((kind, value), pickle.HIGHEST_PROTOCOL))


def serve(descriptor: str, target: str) -> None:
    """The helper's main loop. Ctrl-C is for the parent, which then finishes its business with us."""
    global _parent
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_die_with, args=(os.getppid(),), daemon=True).start()
    _parent = Connection(int(descriptor))
    notices.LOGGER.addHandler(_NoticeForwarder(logging.INFO))
    notices.LOGGER.setLevel(logging.INFO)
    notices.LOGGER.propagate = False
    module, _, name = target.partition(":")
    instance = getattr(import_module(module), name)()
    sys.setswitchinterval(0.0002)  # Or each query waits 5 ms for a thread that is importing scikit-learn.
    # Results are many small tuples with no cycles, which the collector would keep walking for nothing.
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
    with suppress(EOFError, ConnectionError):
        while True:
            method, args, kwargs, timeout = pickle.loads(_parent.recv_bytes())
            _limit_time(timeout)
            try:
                reply = "value", getattr(instance, method)(*args, **kwargs)
            except FocusError as error:
                reply = "error", FocusError(str(error))
            except Exception:
                reply = "error", RuntimeError(traceback.format_exc())
            _limit_time(0)
            _notify(*reply)


def _limit_time(seconds: float) -> None:
    """CPU time counts, so that a busy machine costs no page. The signals are unhandled, and so stop C code too."""
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, _LONGEST_WAIT * seconds)


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.1)
    os._exit(1)
