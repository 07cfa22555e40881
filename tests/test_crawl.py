"""The first run, the budget, the order of fetches, scope and feeds."""

import csv
import json
import signal
import time

import pytest

from tests.conftest import NO_GUESSES, read_items
from tests.sites import Answer, mixed_site, page, redirect, wait_until


def test_first_run_exports_the_on_topic_pages_with_their_fields(user, serve):
    pages = mixed_site(birds=6, others=12)
    pages["/birds/0"] = page("birds", 0).replace("<body>", "<body><nav><a href='/'>Site menu</a></nav>")
    site = serve(pages)
    ran = user.crawl(site, settings={"FOCUS_CONTACT": "ops@birds.test"})
    assert ran.paths == [f"/birds/{n}" for n in range(6)]
    item = next(item for item in ran.items if item["url"].endswith("/birds/0"))
    assert item["title"] == "Birds 0" and "bird" in item["text"] and "Site menu" not in item["text"]
    expected = {"topic": "birds", "media_type": "text/html", "language": "en", "depth": 1, "aliases": []}
    assert expected.items() <= item.items()
    assert (item["parent"], item["anchor"]) == (site.url + "/", "birds 0") and 0.5 <= item["score"] <= 1
    assert "Fetched 21, 6 on topic, harvest rate 29%" in ran.err and "no link is left" in ran.err
    assert len(ran.err.splitlines()) <= 6
    agent = site.hits[0].headers["User-Agent"]
    assert agent.startswith("focuscrawl/") and "ops@birds.test" in agent
    assert user.export().items == ran.items


@pytest.mark.parametrize("concurrency", [1, 16])
def test_budget_is_exact_with_redirects_retries_and_dropped_connections(user, serve, concurrency):
    def answer(request):
        number = int(request.path[1:] or 0)
        usual = page("birds", number, [f"/{number * 5 + n}" for n in range(1, 6)])
        return {3: redirect(f"/{number + 9000}"), 7: Answer(status=503), 9: None}.get(number, usual)

    site = serve({"*": answer})
    ran = user.crawl(site, budget=37, strategy="bfs", settings={"CONCURRENT_REQUESTS_PER_DOMAIN": concurrency})
    assert len(site.paths) == 37 and {"/3", "/7", "/9", "/9003"} <= set(site.paths)
    assert "the budget is spent" in ran.err


@pytest.mark.parametrize(
    ("strategy", "order"), [("bfs", "/ /a /b /a1 /a2 /b1 /deep"), ("dfs", "/ /a /a1 /deep /a2 /b /b1")]
)
def test_blind_strategies_take_the_first_link_first(user, serve, strategy, order):
    links = {
        "/": ["/a", "/b"],
        "/a": ["/a1", "/a2"],
        "/b": ["/b1"],
        "/a1": ["/deep"],
        "/a2": [],
        "/b1": [],
        "/deep": [],
    }
    site = serve({path: page("cooking", path, targets) for path, targets in links.items()})
    assert user.crawl(site, strategy=strategy).items == []
    assert site.paths == order.split()


def test_the_budget_goes_to_the_best_links_across_hosts(user, serve):
    good = serve({f"/{n}": page("birds", n) for n in range(8)})
    dull = [serve({"*": lambda request: page("finance", request.path)}) for _ in range(4)]
    links = [(f"{site.url}/{n}", "bank loans") for site in dull for n in range(5)]
    links += [(f"{good.url}/{n}", "bird watching") for n in range(8)]
    in_order = NO_GUESSES | {"CONCURRENT_REQUESTS": 1}
    ran = user.crawl(serve({"/": page("cooking", 0, links)}), budget=13, settings=in_order)
    assert len(ran.items) == 8  # An unknown host may get one look.


def test_new_evidence_lifts_a_queued_url(user, serve):
    plain = [(f"/p{n}", "item") for n in range(30)]
    pages = {"*": lambda request: page("finance", request.path), "/": page("cooking", 0, [*plain, ("/hub", "birds")])}
    site = serve(pages | {"/hub": page("birds", 1, [("/p17", "rare birds and their nests")])})
    user.crawl(site, budget=3)
    assert site.paths == ["/", "/hub", "/p17"]


def test_a_second_run_resumes_and_loses_nothing(user, serve):
    site = serve(mixed_site(birds=10, others=10))
    both = ("-s", 'FEEDS={"items.jsonl": {"format": "jsonl", "overwrite": true}, "log.csv": {"format": "csv"}}')
    first = user.crawl(site, *both, budget=5)
    second = user.crawl(site, *both, budget=100)
    assert "Resuming" in second.err and "Resuming" not in first.err
    assert 0 < len(first.items) < 10 and len(second.items) == 10
    assert len(site.paths) == len(set(site.paths)) == 21
    with (user.folder / "log.csv").open(newline="") as file:
        assert sorted(row["url"] for row in csv.DictReader(file)) == sorted(item["url"] for item in second.items)
    assert user.crawl(site).paths == second.paths
    assert user.crawl(site, "-o", "items.jsonl").paths == second.paths


def test_scope_is_stored_and_a_wider_one_revives_links(user, serve):
    other = serve({"/": page("birds", 1)})
    site = serve({"/": page("birds", 0, [other.url])})
    user.crawl(site, scope="seeds")
    assert "out of scope 1" in user.crawl().err and not other.hits
    assert len(user.crawl(scope="127.0.0.1,127.0.0.2").items) == 2


def test_restart_sets_the_old_crawl_aside(user, serve):
    site = serve(mixed_site(birds=3, others=3))
    user.crawl(site)
    assert len(user.crawl(site, restart=1, budget=2).items) == 1
    (aside,) = (user.folder / "crawls/birds").glob("earlier-*")
    assert len(user.stored(aside).items) == 3


def endless_site(serve):
    def answer(request):
        number = int(request.path[1:] or 0)
        children = [f"/{child}" for child in range(number * 4 + 1, number * 4 + 5) if child < 400]
        return Answer(page("birds" if number % 2 else "finance", number, children), delay=0.02)

    return serve({"*": answer})


def test_kill_and_resume_loses_nothing_and_repeats_at_most_16(user, serve):
    site = endless_site(serve)
    command = user.command(site, settings={"CONCURRENT_REQUESTS_PER_DOMAIN": 16})
    for mark in (30, 250):
        process = user.start(*command)
        wait_until(lambda mark=mark: len(site.paths) > mark)
        process.kill()
        process.communicate()
    ran = user.run(*command)
    assert len(set(site.paths)) == 400 and len(site.paths) <= 400 + 2 * 16
    assert ran.paths == user.stored().paths == sorted(f"/{n}" for n in range(1, 400, 2))


def test_ctrl_c_stops_cleanly_while_other_commands_work_and_a_second_crawl_is_refused(user, serve):
    site = endless_site(serve)
    process = user.start(*user.command(site, settings={"DOWNLOAD_DELAY": 0.2}))
    wait_until(lambda: len(site.paths) > 8)
    assert json.loads(user.run("status", "birds", "--json").out)["workers"] == 1
    user.crawl(site, "-O", "second.jsonl", check=False).assert_refused("already running")
    assert user.export().items
    time.sleep(1)
    process.send_signal(signal.SIGINT)
    err = process.communicate(timeout=30)[1]
    assert "interrupted" in err and "the same command resumes" in err and "Traceback" not in err
    assert "requests," in err and "recent harvest" in err
    assert sorted(read_items(user.folder / "items.jsonl"), key=str) == sorted(user.stored().items, key=str)


def test_a_dry_crawl_can_be_set_to_stop(user, serve):
    site = serve(mixed_site(birds=4, others=80))
    ran = user.crawl(site, settings={"FOCUS_STOP_WHEN_DRY": 15})
    assert "ran dry" in ran.err and len(ran.items) == 4 and len(site.paths) < 30


def test_no_good_host_is_passed_over_and_a_cap_holds(user, serve):
    def host(name):
        return serve({"*": lambda r: page("birds", name + r.path, [(f"{r.path}{n}", "birds") for n in "abc"])})

    sites = [host(name) for name in "xyz"]
    seeds = ",".join(site.url + "/" for site in sites)
    user.crawl(seeds, budget=60, settings={"CONCURRENT_REQUESTS": 1})
    assert min(len(site.paths) for site in sites) >= 4
    assert "FOCUS_MAX_PER_HOST" in user.crawl(strategy="bfs", settings={"FOCUS_MAX_PER_HOST": 60}).err
    assert [sum(hit.path != "/robots.txt" for hit in site.hits) for site in sites] == [60, 60, 60]


def test_a_seed_that_was_down_is_tried_again_by_the_next_run(user, serve):
    site = serve({"/": page("birds", 0), "/down": Answer(status=503)})
    seeds = f"{site.url}/,{site.url}/down"
    assert user.crawl(seeds, settings={"RETRY_TIMES": 0}).paths == ["/"]
    site.pages["/down"] = page("birds", 1)
    assert user.crawl(seeds).paths == ["/", "/down"]
