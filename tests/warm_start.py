"""Run a `scrapy` command in a new process that has its libraries loaded already. That halves the time of a test."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

_LIBRARIES = [
    "scrapy.cmdline",
    "scrapy.crawler",
    "scrapy.core.engine",
    "scrapy.core.downloader.handlers.http11",
    "sklearn.linear_model",
    "tldextract",
]
_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(_LIBRARIES)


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

    for descriptor, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND), descriptor)
    sys.stdin = os.fdopen(0)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    sys.path.insert(0, str(folder))
    sys.argv, sys.dont_write_bytecode = ["scrapy", *words], False
    execute()
