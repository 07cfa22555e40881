"""A process with the libraries, the models and English loaded, which forks into each `scrapy` command of the tests."""

import gc
import json
import os
import pkgutil
import select
import signal
import socket
import subprocess
import sys
import threading
import traceback
from contextlib import suppress
from importlib import import_module
from types import SimpleNamespace

from scrapy.cmdline import execute

import focuscrawl
from focuscrawl.core.fitted import fitted
from focuscrawl.crawl.intake.parser import ResponseParser
from focuscrawl.focus.text.translation import translations
from focuscrawl.focus.text.word_vectors import word_vectors
from focuscrawl.runtime import helper, helper_main

_PACKAGES = ("scrapy.commands", "scrapy.downloadermiddlewares", "scrapy.spidermiddlewares", "scrapy.extensions")
_LOADED_ON_FIRST_USE = ("scrapy.core.engine", "scipy.linalg", "tldextract", "twisted.internet.asyncioreactor")
_LEFT_OUT = ("browser", "semantic", "splash", "__main__", "statsmailer")


def load():
    for package in (focuscrawl, *map(import_module, _PACKAGES)):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            with suppress(ImportError):
                if not module.name.endswith(_LEFT_OUT):
                    import_module(module.name)
    for name in _LOADED_ON_FIRST_USE:
        import_module(name)
    for model in ("main_text", "guess", "verdict", "chance", "worth"):
        fitted(model)
    ResponseParser()
    word_vectors("en")
    translations(["birds"], "en", {})
    gc.freeze()


def serve(listener):
    """Each connection brings a command with its three streams, and gets its process id and then its exit code."""
    clients = {}
    while True:
        for pid in list(clients):
            if (ended := os.waitpid(pid, os.WNOHANG))[0]:
                with suppress(OSError), clients.pop(pid) as client:
                    client.sendall(b"%d\n" % os.waitstatus_to_exitcode(ended[1]))
        if not select.select([listener], [], [], 0.01)[0]:
            continue
        client = listener.accept()[0]
        streams = socket.recv_fds(client, 1, 3)[1]
        with client.makefile("rb") as lines:
            command = json.loads(lines.readline())
        if not (pid := os.fork()):
            for other in (listener, client, *clients.values()):
                other.close()
            return streams, command
        clients[pid] = client
        client.sendall(b"%d\n" % pid)
        for descriptor in streams:
            os.close(descriptor)


def become_scrapy(streams, words, folder, env):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number, descriptor in enumerate(streams):
        os.dup2(descriptor, number)
        os.close(descriptor)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    sys.path[:0] = [folder, *env["PYTHONPATH"].split(":")]
    sys.argv, sys.dont_write_bytecode = ["scrapy", *words], False
    helper.subprocess = SimpleNamespace(Popen=_start_helper, DEVNULL=subprocess.DEVNULL)
    try:
        execute()
    except SystemExit as end:
        return end.code or 0
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()


def _start_helper(command, **options):
    if threading.active_count() > 1:  # A fork could inherit a lock that another thread holds.
        return subprocess.Popen(command, **options)
    return _ForkedHelper(*command[3:5])


class _ForkedHelper:
    def __init__(self, descriptor, target):
        self._pid, self._code = os.fork(), None
        if not self._pid:
            try:
                signal.set_wakeup_fd(-1)
                os.closerange(3, int(descriptor))
                os.closerange(int(descriptor) + 1, 1024)
                helper_main.serve(descriptor, target)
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


if __name__ == "__main__":
    load()
    streams, command = serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(become_scrapy(streams, *command))  # Taking the libraries apart would cost more than most commands.
