"""Sitemaps, feeds and search boxes as ways into a site, and search services as ways to more sites."""

import json
import re
from urllib.parse import urlsplit

import pytest

from focuscrawl.web.html.search_box import opensearch_template
from focuscrawl.web.reading import read_document
from tests.search_services import as_json, parameters
from tests.sites import VOCABULARY, Answer, page, prose

BOX = '<form action="/find"><input type=hidden name=in value=posts><input type=search name=q></form>'
HIDDEN = {f"/birds-{n}": page("birds", n) for n in range(6)}  # No page links to these.


def xml(body):
    return Answer(body, headers={"Content-Type": "application/xml"})


def sitemap(site, paths):
    return xml("<urlset>" + "".join(f"<url><loc>{site.url}{path}</loc></url>" for path in paths) + "</urlset>")


def asked(site):
    return [hit.path for hit in site.hits]


def searchable(texts, box=BOX):
    """A site whose posts can be reached only through its search."""

    def find(request):
        if not request.path.startswith("/find?"):
            return Answer(status=404)
        words = parameters(request.path)["q"].rstrip("s")
        found = [(path, text) for path, text in texts.items() if words in text.lower()]
        return "<title>Results</title>" + "".join(
            f'<article><h2><a href="{path}">Entry</a></h2><p>{text[:300]}</p></article>' for path, text in found
        )

    posts = {path: f"<title>Entry {path}</title><p>{text}</p>" for path, text in texts.items()}
    return {"/": page("cooking", len(str(texts)), extra=box), **posts, "*": find}


def queries(site):
    return [parameters(path)["q"] for path in site.paths if path.startswith("/find?")]


def test_a_sitemap_that_robots_txt_does_not_name_is_guessed_once_also_in_a_folder(user, serve):
    site = serve({f"/blog{path}": text for path, text in HIDDEN.items()})
    site.pages["/blog/sitemap.xml"] = sitemap(site, site.pages)
    assert len(user.crawl(f"{site.url}/blog/birds-0").items) == len(HIDDEN)
    user.crawl()
    guesses = [path for path in asked(site) if path.endswith((".xml", "llms.txt"))]
    assert len(guesses) == len(set(guesses))


def test_a_host_with_nothing_on_topic_gets_no_guess_and_a_setting_turns_guesses_off(user, serve):
    other = serve({"/": page("finance", 1)})
    site = serve({"/": page("birds", 0, [f"{other.url}/"])})
    user.crawl(site)
    assert asked(other) == ["/robots.txt", "/"] and "/sitemap.xml" in asked(site)
    site.hits.clear()
    user.crawl(site, restart=1, settings={"FOCUS_SITEMAPS": 0})
    assert asked(site) == ["/robots.txt", "/"]


@pytest.mark.parametrize("source", ["/llms.txt", "/news.rss"])
def test_a_declared_feed_and_llms_txt_lead_to_pages(user, serve, source):
    feed = '<link rel=alternate type="application/rss+xml" href="/news.rss">'
    lists = {
        "/llms.txt": Answer("# Site\n\n" + "".join(f"- [Birds]({path}): notes\n" for path in HIDDEN)),
        "/news.rss": xml("<rss>" + "".join(f"<item><link>{path}</link></item>" for path in HIDDEN) + "</rss>"),
    }
    assert user.crawl(serve({"/": page("cooking", 0, head=feed), source: lists[source], **HIDDEN})).paths == [*HIDDEN]


def test_a_site_is_asked_for_the_topic_and_then_for_the_terms_that_mark_its_finds(user, serve):
    named = {f"/named{n}": prose("birds", n) for n in range(8)}
    unnamed = {f"/unnamed{n}": re.sub(r"(?i)\w*bird\w*", "heron", prose("birds", -n - 1)) for n in range(4)}
    site = serve(searchable(named | unnamed | {f"/other{n}": prose("finance", n) for n in range(9)}))
    ran = user.crawl(site)
    assert set(named) <= set(ran.paths) and set(unnamed) <= set(site.paths)
    assert site.paths[1:].count("/find?in=posts&q=birds") == 1
    assert queries(site)[0] == "birds" and set(queries(site)[1:]) <= {*VOCABULARY["birds"].split(), "entry"} - {"birds"}
    assert f"Fetched {len(site.hits) - 1}," in ran.err  # All but robots.txt cost budget.


def test_no_word_of_the_users_documents_or_of_a_signed_in_site_goes_into_a_search(user, serve):
    for number in range(5):
        user.write(f"mine/{number}.txt", prose("birds", f"mine {number}") + " Zugzwang." * 9)
    texts = {f"/{n}": prose("birds", n) for n in range(12)}
    public, private = serve(searchable(texts)), serve(searchable({p: f"{t} Hush." * 2 for p, t in texts.items()}))
    headers = json.dumps({urlsplit(private.url).hostname: {"Authorization": "Bearer x"}})
    user.crawl(f"{public.url}/,{private.url}/", examples="mine", settings={"FOCUS_HEADERS": headers})
    assert queries(private) == ["birds"]
    assert len(queries(public)) > 1 and not {"zugzwang", "hush"} & set(queries(public))


@pytest.mark.parametrize("bar", ["robots.txt", "setting"])
def test_a_search_obeys_robots_txt_and_its_setting(user, serve, bar):
    site = serve(searchable({"/1": prose("birds", 1)}))
    if bar == "robots.txt":
        site.pages["/robots.txt"] = "User-agent: *\nDisallow: /find\n"
    user.crawl(site, settings={"FOCUS_SITE_SEARCH": int(bar != "setting")})
    assert site.paths == ["/"]


@pytest.mark.parametrize(
    ("form", "template"),
    [
        ('<form action="/"><input name=s><input type=submit name=go></form>', "http://a.test/?s={searchTerms}"),
        (
            "<form role=search><input name=w><input type=hidden name=csrf value=1></form>",
            "http://a.test/p?w={searchTerms}",
        ),
        ('<form action="/search" method=post><input name=q></form>', ""),
        ('<form action="https://engine.test/search"><input name=q></form>', ""),
        ('<form action="/login"><input name=q><input type=password name=p></form>', ""),
        ('<form action="/subscribe"><input name=q></form>', ""),
        ('<form action="/go"><input name=email></form>', ""),
        ('<form action="/search"><textarea name=q></textarea></form>', ""),
    ],
)
def test_only_a_get_search_form_on_the_same_host_is_ever_used(form, template):
    assert read_document("http://a.test/p?x=1", f"<p>Text</p>{form}".encode(), "text/html").search == template


def test_an_opensearch_description_stands_for_a_box(user, serve):
    site = serve(searchable({"/1": prose("birds", 1)}, box=""))
    link = '<link rel=search type="application/opensearchdescription+xml" href="/osd.xml">'
    url = f'<Url type="text/html" template="{site.url}/find?q={{searchTerms}}&amp;p={{startPage?}}"/>'
    body = f'<OpenSearchDescription><Url type="application/json" template="/x"/>{url}</OpenSearchDescription>'
    site.pages |= {"/": page("cooking", 0, head=link), "/osd.xml": xml(body)}
    assert user.crawl(site).paths == ["/1"]
    assert opensearch_template(body.encode(), "http://other.test/osd.xml") == ""


def engine(site):
    """Its first twelve results are for the topic's word, and the others only for a further word."""

    def answer(request):
        words, number = parameters(request.path)["q"].split(), int(parameters(request.path)["pageno"])
        found = range(12) if len(words) == 1 else range(12, 18)
        results = [{"url": f"{site.url}/{n}", "title": "Birds", "content": "Birds nest"} for n in found]
        return as_json({"results": results[10 * (number - 1) : 10 * number]})

    return {"*": answer}


def test_a_crawl_that_began_with_a_search_asks_again_with_learned_terms_up_to_a_cap(user, serve):
    site = serve({f"/{n}": page("birds", n) for n in range(18)})
    service = serve(engine(site))
    settings = {"FOCUS_SEARCH": "searxng", "FOCUS_SEARCH_URL": service.url}
    assert len(user.crawl(settings=settings | {"FOCUS_MAX_SEARCHES": 2}).items) == 12 and len(service.hits) == 3
    assert len(user.crawl(settings=settings).items) == 18
    words = {word for path in service.paths for word in parameters(path)["q"].split()}
    assert len(words) > 1 and words <= set(VOCABULARY["birds"].split())


def test_a_crawl_that_was_given_seeds_asks_no_service_unless_the_user_says_so(user, serve):
    site = serve({f"/{n}": page("birds", n) for n in range(18)})
    service = serve(engine(site))
    settings = {"FOCUS_SEARCH": "searxng", "FOCUS_SEARCH_URL": service.url}
    user.crawl(f"{site.url}/0", settings=settings)
    user.crawl(settings=settings)
    assert not service.hits
    assert len(user.crawl(search=1, settings=settings).items) == 18


def test_a_crawl_says_what_is_left_and_its_queue_and_hosts_seed_another(user, serve, state):
    anchors = [(f"/{subject}-{n}", f"{subject} {n}") for subject in ("birds", "finance") for n in range(40)]
    rich = serve({"/": page("cooking", 0, anchors), "*": lambda r: page(r.path[1:].partition("-")[0], r.path)})
    poor = serve({"/": page("birds", "alone")})
    ran = user.crawl(f"{rich.url}/,{poor.url}/", budget=20, state=state)
    status = json.loads(user.run("status", "birds", "--json", "--state", state).out)
    waiting = 40 - sum(path.startswith("/birds") for path in rich.paths)
    assert waiting / 2 <= status["pages_left"] <= 2 * waiting
    assert f"About {status['pages_left']} more pages" in ran.err and "Best hosts: 127.0.0.1 (" in ran.err
    queue = user.export("--queue", "--state", state).items
    assert [row["score"] for row in queue] == sorted((row["score"] for row in queue), reverse=True)
    assert all("/birds-" in row["url"] for row in queue[:waiting]) and len(queue) == waiting + 40
    assert len(user.crawl("export.jsonl", budget=5, state="again").items) == 5
    user.run("export", "birds", "--hosts", "-O", "hosts.csv", "--state", state)
    assert (user.folder / "hosts.csv").read_text().splitlines()[1].startswith(f"{rich.url}/,127.0.0.1,")
    assert "/" in user.crawl("hosts.csv", budget=2, state="third").paths
