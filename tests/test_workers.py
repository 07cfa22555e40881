"""Many workers on one PostgreSQL database."""

import json
import time
from importlib.util import find_spec

import pytest

from focuscrawl.core.errors import FocusError
from focuscrawl.store import Store
from tests.conftest import needs, read_items
from tests.servers import PGBOUNCER, POSTGRES_PROGRAMS, Cluster, free_port, pooler
from tests.sites import Answer, mixed_site, page, wait_until


def ring_of_sites(serve, count, size, robots=""):
    sites = [serve({"/robots.txt": robots}) for _ in range(count)]
    for number, site in enumerate(sites):
        for n in range(size):
            links = [f"/{m}" for m in range(1, size)] + [sites[number - 1].url]
            site.pages[f"/{n or ''}"] = Answer(page("birds", f"{number} {n}", links), delay=0.05)
    return sites


def start_workers(user, count, site, state, **arguments):
    return [user.start(*user.command(site, "-O", f"{n}.jsonl", state=state, **arguments)) for n in range(count)]


def assert_finished(processes):
    for process in processes:
        err = process.communicate(timeout=140)[1]
        assert process.returncode == 0 and "no link is left" in err, err


def test_workers_start_together_share_the_work_and_keep_each_hosts_delay(user, serve, postgres):
    sites = ring_of_sites(serve, 4, 14, "User-agent: *\nCrawl-delay: 0.4\n")
    assert_finished(start_workers(user, 3, sites[0], postgres))
    for site in sites:
        assert len(site.paths) == len(set(site.paths)) == 14 and min(site.gaps) >= 0.4
    urls = {item["url"] for n in range(3) for item in read_items(user.folder / f"{n}.jsonl")}
    assert len(urls) == len(user.stored(postgres).items) == 56


def test_a_killed_workers_hosts_are_taken_over(user, serve, postgres):
    (site,) = ring_of_sites(serve, 1, 6)
    usual, site.pages["/3"] = site.pages["/3"], Answer(delay=10)
    (victim,) = start_workers(user, 1, site, postgres)
    wait_until(lambda: "/3" in site.paths)
    victim.kill()
    victim.communicate()
    killed_at, site.pages["/3"] = time.monotonic(), usual
    assert_finished(start_workers(user, 1, site, postgres))
    assert site.hits[-1].time - killed_at < 60 and len(site.paths) == 7
    assert len(user.stored(postgres).items) == 6


def test_workers_ride_out_a_database_restart(user, serve):
    needs(POSTGRES_PROGRAMS and find_spec("psycopg"), "the postgres extra and Debian's PostgreSQL")
    sites = ring_of_sites(serve, 3, 25)
    with Cluster() as cluster:
        workers = start_workers(user, 2, sites[0], cluster.url, settings={"DOWNLOAD_DELAY": 0.3})
        wait_until(lambda: len(sites[0].paths) > 12)
        cluster.stop()
        time.sleep(2)
        cluster.start()
        assert_finished(workers)
        assert len(user.stored(cluster.url).items) == 75
    assert [len(site.paths) for site in sites] == [25, 25, 25]


def test_a_local_crawl_moves_to_a_database_that_it_shares_with_another_topic(user, serve, postgres):
    site = serve(mixed_site(birds=8, others=8))
    user.crawl(site, budget=5)
    user.run("move", "birds", postgres)
    assert len(user.crawl(state=postgres).items) == 8 and len(site.paths) == 17
    assert len(user.crawl(site, topic="bank loans", state=postgres).items) == 4
    assert json.loads(user.run("status", "birds", "--state", postgres, "--json").out)["on_topic"] == 8
    assert len(user.crawl(site, state=postgres, restart=1, budget=2).items) == 1


def test_the_password_reaches_no_message(user):
    needs(find_spec("psycopg"), "the postgres extra")
    for password in ("hunter2", "hun%zzter2"):
        ran = user.crawl(
            "http://127.0.0.1:9/", state=f"postgresql://me:{password}@127.0.0.1:{free_port()}/x", check=False
        )
        ran.assert_refused()
        assert "ter2" not in ran.err


def test_a_pooler_in_transaction_mode_is_refused_and_one_in_session_mode_works(postgres):
    needs(PGBOUNCER, "PgBouncer")
    with pooler(postgres, "transaction") as url, pytest.raises(FocusError, match="transaction mode"):
        Store("birds", url)
    with pooler(postgres, "session") as url, Store("birds", url) as store:
        store.create()
        assert store.exists()
