"""Pages a second on a web that is slow, beside two peers; and what latency does to the focus.

    python -m benchmarks.slow_web speed [--crawlee PYTHON]
    python -m benchmarks.slow_web focus

The web has 300 hosts that answer in 0.3 to 3 s, and a tenth of them never do. Each crawler is told to wait a second
between requests to a host. PYTHON is an interpreter that has `crawlee[parsel]`.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from statistics import mean

from benchmarks.generated import start_crawl
from benchmarks.scale import TOPIC, endless_web
from benchmarks.webs import SHARED, load_tasks

HOSTS, SEEDS = 300, 5
WARM_UP, WINDOW = 30, 45
LATENCY = 0.3


def speed(crawlee: str | None) -> None:
    chance = random.Random(1)
    server = endless_web(HOSTS)
    server.latencies = [60 if host % 10 == 9 else chance.uniform(0.3, 3) for host in range(HOSTS)]
    homes = [server.url(host, f"/page/{host}") for host in range(HOSTS)]
    peer = Path(__file__).with_name("slow_web_peers.py")
    for name, python in (("focuscrawl", ""), ("scrapy", sys.executable), *([("crawlee", crawlee)] if crawlee else [])):
        server.hits.clear()
        server.hosts_asked.clear()
        with tempfile.TemporaryDirectory() as folder:
            if python:
                crawl = subprocess.Popen(
                    [python, peer, name, str(SEEDS), *homes], cwd=folder, stderr=subprocess.DEVNULL
                )
            else:
                crawl = start_crawl(topic=TOPIC, seeds=",".join(homes[:SEEDS]), budget=20_000, state=folder)
            while crawl.poll() is None and not (
                server.hits and time.monotonic() > server.hits[0][0] + WARM_UP + WINDOW
            ):
                time.sleep(0.5)
            crawl.kill()
            crawl.wait()
            time.sleep(1)
        times = defaultdict(list)
        for (at, _), host in zip(server.hits, server.hosts_asked, strict=False):
            if WARM_UP <= at - server.hits[0][0] < WARM_UP + WINDOW and server.latencies[host] < 60:
                times[host].append(at)
        # The gap from a reply to the next request.
        gaps = [b - a - server.latencies[host] for host, own in times.items() for a, b in pairwise(own)] or [1]
        print(
            f"{name}: {sum(map(len, times.values())) / WINDOW:.1f} pages a second; {mean(gap < 0 for gap in gaps):.0%} "
            f"overlap the request before, {mean(gap < 0.95 for gap in gaps):.0%} follow its reply within a second",
            flush=True,
        )


def focus() -> None:
    sys.path.insert(0, str(SHARED))
    from harvest import score
    from replay import Replay

    arguments = "-a topic={topic} -a seeds={home} -a examples={examples} -a budget={budget} -a state={dir} -O {out}"
    command = [sys.executable, *f"-m scrapy crawl topic {arguments} -s DOWNLOAD_DELAY=0".split()]
    webkb = [task for task in load_tasks("tasks") if task["web"] == "webkb"]
    for name, tasks in (("joined", load_tasks("joined")), ("webkb", webkb)):
        for latency in (0.0, LATENCY):
            web = Replay(tasks[0]["web"], latency=latency)
            found = [score(web, task, start, command)["found"] for task in tasks for start in ("examples", "word")]
            print(f"{name}, {latency} s of latency: found {mean(found):.3f}", *(f"{f:.2f}" for f in found), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=("speed", "focus"))
    parser.add_argument("--crawlee", metavar="PYTHON")
    args = parser.parse_args()
    if args.what == "speed":
        speed(args.crawlee)
    else:
        focus()


if __name__ == "__main__":
    main()
