"""`forget`, and the refresh feed's news of pages that join or leave the collection."""

import pytest

from focuscrawl.store import Store
from focuscrawl.web.locating.bars import Bars
from tests.conftest import NO_GUESSES
from tests.sites import Answer, mixed_site, page, prose, redirect


def changes(ran):
    return {item["url"]: item["change"] for item in ran.items}


@pytest.mark.parametrize(
    ("url", "covered"),
    [
        ("https://www.a.test/p/?b=2&a=1", True),
        ("http://a.test/p?a=1", False),
        ("http://deep.sub.b.test:8000/", True),
        ("http://notb.test/", False),
        ("http://c.test/", True),
        ("http://blog.c.test/", False),
    ],
)
def test_a_bar_covers_other_spellings_and_no_more(url, covered):
    assert Bars(["http://a.test/p?a=1&b=2", "b.test", "www.c.test"]).covers(url) == covered


def test_what_is_forgotten_leaves_no_trace_and_stays_away_until_the_bar_is_lifted(user, serve, state):
    secret = "<p>Zyxwvut is seen with <a href=/kept>Qponmlk</a> at the nest.</p>"
    site = serve({"/": page("cooking", 0, ["/old", "/notes.txt"]), "/old": redirect("/named")})
    site.pages |= {"/named": page("birds", 1, extra=secret), "/kept": page("birds", 2)}
    site.pages["/notes.txt"] = Answer(prose("birds", 3), headers={"Content-Type": "text/plain"})
    other, seeds = serve({"/": page("birds", 4, extra="<p>Zyxwvut flies.</p>")}), f"{site.url}/"
    before = user.crawl(f"{seeds},{other.url}/", state=state, media="html,doc", settings=NO_GUESSES).items
    (file,) = user.folder.rglob("files/*")
    assert "/named" in user.run("search", "birds", "zyxwvut", "--state", state).out
    forget = ("forget", "birds", "--state", state)
    names = (f"{site.url}/old", f"{site.url}/notes.txt", "127.0.0.2")

    declined = user.run(*forget, *names, check=False)
    declined.assert_refused("--yes")
    assert f"{site.url}/named" in declined.out and len(user.stored(state).items) == 4
    user.run(*forget, *names, stdin="y\n")
    assert user.stored(state).paths == ["/kept"] and not file.exists()
    on_disk = b"".join(path.read_bytes() for path in user.folder.rglob("crawl.sqlite*")).lower()
    assert not any(trace in on_disk for trace in (b"zyxwvut", b"qponmlk", b"birds 1"))
    with Store.existing("birds", state) as store:
        assert [store.db.value(f"SELECT count(*) FROM {table}") for table in ("versions", "search")] == [2, 1]
    assert all(name in user.run(*forget, "--list").out for name in names)

    site.hits.clear()
    other.hits.clear()
    user.crawl(f"{site.url}/named,{other.url}/new", state=state)
    gone = user.crawl(spider="refresh", state=state).items
    assert {(i["id"], i["change"], i["text"]) for i in gone} == {
        (item["id"], "gone", "") for item in before if not item["url"].endswith("/kept")
    }
    assert not other.hits and not {"/old", "/named", "/notes.txt"} & set(site.paths)

    user.run(*forget, "--undo", f"{site.url}/kept", check=False).assert_refused("no bar")
    user.run(*forget, "--undo", names[0])
    assert user.crawl(state=state).paths == ["/kept", "/named"] and not other.hits


def test_a_restart_keeps_the_bars(user, serve, state):
    site = serve(mixed_site(birds=2, others=0))
    user.crawl(site, state=state)
    user.run("forget", "birds", f"{site.url}/birds/0", "--yes", "--state", state)
    site.hits.clear()
    assert "/birds/1" in user.crawl(site, state=state, restart=1).paths
    assert "/birds/0" not in site.paths


def test_forget_refuses_bad_names_and_a_running_crawl(user):
    with Store("birds", str(user.folder / "crawls/birds")) as store:
        store.db.claim()
        store.create()
        for name, cause in (("two words", "neither"), ("a.test:80", "ports"), ("a.test", "stop it first")):
            user.run("forget", "birds", name, "--yes", check=False).assert_refused(cause)


def test_a_refresh_reports_once_what_labels_have_moved(user, serve, state):
    site = serve(mixed_site(birds=3, others=2))
    user.crawl(site, state=state)
    left = f"{site.url}/birds/0"
    user.run("label", "birds", left, "--off-topic", "--state", state)
    assert changes(user.crawl(spider="refresh", state=state)) == {left: "gone"}
    user.run("label", "birds", left, "--on-topic", "--state", state)
    assert changes(user.crawl(spider="refresh", state=state)) == {left: "new"}
