"""Serve a generated web on loopback, and run the real command against it."""

import asyncio
import json
import os
import random
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from wordfreq import top_n_list

from benchmarks.webs import ROOT

Responder = Callable[[str], tuple[str, bytes] | None]  # From a path to a Content-Type and a body.


@cache
def vocabulary(subject: int) -> list[str]:
    """Subject 0 is everyday words; every other one has 60 rarer words of its own."""
    words = [word for word in top_n_list("en", 20_000) if word.isalpha()]
    return words[:2000] if not subject else random.Random(subject).sample(words[4000:], 60)


def text(chance: random.Random, subject: int, length: int, keyword: str = "") -> str:
    words = chance.choices(vocabulary(0), k=length * 2 // 3) + chance.choices(vocabulary(subject), k=length // 3)
    words += [keyword] * (chance.randint(1, 2 + length // 50) if keyword else 0)
    chance.shuffle(words)
    return " ".join(words)


class Server:
    """Host n answers at 127.1.(n // 250).(n % 250 + 1), all on one port."""

    def __init__(self, respond: Responder, hosts: int = 1, latency: float = 0.0) -> None:
        self._respond, self.latency, self.port = respond, latency, 0
        self.hits: list[tuple[float, str]] = []
        self.hosts_asked: list[int] = []  # For each hit.
        self.latencies = [latency] * hosts
        loop = asyncio.new_event_loop()
        self._servers = []
        for host in range(hosts):
            self._servers.append(
                loop.run_until_complete(asyncio.start_server(partial(self._serve, host), _address(host), self.port))
            )
            self.port = self._servers[0].sockets[0].getsockname()[1]
        threading.Thread(target=loop.run_forever, daemon=True).start()

    def url(self, host: int, path: str = "/") -> str:
        return f"http://{_address(host)}:{self.port}{path}"

    async def _serve(self, host: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1")
                path, answer = head.split(" ", 2)[1], None
                if path not in ("/robots.txt", "/.well-known/tdmrep.json"):
                    self.hits.append((time.monotonic(), path))
                    self.hosts_asked.append(host)
                    answer = self._respond(path)
                await asyncio.sleep(self.latencies[host])
                status, (kind, body) = ("200 OK", answer) if answer else ("404 Not Found", ("text/plain", b""))
                writer.write(
                    f"HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
                )
                if "connection: close" in head.lower():
                    break
        writer.close()


def start_crawl(
    settings: dict[str, object] | None = None, out: Path | None = None, folder: Path = ROOT, /, **arguments: object
) -> subprocess.Popen[bytes]:
    words = [word for name, value in arguments.items() for word in ("-a", f"{name}={value}")]
    words += [word for name, value in (settings or {}).items() for word in ("-s", f"{name}={value}")]
    command = [sys.executable, "-m", "scrapy", "crawl", "topic", "--nolog", *words, *(("-O", str(out)) if out else ())]
    environment = {"PYTHONPATH": str(ROOT), **os.environ, "SCRAPY_SETTINGS_MODULE": "focuscrawl.settings"}
    return subprocess.Popen(command, cwd=folder, env=environment)


def finish(*processes: subprocess.Popen[bytes]) -> None:
    if any([process.wait() for process in processes]):  # noqa: C419  Wait for all of them.
        raise SystemExit("a crawl failed")


def read_items(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def _address(host: int) -> str:
    return f"127.1.{host // 250}.{host % 250 + 1}"
