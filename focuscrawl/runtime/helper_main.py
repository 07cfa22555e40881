"""What runs inside a helper process."""

import gc
import logging
import os
import pickle
import signal
import threading
import time
import traceback
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

from focuscrawl.core import notices
from focuscrawl.core.errors import FocusError

_LONGEST_WAIT = 3  # Times the CPU limit, on the clock.
_parent: "Connection[Any, Any] | None" = None


class _NoticeForwarder(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _notify("warn" if record.levelno >= logging.WARNING else "say", record.getMessage())


def _notify(kind: str, value: object) -> None:
    assert _parent is not None
    _parent.send_bytes(pickle.dumps((kind, value), pickle.HIGHEST_PROTOCOL))


def serve(descriptor: str, target: str) -> None:
    """The helper's main loop. It ignores Ctrl-C, as the parent still needs it to end the run cleanly."""
    global _parent
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_die_with, args=(os.getppid(),), daemon=True).start()
    _parent = Connection(int(descriptor))
    notices.LOGGER.addHandler(_NoticeForwarder(logging.INFO))
    notices.LOGGER.setLevel(logging.INFO)
    notices.LOGGER.propagate = False
    gc.disable()  # Importing makes many objects and no garbage.
    module, _, name = target.partition(":")
    instance = getattr(import_module(module), name)()
    # Results are many small tuples with no cycles, which the collector would keep walking for nothing.
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
    gc.enable()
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
    """Kill this process after so much CPU time; 0 is never. The signals are unhandled, so they stop C code too."""
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, _LONGEST_WAIT * seconds)


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.1)
    os._exit(1)
