"""Speed, memory and resuming as a crawl grows.

python -m benchmarks.scale [--pages 100000]
"""

import argparse
import asyncio
import json
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

from benchmarks.generated import Server, finish, start_crawl, text
from benchmarks.webs import ROOT

TOPIC = "gardening"
SUBJECTS = 8


class Heartbeat:
    """A Scrapy extension that writes down the reactor's longest pause."""

    def __init__(self, path: str) -> None:
        self._path, self._longest = Path(path), 0.0
        asyncio.get_event_loop().call_later(3, lambda: self._beat(time.monotonic()))

    @classmethod
    def from_crawler(cls, crawler: Any) -> Self:
        return cls(crawler.settings["HEARTBEAT_FILE"])

    def _beat(self, due: float) -> None:
        if (late := time.monotonic() - due) > self._longest:
            self._longest = late
            self._path.write_text(str(late))
        asyncio.get_event_loop().call_later(0.02, self._beat, time.monotonic() + 0.02)


def endless_web(hosts: int, latency: float = 0.0) -> Server:
    """Page n has 300 words on subject n % 8 and 14 links to random hosts, of which 12 are new."""

    def respond(path: str) -> tuple[str, bytes] | None:
        if "." in path:  # A guess at a sitemap, or the like.
            return None
        number = int(path.rpartition("/")[2] or 0)
        chance = random.Random(number)

        def words(page: int, length: int) -> str:
            return text(chance, page % SUBJECTS + 1, length, TOPIC if page % SUBJECTS == 0 and length > 5 else "")

        targets = [chance.randrange(10**12) for _ in range(12)] + [chance.randrange(3000) for _ in range(2)]
        targets[:3] = [target - target % SUBJECTS + number % SUBJECTS for target in targets[:3]]
        links = "".join(
            f'<p>{words(number, 21)} <a href="{server.url(target // SUBJECTS % hosts, f"/page/{target}")}">'
            f"{words(target, 3)}</a></p>"
            for target in targets
        )
        return "text/html; charset=utf-8", f"<html lang=en><title>{words(number, 4)}</title>{links}".encode()

    server = Server(respond, hosts, latency)
    return server


def memory_mib(pid: int) -> float:
    """Resident memory of a process and its helpers. Pages that they share count once for each."""
    total = 0.0
    with suppress(OSError):
        total = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) / 256
        total += sum(map(memory_mib, map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())))
    return total


def growth(pages: int, folder: Path) -> None:
    server, step = endless_web(2000), pages // 10
    settings: dict[str, object] = {"DOWNLOAD_DELAY": 0, "HEARTBEAT_FILE": folder / "pause"}
    settings["EXTENSIONS"] = json.dumps({"benchmarks.scale.Heartbeat": 0})
    crawl = start_crawl(settings, folder / "items.jsonl", topic=TOPIC, seeds=server.url(0), budget=pages, state=folder)
    for end in range(step, pages + 1, step):
        peak = 0.0
        while len(server.hits) < end and crawl.poll() is None:
            peak = max(peak, memory_mib(crawl.pid))
            time.sleep(0.5)
        times = [at for at, _ in server.hits[end - step : end]]
        rate = step / (times[-1] - times[0])
        stall = max(later - earlier for earlier, later in pairwise(times))
        print(
            f"{end:7,} pages: {rate:4.0f} a second, {peak:4.0f} MiB, longest stall {stall:.2f} s",
            flush=True,
        )
    finish(crawl)
    known = sqlite3.connect(folder / "crawl.sqlite").execute("SELECT count(*) FROM urls").fetchone()[0]
    print(f"{known:,} known URLs, {(folder / 'crawl.sqlite').stat().st_size >> 20} MiB on disk")
    print(f"longest pause of the reactor: {1000 * float((folder / 'pause').read_text()):.0f} ms")
    started = time.monotonic()
    finish(start_crawl({"DOWNLOAD_DELAY": 0}, topic=TOPIC, budget=1, state=folder))
    print(f"first request of a resume: {server.hits[-1][0] - started:.1f} s")
    for command in (
        ["status"],
        ["report", "-O", str(folder / "report.html")],
        ["export", "-O", str(folder / "all.jsonl")],
    ):
        started = time.monotonic()
        words = [sys.executable, "-m", "scrapy", *command, TOPIC, "--state", str(folder)]
        subprocess.run(words, cwd=ROOT, check=True, capture_output=True)
        print(f"scrapy {command[0]}: {time.monotonic() - started:.1f} s")


def throughput(server: Server, workers: int, budget: int, state: object) -> float:
    """Pages a second with default settings, over the middle half of the requests."""
    server.hits.clear()
    server.hosts_asked.clear()
    finish(*(start_crawl(topic=TOPIC, seeds=server.url(0), budget=budget, state=state) for _ in range(workers)))
    middle = server.hits[len(server.hits) // 4 : 3 * len(server.hits) // 4]
    repeats = len(server.hits) - len(
        {(host, path) for host, (_, path) in zip(server.hosts_asked, server.hits, strict=True)}
    )
    rate = len(middle) / (middle[-1][0] - middle[0][0])
    print(
        f"{workers} worker(s), {server.latency:.1f} s latency: {rate:.0f} pages a second, {repeats} fetched twice",
        flush=True,
    )
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)

    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="an empty folder in which to keep the crawl")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        growth(args.pages, args.keep or Path(scratch))


if __name__ == "__main__":
    main()
