"""What heavy pages, long sitemaps and a very large state cost.

python -m benchmarks.heavy pages
python -m benchmarks.heavy sitemap [--semantic]
python -m benchmarks.heavy state [--urls 10000000]
"""

import argparse
import gzip
import os
import random
import re
import sqlite3
import tempfile
import time
from contextlib import closing, suppress
from itertools import pairwise
from pathlib import Path

from benchmarks.generated import Server, finish, start_crawl, text
from benchmarks.scale import TOPIC, endless_web, memory_mib
from benchmarks.webs import SHARED
from focuscrawl.store.queue.urls import URL_COLUMNS

NO_DELAY: dict[str, object] = {"DOWNLOAD_DELAY": 0}
HOSTS = 2000


def cpu_seconds(pid: int) -> float:
    """Of a running process and its helpers."""
    total = 0.0
    with suppress(OSError):
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        total = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        total += sum(map(cpu_seconds, map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())))
    return total


def watch(server: Server, budget: int, settings: dict[str, object], **arguments: object) -> str:
    """Crawl, and describe the cost of the pages after the first quarter."""
    server.hits.clear()
    began, marks, peak = time.monotonic(), [], 0.0
    crawl = start_crawl(settings, Path(str(arguments["state"]), "items.jsonl"), budget=budget, **arguments)
    while len(server.hits) < budget and crawl.poll() is None:
        peak = max(peak, memory_mib(crawl.pid))
        marks += [(len(server.hits), cpu_seconds(crawl.pid))] if len(server.hits) > budget / 4 else []
        time.sleep(0.2)
    finish(crawl)
    (first, before), (last, after) = marks[0], marks[-1]
    pause = max(later - earlier for (earlier, _), (later, _) in pairwise(server.hits[20:]))
    return (
        f"{1000 * (after - before) / (last - first):.1f} ms of CPU a page, {peak:.0f} MiB, "
        f"first request after {server.hits[0][0] - began:.1f} s, longest pause {pause:.2f} s"
    )


def pages(folder: Path) -> None:
    """Each real page comes six times, with other words in each paragraph so that it is no duplicate."""
    paths = sorted((SHARED / "cases/articles/html").glob("*.gz"))
    bodies = [gzip.decompress(path.read_bytes()).decode("utf-8", "replace") for path in paths]
    bodies = [re.sub(r"<base\b|http-equiv", "<x", body) for body in bodies]
    chance, count = random.Random(0), 6 * len(bodies)
    served = [
        re.sub("</p>", lambda _: f" {text(chance, 0, 15)}</p>", bodies[number % len(bodies)]).encode()
        for number in range(count)
    ]
    server = Server(
        lambda path: ("text/html; charset=utf-8", served[int(path[3:])]) if path[:3] == "/a/" else None, len(bodies)
    )
    seeds = folder / "seeds.txt"
    seeds.write_text("\n".join(server.url(number % len(bodies), f"/a/{number}") for number in range(count)))
    print(watch(server, count, NO_DELAY, topic="politics", seeds=seeds, scope="seeds", state=folder))


def sitemap(folder: Path, semantic: bool) -> None:
    """The crawl has other pages to fetch while it takes in 50,000 URLs."""
    chance = random.Random(0)

    def respond(path: str) -> tuple[str, bytes]:
        links = "".join(f'<a href="/{chance.getrandbits(30)}">{text(chance, 1, 3)}</a>' for _ in range(2))
        if len(server.hits) > 60:
            links += f'<a href="{server.url(1, "/map.xml")}">{TOPIC}</a>'
        return "text/html", listing if path == "/map.xml" else f"<p>{text(chance, 1, 150, TOPIC)}</p>{links}".encode()

    server = Server(respond, 2)
    urls = (server.url(1, "/" + text(chance, 2, 6).replace(" ", "-")) for _ in range(50_000))
    entries = "".join(f"<url><loc>{url}</loc><lastmod>2024-05-06</lastmod></url>" for url in urls)
    listing = f"<urlset>{entries}</urlset>".encode()
    print(
        watch(server, 500, {"DOWNLOAD_DELAY": 0.05}, topic=TOPIC, seeds=server.url(0), state=folder, semantic=semantic)
    )
    with closing(sqlite3.connect(folder / "crawl.sqlite")) as db:
        print(f"{db.execute('SELECT count(*) FROM urls').fetchone()[0]:,} URLs were known at the end")


def state(folder: Path, most: int) -> None:
    """A real crawl's queue is padded with copies of its own rows under new URLs, and the crawl is resumed."""
    server = endless_web(HOSTS)
    finish(start_crawl(NO_DELAY, topic=TOPIC, seeds=server.url(0), budget=2000, state=folder))
    for known in (100_000, most):
        _pad(folder / "crawl.sqlite", known)
        os.sync()  # Or the crawl would wait for the padding to reach the disk.
        print(f"{known:,} URLs:", watch(server, 3000, NO_DELAY, topic=TOPIC, state=folder), flush=True)
    print(f"{(folder / 'crawl.sqlite').stat().st_size >> 20} MiB on disk")


def _pad(path: Path, known: int) -> None:
    columns = [*URL_COLUMNS.replace("urls.", "").split(", ")[2:], "state", "priority"]
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF; PRAGMA cache_size = -3000000")
        missing = known - db.execute("SELECT count(*) FROM urls").fetchone()[0]
        db.execute("CREATE TEMP TABLE model AS SELECT * FROM urls WHERE state = 'queued' LIMIT 20000")
        db.execute(
            f"""WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {missing})
            INSERT OR IGNORE INTO urls (id, url, {", ".join(columns)})
            SELECT n * {(2**63 - 1) // (missing + 1)}, rtrim(url, '0123456789') || (n + {known}) || substr(url, -3),
            {", ".join(columns)} FROM numbers CROSS JOIN model WHERE model.rowid = n % 20000 + 1"""
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=("pages", "sitemap", "state"))
    parser.add_argument("--semantic", action="store_true")
    parser.add_argument("--urls", type=int, default=10_000_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if args.what == "pages":
            pages(Path(scratch))
        elif args.what == "sitemap":
            sitemap(Path(scratch), args.semantic)
        else:
            state(Path(scratch), args.urls)


if __name__ == "__main__":
    main()
