"""One article on several pages, and one site under two names."""

from tests.proxied_web import ProxiedWeb
from tests.sites import page, prose


def test_an_article_in_parts_is_collected_whole(user, serve):
    def part(subject, title, link=""):
        return f"<title>{title}</title><article><p>{prose(subject, title)}</p><a href='{link}'>on</a></article>"

    pages = {
        "/tale": part("birds", "Birds of the coast", "/tale/2"),
        "/tale/2": part("cooking", "Birds of the coast (page 2 of 3)", "/tale/3"),
        "/tale/3": part("finance", "Birds of the coast (page 3 of 3)", "/tale/4"),
        "/tale/4": part("finance", "Pensions"),
    }
    site = serve(pages)
    user.crawl(f"{site.url}/tale")
    scores = {item["url"].removeprefix(site.url): item["score"] for item in user.stored(off_topic=True).items}
    assert min(scores["/tale/2"], scores["/tale/3"]) >= scores["/tale"] >= 0.5 > scores["/tale/4"]


def test_a_twin_with_www_is_not_fetched_again(user, serve):
    def chain(host):
        return {f"http://{host}/{n}": page("birds", n, [f"/{min(n + 1, 19)}"]) for n in range(20)}

    web = ProxiedWeb(user, serve, chain("coast.test") | chain("www.coast.test"))
    user.crawl("http://coast.test/0,http://www.coast.test/0")
    assert len(user.stored(off_topic=True).items) == 20
    assert sum(url in web.pages for url in web.served) <= 26


def test_a_cut_item_is_marked_and_named(user, serve):
    site = serve({"/": page("birds", 0, extra="".join(f"<p>{prose('birds', n, 2000)}</p>" for n in range(110)))})
    assert "`truncated` marks" in user.crawl(f"{site.url}/").err
    assert [item["truncated"] for item in user.stored(off_topic=True).items] == [["text"]]
