"""Links, duplicates, traps and sitemaps."""

import gzip
import itertools
import random
import time
from calendar import month_name
from urllib.parse import parse_qsl, urlencode

import pytest
from wordfreq import top_n_list

from tests.conftest import NO_GUESSES, NO_REFITS
from tests.sites import Answer, page, prose, redirect


def test_links_resolve_as_in_a_browser_and_each_page_is_fetched_once(user, serve):
    markup = """<A HREF=upper>x</A><a href="  spa\nce ">x</a><a href="http://[bad">x</a><a href="javascript:go()">x</a>
        <map><area href="area"></map><iframe src="frame"></iframe><a href="file:///etc/passwd">x</a>
        <a href="one#top">x</a><a href="./x/../%6Fne?utm_source=mail">x</a><a href="one;jsessionid=AB12">x</a>
        <a href="one?PHPSESSID=0123456789abcdef">x</a><a href="/refresh">x</a><a href="/raw">x</a>
        <a href="/q?b=2&a=1">x</a>"""
    site = serve(
        {
            "/": redirect("/dir/start"),
            "/dir/start": page("birds", 0, head='<base href="sub/">', extra=markup),
            "/refresh": '<meta http-equiv="Refresh" content="0; URL=\'/refreshed\'">',
            "/q?b=2&a=1": redirect("/q?a=1&b=2"),
            "/raw": redirect("/blåmeis".encode().decode("latin-1")),
            "*": lambda request: page("birds", request.path),
        }
    )
    ran = user.crawl(site)
    below = [f"/dir/sub/{name}" for name in ("upper", "space", "area", "frame", "one")]
    below += ["/q?b=2&a=1", "/q?a=1&b=2"]
    assert sorted(site.paths) == sorted(["/", "/dir/start", *below, "/refresh", "/refreshed", "/raw", "/bl%C3%A5meis"])
    assert next(item for item in ran.items if item["url"].endswith("/start"))["aliases"] == [site.url + "/"]


def test_duplicates_are_exported_once_with_their_aliases(user, serve):
    def article(note="", head=""):
        return page("birds", 1, head=head, extra=f"<p>{prose('birds', 2, 300)}</p><p>{note}</p>")

    def canonical(seed, target):
        return page("birds", seed, head=f'<link rel="canonical" href="{target}">')

    pages = {
        "/original": article(),
        "/copy": article(),
        "/near": article("Printed on Tuesday"),
        "/print": canonical("named", "/named"),
        "/named": page("birds", "named", extra=f"<p>{prose('birds', 3, 30)}</p>"),
        "/mistake-1": canonical("m1", "/"),
        "/mistake-2": canonical("m2", "/"),
    }
    site = serve({"/": page("birds", 0, pages), **pages})
    ran = user.crawl(site, strategy="bfs")
    aliases = {
        item["url"].removeprefix(site.url): [a.removeprefix(site.url) for a in item["aliases"]] for item in ran.items
    }
    assert aliases == {
        "/": [],
        "/original": ["/copy", "/near"],
        "/print": ["/named"],
        "/mistake-1": [],
        "/mistake-2": [],
    }
    assert site.paths.count("/named") == 1


def test_an_ip_address_is_folded_into_its_name(user, serve):
    site = serve({f"/{n or ''}": page("birds", n, [f"/{m}" for m in range(1, 12)]) for n in range(12)})
    ran = user.crawl(f"http://localhost:{site.port}/,{site.url}/")
    assert len(ran.items) == 12 and len(site.paths) <= 15


def test_traps_are_cut_off_and_a_large_honest_site_is_not(user, serve):
    def calendar(request):
        n = int(request.path.partition("=")[2] or 0)
        text = f"<h1>Bird walks in {month_name[n % 12 + 1]} {2000 + n // 12}</h1>"
        text += f"<p>No bird walks yet for week {n}, number {n * 7}.</p>"
        text += "".join(f"<a href='https://{name}.test/?page={n}'>share</a>" for name in "abc")
        return f"<title>Birds</title>{text}<a href='/cal?month={n + 1}'>more birds</a>"

    def facets(request):
        chosen = dict(parse_qsl(request.path.partition("?")[2]))
        options = itertools.product("abcdef", ("red", "blue", "grey"))
        links = [(f"/shop?{urlencode(chosen | {key: value})}", "birds") for key, value in options]
        rows = sorted(range(12), key=lambda n: hash((n, request.path)))[:5]
        return "".join(f"<p>{prose('birds', n, 20)}</p>" for n in rows) + page("birds", "shop", links)

    def missing(request):
        return f"<title>Page not found</title><p>No birds at {request.path}.</p><a href='{request.path}x'>birds</a>"

    traps = [
        serve({"*": calendar}),
        serve({"*": facets}),
        serve({"*": lambda request: page("birds", request.path, ["birds/more/"])}),
        serve({"/": redirect("/loop"), "/loop": redirect("/")}),
        serve({"*": lambda request: redirect(request.path + "x")}),
        soft := serve({"/": page("cooking", 0, [f"/gone/{n}" for n in range(200)]), "*": missing}),
    ]
    honest = serve({f"/item/{n}": page("birds", f"h{n}", [f"/item/{n + 1}"] * (n < 149)) for n in range(150)})
    ran = user.crawl(
        ",".join([*(site.url + "/" for site in traps), honest.url + "/item/0"]), scope="seeds", settings=NO_REFITS
    )
    assert all(len(site.paths) <= 55 for site in traps), [len(site.paths) for site in traps]
    assert len(honest.paths) == 150 and "no link is left" in ran.err
    assert not any(item["url"].startswith(soft.url) for item in ran.items)


def test_honest_sites_with_few_words_of_their_own_are_no_traps(user, serve):
    def numbered(answer):
        return serve({"*": lambda request: answer(int(request.path.rpartition("/")[2]))})

    def archive(n):
        links = f"<a href='/news/{n + 1000}'>Bulletin {n}</a>" + f"<a href='/news/page/{n + 1}'>Birds</a>" * (n < 69)
        return page("birds", n) if n >= 1000 else f"<title>Birds</title><h1>Older news about birds</h1>{links}"

    def notice(n):
        own = " ".join(random.Random(n).sample(top_n_list("en", 5000), 45))
        return f"<p>{own}</p><p>{prose('birds', 'notice', 400)}</p>" + f"<a href='{n + 1}'>next</a>" * (n < 69)

    def readings(n):
        rows = (f"<p>{name} {random.Random(f'{name}{n}').uniform(1, 99):.2f}</p>" for name in month_name[1:])
        return f"<h1>Bird weights</h1>{''.join(rows)}" + f"<a href='{n + 1}'>next</a>" * (n < 69)

    sites = list(map(numbered, (archive, notice, readings)))
    user.crawl(",".join(f"{site.url}/news/page/0" for site in sites), settings=NO_GUESSES | NO_REFITS)
    assert [len(set(site.paths)) for site in sites] == [140, 70, 70]


def test_sitemaps_feed_the_frontier_as_scored_links(user, serve):
    site = serve({"/": page("cooking", 0), "*": lambda r: page("birds" if "bird" in r.path else "finance", r.path)})

    def listing(root, tag, paths):
        entries = "".join(f"<{tag}><loc> {site.url}{path} </loc></{tag}>" for path in paths)
        return f'\n<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'

    names = [f"/loans-{n}" for n in range(30)] + ["/garden-birds", "/sea-birds"]
    site.pages |= {
        "/robots.txt": f"Sitemap: {site.url}/index.xml\nSitemap: /blank.xml\nSitemap: /list.txt",
        "/index.xml": listing("sitemapindex", "sitemap", ["/part.xml.gz"]),
        "/part.xml.gz": gzip.compress(listing("urlset", "url", names).encode()),
        "/blank.xml": "",
        "/list.txt": f"{site.url}/night-birds\n",
    }
    assert user.crawl(site, budget=10).paths == ["/garden-birds", "/night-birds", "/sea-birds"]
    assert len(site.paths) == 10


def test_an_http_1_0_server_costs_no_failed_requests(user, serve):
    pages = {"/": page("birds", 0, [f"/{n}" for n in range(40)]), "*": lambda r: Answer(page("birds", r.path))}
    ran = user.crawl(serve(pages, protocol="HTTP/1.0"), settings=NO_GUESSES | {"CONCURRENT_REQUESTS_PER_DOMAIN": 8})
    assert "Fetched 41, 41 on topic" in ran.err


@pytest.mark.parametrize("protocol", ["HTTP/1.0", "HTTP/1.1"])
def test_a_connection_that_the_server_is_about_to_close_is_not_reused(user, serve, protocol):
    def slow_to_hang_up(request):
        request._send(Answer("User-agent: *"))
        time.sleep(0.5 * request.close_connection)

    site = serve({"/robots.txt": slow_to_hang_up, "/": page("birds", 0)}, protocol=protocol)
    assert "Fetched 1, 1 on topic" in user.crawl(site, settings=NO_GUESSES).err


def test_a_canonical_url_that_different_pages_claim_is_fetched_itself(user, serve):
    posts = {f"/post-{n}": page("birds", n, head='<link rel="canonical" href="/blog/">') for n in "abc"}
    ran = user.crawl(
        serve({"/": page("birds", 0, [*posts, "/blog/"]), "/blog/": page("birds", 1), **posts}), strategy="bfs"
    )
    assert len(ran.items) == 5 and not any(item["aliases"] for item in ran.items)


@pytest.mark.parametrize("session", [";jsessionid=0A1B2C3D", "?PHPSESSID=0a1b2c3d"])
def test_a_site_that_insists_on_a_session_id_is_crawled(user, serve, session):
    def answer(request):
        if not request.path.endswith(session):
            return redirect(request.path + session, 302)
        return page("birds", request.path, [f"/{name}{session}" for name in "ab"])

    site = serve({"*": answer})
    assert user.crawl(site).paths == [f"/{name}{session}" for name in ("", "a", "b")]
    assert len(site.paths) == 6
