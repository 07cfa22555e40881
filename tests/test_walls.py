"""A browser check or a consent page never takes a real page's place for good."""

from dataclasses import replace

import pytest

from focuscrawl import iter_items
from focuscrawl.api import default_options
from focuscrawl.config.arguments import parse_arguments
from focuscrawl.core.records import Document, Reply
from focuscrawl.crawl.intake.parser import ResponseParser
from focuscrawl.crawl.messages import Exchange
from focuscrawl.crawl.run import CrawlRun
from focuscrawl.output.console import summary_lines
from focuscrawl.web.answers import reads_like_wall
from tests.sites import page, prose

SITE = "http://a.test"


def html(text, status=200):
    return Reply(status, (("Content-Type", "text/html; charset=utf-8"),), text.encode())


WAIT = html("<title>Hetkinen</title><p>Odota hetki, tarkistamme yhteyttäsi ennen kuin jatkat.</p>")
CONSENT = html(
    f"<title>Vos choix</title><p>Nous utilisons des cookies. {prose('finance', 0, 150)}</p>"
    + "".join(f"<a href='/legal/{name}'>{name}</a> " for name in ("aide", "choix", "charte", "liste"))
)


def flat_site(size):
    pages = {f"/{n}": html(page("birds", n)) for n in range(1, size)}
    return {"/": html(page("birds", 0, list(pages))), **pages}


@pytest.fixture
def crawl(tmp_path, monkeypatch):
    """Runs without Scrapy or a network. trouble(path) may give a reply in a page's place."""
    monkeypatch.setattr("resource.setrlimit", lambda *_: None)

    def run_once(pages, trouble=lambda _: None, mode="topic"):
        run, parser, asked, results = CrawlRun(), ResponseParser(), [], []
        given = {"topic": "birds", "state": tmp_path, **({"seeds": f"{SITE}/"} if mode == "topic" else {})}
        options = replace(default_options(), download_delay=0.0)
        parser.configure(run.open(parse_arguments(mode, given), options, False), "focuscrawl")
        while not (reply := run.exchange(Exchange(results, []))).ending:
            paths = [lease.record.url.removeprefix(SITE) for lease in reply.leases]
            replies = [trouble(path) or pages.get(path, Reply(404)) for path in paths]
            results = parser.read_all(zip(reply.leases, replies, strict=True))
            asked += paths
        said = " ".join(summary_lines(run.finish(reply.ending), [], ""))
        run.close(discard=False)
        titles = {
            item["url"].removeprefix(SITE): item["title"] for item in iter_items("birds", tmp_path, off_topic=True)
        }
        return titles, asked, said

    return run_once


def are_all_real(titles, pages):
    return titles.keys() == pages.keys() and all(title.startswith("Birds") for title in titles.values())


@pytest.mark.parametrize("wall", [WAIT, CONSENT], ids=["check", "consent"])
@pytest.mark.parametrize(
    ("size", "is_walled"), [(6, "/3".__eq__), (50, "/".__ne__)], ids=["once", "all but the control"]
)
def test_the_next_run_gets_the_real_pages(crawl, wall, size, is_walled):
    pages = flat_site(size)
    assert not are_all_real(crawl(pages, lambda path: is_walled(path) and wall)[0], pages)
    assert are_all_real(crawl(pages)[0], pages)


@pytest.mark.parametrize("target", ["/consent?back=3", "/before-you-read"])
def test_a_lone_redirect_to_a_wall_is_asked_for_again(crawl, target):
    pages, walls = flat_site(6), {"/3": Reply(302, (("Location", target),)), target: CONSENT}
    assert "/3" not in crawl(pages, lambda path: walls.get(path))[0]
    assert are_all_real(crawl(pages)[0], pages)


def test_a_real_short_page_costs_one_more_request(crawl):
    pages = flat_site(4) | {"/2": html("<title>Birds</title><p>The hide is closed on Mondays.</p>")}
    assert "/2" in crawl(pages)[0]
    assert [crawl(pages)[1] for _ in range(2)] == [["/2"], []]


def test_a_page_with_menus_may_speak_of_cookies(crawl):
    pages = flat_site(15)
    pages["/2"] = html(page("birds", 2, list(pages), extra="<p>Gulls steal cookies.</p>"))
    crawl(pages)
    assert crawl(pages)[1] == []


def test_a_refresh_keeps_the_page_behind_a_lone_consent_page(crawl):
    pages = flat_site(5)
    crawl(pages)
    titles, asked, _ = crawl(pages, lambda path: path == "/2" and CONSENT, "refresh")
    assert "/2" in asked and are_all_real(titles, pages)


def test_refused_sitemaps_are_no_block(crawl):
    pages = flat_site(40)
    titles, asked, said = crawl(pages, lambda path: path not in pages and Reply(403))
    assert "/sitemap.xml" in asked and asked.count("/") == 1 and are_all_real(titles, pages)
    assert "closed" not in said and "narrow" not in said


def test_only_a_bare_shell_is_said_to_need_scripts(crawl):
    menu = "<nav><a href='/'>Home</a> <a href='/1'>One</a> <a href='/2'>Two</a> <a href='/3'>Three</a></nav>"
    picture = html(f"<title>Heron</title>{menu}<main><img src=heron.jpg></main><script src=count.js></script>")
    shell = html("<title>App</title><div id=app></div><script src=app.js></script>")
    assert "1 page seemed to need JavaScript" in crawl(flat_site(5) | {"/1": picture, "/4": shell})[2]


def test_a_walls_words_are_known_in_turkish_capitals():
    assert reads_like_wall(Document("http://a.test/", text="TARAYICI KONTROLÜ"), links=0)
