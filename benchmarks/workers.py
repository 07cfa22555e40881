"""Workers on PostgreSQL: their throughput, what they learn from each other, and what a page costs the database.

python -m benchmarks.workers throughput|sharing|cost URL
"""

import argparse
import sys
import time
from statistics import mean
from urllib.parse import unquote

import psycopg

from benchmarks.generated import finish, start_crawl
from benchmarks.scale import TOPIC, endless_web, throughput
from benchmarks.webs import SHARED, load_tasks


def fresh_database(url: str) -> str:
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("DROP DATABASE IF EXISTS focuscrawl_benchmark")
        connection.execute("CREATE DATABASE focuscrawl_benchmark")
    return f"{url.rpartition('/')[0]}/focuscrawl_benchmark"


def sharing(url: str) -> None:
    """`found` on webkb from examples, with one worker and with three that split the same budget."""
    sys.path.insert(0, str(SHARED))
    from replay import Replay

    web = Replay("webkb")
    for workers in (1, 3):
        shares = []
        for task in (task for name in ("tasks", "held-out") for task in load_tasks(name) if task["web"] == "webkb"):
            examples = [web.live(example) for example in task["examples"]]
            wanted = {u for u, labels in web.labels.items() if labels & set(task["labels"])} - set(
                map(unquote, examples)
            )
            arguments = {
                "topic": task["topic"],
                "seeds": web.home,
                "examples": ",".join(examples),
                "state": fresh_database(url),
            }
            web.hits.clear()
            finish(
                *(
                    start_crawl({"DOWNLOAD_DELAY": 0}, None, budget=2 * len(wanted) // workers, **arguments)
                    for _ in range(workers)
                )
            )
            shares.append(len(wanted & {hit.url for hit in web.hits}) / len(wanted))
        print(
            f"{workers} worker(s): found {mean(shares):.3f} ({', '.join(f'{share:.2f}' for share in shares)})",
            flush=True,
        )


def fleet(url: str) -> None:
    server = endless_web(500, 0.8)
    for workers in (1, 2, 4):
        throughput(server, workers, 500, fresh_database(url))


def cost(url: str) -> None:
    """From the server's own statistics. Its time for statements includes waiting for the disk."""
    server, state, pages = endless_web(2000), fresh_database(url), 5000
    with psycopg.connect(state, autocommit=True) as connection:
        log_start = connection.execute("SELECT pg_current_wal_lsn()").fetchall()[0][0]
        finish(start_crawl({"DOWNLOAD_DELAY": 0}, topic=TOPIC, seeds=server.url(0), budget=pages, state=state))
        time.sleep(2)  # Statistics are published a moment after a session ends.
        totals = connection.execute(
            """SELECT active_time, pg_wal_lsn_diff(pg_current_wal_lsn(), %s) / 1024, pg_database_size(datid) / 1024
            FROM pg_stat_database WHERE datname = current_database()""",
            (log_start,),
        ).fetchall()[0]
    milliseconds, log, disk = (total / pages for total in totals)
    print(f"a page costs {milliseconds:.1f} ms of statements, {log:.0f} KiB of log and {disk:.0f} KiB of disk")


def main() -> None:
    benchmarks = {"throughput": fleet, "sharing": sharing, "cost": cost}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=benchmarks)
    parser.add_argument("url", help="a server on which the database focuscrawl_benchmark may be replaced")
    args = parser.parse_args()
    benchmarks[args.what](args.url)


if __name__ == "__main__":
    main()
