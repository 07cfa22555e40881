"""Each rule is checked from the server's side."""

import time

from tests.conftest import NO_GUESSES
from tests.servers import free_port
from tests.sites import Answer, mixed_site, page, redirect


def robots(text, status=200):
    return Answer(text, status, {"Content-Type": "text/plain"})


def seeds(*sites):
    return ",".join(site.url + "/" for site in sites)


def test_the_default_gap_is_one_second(user, serve):
    site = serve(mixed_site(birds=2, others=0))
    user.crawl(site, settings={"DOWNLOAD_DELAY": None})
    assert len(site.gaps) == 5 and min(site.gaps) >= 1  # Two are before guesses.


def test_robots_txt_by_status_redirect_size_and_origin(user, serve):
    def site(answer, **options):
        pages = {
            "/": page("birds", id(answer), ["/secret", "/hop"]),
            "/hop": redirect("/secret/2"),
            "*": page("birds", 1),
        }
        return serve({"/robots.txt": answer, **pages}, **options)

    rules = "User-agent: bot\nDisallow: /\n\nUser-agent: focuscrawl\nDisallow: /secret\n"
    plain = site(robots(rules))
    same_host = site(robots("", 404), address="127.0.0.1")
    forbidden = site(robots("User-agent: *\nDisallow: /\n", 403))
    moved = site(redirect("/moved/robots.txt"))
    moved.pages["/moved/robots.txt"] = robots(rules)
    large = site(robots(("#" * 99 + "\n") * 5110 + rules + "#" * 3_000_000))
    user.crawl(seeds(plain, same_host, forbidden, moved, large))
    for obeyed in (plain, moved, large):
        assert sorted(obeyed.paths) == ["/", "/hop"]
    for unrestricted in (same_host, forbidden):
        assert {"/secret", "/secret/2"} <= set(unrestricted.paths)
    assert [hit.path for hit in plain.hits].count("/robots.txt") == 1


def test_a_failing_robots_txt_closes_the_host_until_it_recovers(user, serve):
    closed = [
        serve({"/robots.txt": answer, "/": page("birds", f"c{n}")})
        for n, answer in enumerate((robots("", 503), robots("", 429), None))
    ]
    healthy = serve(mixed_site(birds=3, others=3))
    started = time.monotonic()
    ran = user.crawl(seeds(*closed, healthy))
    assert time.monotonic() - started < 60 and len(ran.items) == 3
    assert not any(site.paths for site in closed) and "stay queued on 3 hosts" in ran.err
    for site in closed:
        site.pages["/robots.txt"] = robots("")
    assert len(user.crawl().items) == 6


def test_crawl_delay_and_request_rate_are_floors_that_stall_nobody(user, serve):
    slow = [
        serve(mixed_site(birds=3, others=0) | {"/robots.txt": robots(f"User-agent: *\n{rule}\n")})
        for rule in ("Crawl-delay: 1.5", "Request-rate: 2/3s")
    ]
    quick = serve(mixed_site(birds=0, others=12))
    user.crawl(
        seeds(*slow, quick), settings=NO_GUESSES | {"CONCURRENT_REQUESTS_PER_DOMAIN": 8, "DOWNLOAD_DELAY_JITTER": 0.5}
    )
    for site in slow:
        assert len(site.gaps) == 4 and min(site.gaps) >= 1.5
        assert quick.hits[-1].time < site.hits[-1].time


def test_retry_after_pauses_the_whole_host_even_across_runs(user, serve):
    answers = [Answer(status=429, headers={"Retry-After": "2"}), page("birds", "a", ["/late"])]
    site = serve(
        {
            "/": page("birds", 0, ["/a", "/b"]),
            "/a": lambda _: answers.pop(0),
            "/b": page("birds", "b"),
            "/late": Answer(status=503, headers={"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}),
        }
    )
    ran = user.crawl(site, strategy="bfs")
    assert site.paths[:2] == ["/", "/a"] and site.gaps[2] >= 2
    assert ran.paths == ["/", "/a", "/b"] and "stay queued on 1 host" in ran.err
    asked = len(site.hits)
    user.crawl()
    assert len(site.hits) == asked


def test_errors_and_slow_replies_back_off(user, serve):
    failing = serve({"/": page("birds", 0, ["/broken"]), "/broken": Answer(status=500)})
    slow = serve({"/": Answer(page("birds", 1, ["/next"]), delay=2.2), "/next": page("birds", 2)})
    user.crawl(seeds(failing, slow), settings=NO_GUESSES)
    assert failing.paths == ["/", "/broken", "/broken", "/broken"]
    assert failing.gaps[-2] >= 0.5 and failing.gaps[-1] >= 1 and slow.gaps[-1] >= 4.4


def test_page_level_rules(user, serve):
    def ruled(name, meta="", header=""):
        head = f'<META NAME="Robots" CONTENT="{meta}">' if meta else ""
        return Answer(page("birds", name, [f"/from-{name}"], head), headers={"X-Robots-Tag": header})

    pages = {
        "/noindex": ruled("noindex", meta="NOINDEX"),
        "/nofollow": ruled("nofollow", meta="index,nofollow"),
        "/none": ruled("none", header="none"),
        "/ours": ruled("ours", header="focuscrawl: noindex"),
        "/theirs": ruled("theirs", header="otherbot: noindex, nofollow"),
        "/preview": ruled("preview", meta="max-image-preview:none"),
    }
    site = serve({"/": page("birds", 0, pages, extra='<a rel="nofollow" href="/hinted">x</a>'), **pages})
    assert user.crawl(site).paths == user.stored(off_topic=True).paths == ["/", "/nofollow", "/preview", "/theirs"]
    assert set(site.paths) - {"/", *pages} == {
        "/from-noindex",
        "/from-ours",
        "/from-theirs",
        "/from-preview",
        "/hinted",
    }
    user.crawl(site, state="strict", settings={"FOCUS_OBEY_NOFOLLOW": True})
    assert site.paths.count("/hinted") == 1


def test_a_dead_port_or_a_long_crawl_delay_does_not_keep_a_site_from_being_crawled(user, serve):
    site = serve(mixed_site(birds=3, others=0))
    site.pages["/"] = site.pages["/"].replace("<ul>", f"<ul><a href='http://127.0.0.1:{free_port()}/birds'>birds</a>")
    leisurely = serve({"/robots.txt": robots("User-agent: *\nCrawl-delay: 90"), "/": page("birds", "slow", ["/next"])})
    assert len(user.crawl(seeds(site, leisurely), strategy="bfs").items) == 4
    assert leisurely.paths == ["/"]
