"""Run a `scrapy` command and its helpers in new processes that have their libraries loaded already.

Loading takes most of a small crawl's time. Tests that use `User.start` still start every process cold.
"""

import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from pathlib import Path
from types import SimpleNamespace

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["tests.warm_process"])


def run_scrapy(words, folder, env, stdin, timeout):
    """Returns the exit code and what it wrote to stdout and stderr."""
    with tempfile.TemporaryDirectory() as scratch:
        streams = [Path(scratch, name) for name in ("in", "out", "err")]
        streams[0].write_text(stdin)
        process = _context.Process(target=_become_scrapy, args=(words, folder, env, streams))
        process.start()
        try:
            process.join(timeout)
            assert process.exitcode is not None, f"scrapy {words[0]} took over {timeout} s"
        finally:
            process.kill()
        return process.exitcode, streams[1].read_text(), streams[2].read_text()


def _become_scrapy(words, folder, env, streams):
    from scrapy.cmdline import execute

    from focuscrawl.runtime import helper

    for descriptor, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND), descriptor)
    sys.stdin = os.fdopen(0)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    sys.path.insert(0, str(folder))
    sys.argv, sys.dont_write_bytecode = ["scrapy", *words], False
    helper.subprocess = SimpleNamespace(Popen=_start_helper, DEVNULL=subprocess.DEVNULL)
    execute()


def _start_helper(command, **options):
    if threading.active_count() > 1:  # A fork could inherit a lock that another thread holds.
        return subprocess.Popen(command, **options)
    return _ForkedHelper(*command[3:5])


class _ForkedHelper:
    def __init__(self, descriptor, target):
        from focuscrawl.runtime.helper_main import serve

        self._pid, self._code = os.fork(), None
        if not self._pid:
            try:
                signal.set_wakeup_fd(-1)
                os.closerange(3, int(descriptor))
                os.closerange(int(descriptor) + 1, 1024)
                serve(descriptor, target)
            except BaseException:
                traceback.print_exc()
            os._exit(0)

    def poll(self):
        return self.wait(os.WNOHANG)

    def wait(self, flags=0):
        if self._code is None and (ended := os.waitpid(self._pid, flags))[0]:
            self._code = os.waitstatus_to_exitcode(ended[1])
        return self._code

    def kill(self):
        if self.poll() is None:
            os.kill(self._pid, signal.SIGKILL)
