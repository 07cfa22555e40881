"""Run `scrapy` commands in forks of tests/warm_server.py, as loading libraries takes most of a small crawl's time."""

import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

_ADDRESS = "FOCUSCRAWL_TEST_WARM_SERVER"


@contextmanager
def warm_server(root):
    """One serves all of pytest's workers, which inherit its address."""
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        os.environ[_ADDRESS] = str(Path(folder, "socket"))
        listener.bind(os.environ[_ADDRESS])
        listener.listen()
        command = [sys.executable, "-m", "tests.warm_server", str(listener.fileno())]
        streams = dict.fromkeys(("stdin", "stdout"), subprocess.DEVNULL)
        with subprocess.Popen(command, cwd=root, pass_fds=[listener.fileno()], **streams) as server:
            listener.close()
            try:
                yield
            finally:
                server.kill()


class WarmCommand:
    """What the tests use of subprocess.Popen. `stderr` can be read line by line."""

    def __init__(self, words, folder, env, stdin=""):
        self._out, (reading, writing) = tempfile.TemporaryFile("w+"), os.pipe()  # noqa: SIM115
        self._server, self.stderr, self.returncode = socket.socket(socket.AF_UNIX), os.fdopen(reading), None
        self._server.connect(os.environ[_ADDRESS])
        with tempfile.TemporaryFile("w+") as given:
            given.write(stdin)
            given.seek(0)
            socket.send_fds(self._server, [b" "], [given.fileno(), self._out.fileno(), writing])
        os.close(writing)
        self._server.sendall(json.dumps([words, str(folder), env]).encode() + b"\n")
        self.pid = self._next_number()

    def poll(self):
        if self.returncode is None and select.select([self._server], [], [], 0)[0]:
            self.returncode = self._next_number()
        return self.returncode

    def communicate(self, timeout=None):
        """What it has written to stdout and stderr, once it has ended. After `timeout`, it is killed."""
        watchdog = threading.Timer(timeout or threading.TIMEOUT_MAX, self.kill)
        watchdog.start()
        with self.stderr, self._out, self._server:
            err = self.stderr.read()
            overdue = watchdog.finished.is_set()
            watchdog.cancel()
            self.returncode = self._next_number() if self.returncode is None else self.returncode
            assert not overdue, f"the command took over {timeout} s"
            self._out.seek(0)
            return self._out.read(), err

    def send_signal(self, number):
        if self.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def _next_number(self):
        with self._server.makefile("rb", buffering=0) as lines:
            return int(lines.readline())
