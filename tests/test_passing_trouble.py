"""Trouble that passes never costs a page."""

import json
import os
import random
import resource
import signal
import sqlite3
import subprocess
import sys
import time

import pytest

from focuscrawl.core.records import DEFERRED, UrlRecord
from focuscrawl.store import Store
from focuscrawl.store.queue.urls import QueueEntry
from tests.conftest import NO_GUESSES, read_items
from tests.proxied_web import REFUSALS, ProxiedWeb, seeds, tree
from tests.sites import Answer, page, redirect, wait_until


def urls(ran):
    return sorted(item["url"] for item in ran.items)


def test_an_outage_costs_no_budget_and_one_that_lasts_is_an_error(user, serve):
    web = ProxiedWeb(user, serve, tree(6, 7))
    web.trouble = lambda url: web.well(url) if len(web.served) < 14 else None
    ran = user.crawl(seeds(6), check=False, settings=NO_GUESSES | {"FOCUS_OUTAGE_TIMEOUT": 1})
    assert ran.code and "network is still away" in ran.err and len(web.served) < 20

    web.trouble = lambda url: None
    process = user.start(*user.command(budget=42 - len(web.served), settings=NO_GUESSES))
    assert any("seems to be away" in line for line in process.stderr)
    web.trouble = None
    assert "network is back" in process.communicate(timeout=60)[1] and process.returncode == 0
    assert (
        sorted(web.served)
        == sorted(item["url"] for item in read_items(user.folder / "items.jsonl"))
        == sorted(web.pages)
    )


def test_a_site_that_starts_refusing_is_left_alone_and_keeps_its_urls(user, serve, state):
    kind = "login" if "://" in state else "browser check"
    web = ProxiedWeb(user, serve, tree(1, 40, fan=39))
    web.refuse_after(3, REFUSALS[kind])
    ran = user.crawl(seeds(1), state=state)
    assert len(ran.items) == 3 and "h0.test (every URL gives" in ran.err and len(web.site.paths) <= 15
    assert "h0.test" in user.run("status", "birds", "--state", state).out.partition("In trouble")[2]

    web.site.hits.clear()
    user.crawl(state=state)

    assert len(web.site.hits) == 1

    web.trouble = None
    user.crawl(state=state)

    assert urls(user.stored(state, off_topic=True)) == sorted(web.pages)


def test_each_host_gets_its_pages_back_whatever_it_refused_with_and_the_cache_keeps_no_refusal(user, serve):
    kinds = ["plain notice", "login with a token", "403", "browser check", "consent"]
    web = ProxiedWeb(user, serve, tree(4, 20, fan=19) | {url: html for url, html in tree(5, 4).items() if "h4" in url})

    def refuse_after_the_seed(url):
        served = url.endswith(("/0", "/robots.txt")) and url not in web.served
        return web.well(url) if served else REFUSALS[kinds[int(url.removeprefix("http://h")[0])]](url)

    web.trouble = refuse_after_the_seed
    cached = {"HTTPCACHE_ENABLED": 1, "HTTPCACHE_DIR": user.folder / "cache"}
    ran = user.crawl(seeds(5), settings=cached)
    assert ran.err.count("leaving") == 4
    assert len(web.site.paths) < 55
    web.trouble = None
    user.crawl(settings=cached)
    assert urls(user.stored()) == sorted(web.pages)


def test_a_seed_that_gave_a_consent_page_is_asked_again(user, serve):
    web = ProxiedWeb(user, serve, tree(1, 4))
    web.refuse_after(0, REFUSALS["consent"])
    assert not user.crawl(seeds(1)).items
    web.trouble = None
    assert urls(user.crawl()) == sorted(web.pages)


def test_a_refresh_passes_a_cookie_gate_and_doubts_small_sites_that_all_go_one_way(user, serve):
    def gated(request):
        if request.path.startswith("/gate"):
            return Answer(status=302, headers={"Location": request.path[6:], "Set-Cookie": "seen=1"})
        passed = "seen=1" in request.headers.get("Cookie", "")
        return pages.get(request.path) if passed else redirect(f"/gate?{request.path}", 302)

    def small_site(name):
        return {
            "/": page("birds", name, ["/a", "/b"]),
            "/a": page("birds", f"{name}a"),
            "/b": page("birds", f"{name}b"),
        }

    pages = {"/": page("birds", 0, [f"/{n}" for n in range(1, 8)])} | {f"/{n}": page("birds", n) for n in range(1, 8)}
    journal, lost, locked = serve({"*": gated}), serve(small_site("lost")), serve(small_site("locked"))
    singles = [serve({"/": page("birds", f"single {n}")}) for n in range(2)]
    assert len(user.crawl(",".join(site.url for site in (journal, lost, locked, *singles))).items) == 16
    pages["/3"] = page("birds", 3, extra="<p>A heron was seen.</p>")
    lost.pages.clear()
    locked.pages.update(dict.fromkeys(locked.pages, redirect("/login")))
    for site in singles:
        site.pages["/"] = REFUSALS["consent"]("")
    assert [(item["url"], item["change"]) for item in user.crawl(spider="refresh").items] == [
        (f"{journal.url}/3", "changed")
    ]


def test_a_members_area_is_no_block(user, serve):
    members = [(f"/members/{n}", "birds") for n in range(9)]
    site = serve({"/": page("birds", 0, [*members, "/last"]), "/last": page("birds", 1), "*": Answer(status=403)})
    ran = user.crawl(site, strategy="bfs")
    assert ran.paths == ["/", "/last"] and "leaving" not in ran.err and site.paths.count("/") == 2


def test_a_refresh_that_is_refused_changes_nothing_but_real_losses_are_reported(user, serve):
    web = ProxiedWeb(user, serve, tree(1, 30))
    user.crawl(seeds(1))
    for kind, good in (("browser check", 0), ("404", 3)):
        web.served.clear()
        web.refuse_after(good, REFUSALS[kind])
        ran = user.crawl(None, "-O", "changes.jsonl", spider="refresh", check=False)
        assert bool(ran.code) == (not good) and "h0.test" in ran.err
        assert not read_items(user.folder / "changes.jsonl")
    web.trouble = None
    lost = [web.pages.pop(url) and url for url in list(web.pages)[16:]]
    assert urls(user.crawl(spider="refresh")) == sorted(lost)


def test_later_runs_retry_at_growing_intervals(state, monkeypatch):
    record, waits = UrlRecord(1, "http://a.test/", "a.test"), []
    with Store("birds", state) as store:
        store.db.claim()
        store.create()
        store.urls.put([QueueEntry(record, 0.5)])
        clock = [1000.0]
        monkeypatch.setattr(store.db, "now", lambda: clock[0])
        for _ in range(5):
            store.urls.defer(record, 0.5)
            began = clock[0]
            while store.urls.revive_deferred() or store.urls.parked() == {DEFERRED: 1}:
                clock[0] += 600
            waits.append(clock[0] - began)
    assert waits == [0, 0, 600, 3600, 21600]


@pytest.mark.parametrize("seed", range(int(os.environ.get("FOCUSCRAWL_TEST_SEEDS", 1))))
def test_after_random_troubles_and_kills_no_page_is_missing(user, serve, seed):
    chance, web = random.Random(seed), ProxiedWeb(user, serve, tree(4, 25, fan=12))
    troubles = [REFUSALS["403"], REFUSALS["browser check"], lambda url: None, lambda url: Answer(status=503)]
    settings = {"FOCUS_OUTAGE_TIMEOUT": 1, "RETRY_TIMES": 0}
    command = user.command(seeds(4), "-o", "items.jsonl", settings=settings)
    for trouble in chance.sample(troubles, 3):
        web.refuse_after(len(web.served) + chance.randrange(8, 20), trouble)
        process, asked = user.start(*command), len(web.site.hits) + chance.randrange(25, 60)
        deadline = time.monotonic() + 7  # Hosts that have been backed off would keep it waiting.
        while process.poll() is None and len(web.site.hits) < asked and time.monotonic() < deadline:
            time.sleep(0.01)
        process.kill()
        process.communicate()
    web.trouble = None
    assert urls(user.run(*command)) == urls(user.stored()) == sorted(web.pages)


def test_a_full_disk_leaves_no_torn_line_and_the_next_run_writes_the_rest(user, serve):
    def cap_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000_000, 20_000_000))

    web = ProxiedWeb(user, serve, tree(1, 20))
    feed = user.write("items.jsonl", json.dumps({"url": "earlier", "text": "x" * 19_994_000}) + "\n")
    command = user.command(seeds(1), "-o", feed)
    ran = user.run(*command, check=False, preexec_fn=cap_file_size)
    assert ran.code and 1 < len(ran.items) < 20
    assert urls(user.run(*command)) == ["earlier", *sorted(web.pages)]


def test_a_killed_parser_and_a_hang_up_lose_nothing(user, serve):
    web = ProxiedWeb(user, serve, tree(1, 200))
    process = user.start(
        *user.command(seeds(1), settings={"DOWNLOAD_DELAY": 0.05}),
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    )
    wait_until(lambda: len(web.served) > 3)
    subprocess.run(["pkill", "-9", "-P", str(process.pid), "-f", "ResponseParser"], check=True)
    wait_until(lambda: len(web.served) > 12)
    process.send_signal(signal.SIGHUP)
    assert "interrupted" in process.communicate(timeout=30)[1] and process.returncode == 0
    assert sorted(item["url"] for item in read_items(user.folder / "items.jsonl")) == sorted(web.served)


def test_a_second_ctrl_c_exits_non_zero(user, serve):
    site = serve({"/": Answer(page("birds", 0), delay=15)})
    process = user.start(*user.command(site))
    wait_until(lambda: site.paths)
    for _ in range(2):
        process.send_signal(signal.SIGINT)
        time.sleep(0.5)
    process.communicate(timeout=12)
    assert process.returncode == 130


def test_a_read_only_state_can_be_read_and_an_emptied_one_is_an_error(user, serve):
    site = serve({"/": page("birds", 0)})
    user.crawl(site)
    database = user.folder / "crawls/birds/crawl.sqlite"
    before = database.read_bytes()
    # Root may write anywhere, unless it gives up that right.
    limited = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    for path, mode in ((database, 0o444), (database.parent, 0o555)):
        path.chmod(mode)
    for words in (["export", "birds"], ["search", "birds", "bird"]):
        command = [*limited, sys.executable, "-m", "scrapy", *words]
        assert site.url in subprocess.check_output(command, cwd=user.folder, env=user.env, text=True)
    database.parent.chmod(0o755)
    database.chmod(0o644)
    assert database.read_bytes() == before

    database.write_bytes(b"")
    ran = user.crawl(site, check=False)
    ran.assert_refused("emptied")
    assert len(ran.items) == 1


def test_an_old_sqlite_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(Exception, match=r"needs 3\.35"):
        Store("birds", str(tmp_path))


def test_share_links_are_dropped_but_a_second_page_is_not(user, serve):
    def post(request):
        path, _, query = request.path.partition("?")
        number = int(path.strip("/") or 0)
        links = [f"{path}?{extra}" for extra in ("share=mail", "share=chat", "page=1", "page=2")]
        return page("birds", (number, query == "page=2"), [*links, f"/{min(number + 1, 19)}"])

    site = serve({"*": post})
    assert len(user.crawl(site).items) == 40
    assert len(site.paths) <= 40 + 20


def test_an_idle_parameter_is_kept_where_it_picks_the_page(user, serve):
    def post(request):
        path, _, query = request.path.partition("?")
        if path == "/show":
            return page("birds", query) if query else Answer(status=404)
        if query == "share=chat":
            return redirect(f"http://127.0.0.9:9/new?text={path}", 302)
        number = int(path.removeprefix("/post"))
        onward = [f"/post{number + 1}"] if number < 15 else [f"/show?id={n}" for n in range(4)]
        return page("birds", number, [f"{path}?id={number}00", f"{path}?share=chat", *onward])

    site = serve({"*": post})
    assert len(user.crawl(f"{site.url}/post0", scope="seeds", strategy="bfs").items) == 20
    assert sum("share" in path for path in site.paths) < 8


def test_a_trap_verdict_can_be_lifted(user, serve):
    days = [f"/day?d={n}" for n in range(70)]
    site = serve({"/": page("birds", 0, days), "*": page("finance", "empty")})
    assert "traps=off" in user.crawl(site).err and len(site.paths) < 45
    user.crawl(traps="off")
    assert set(site.paths) == {"/", *days}
