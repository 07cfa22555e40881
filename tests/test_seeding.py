import gzip
import os
import shutil
import ssl
import subprocess
import time

import pytest

from focuscrawl.core.errors import FocusError
from focuscrawl.core.records import Zone
from focuscrawl.seeding import client, find_seeds
from focuscrawl.seeding.questions import guess_language, questions_for
from focuscrawl.topics.topic import load_topic
from tests.conftest import needs
from tests.search_services import LAGGED, Wiki, article, as_json, parameters, searxng
from tests.sites import Answer, page, redirect

ONE_ARTICLE = Wiki([article("Bird", "http://wiki.test/Bird")])


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


def search(url, service="wikipedia", topic="birds", say=lambda _: None):
    return find_seeds(load_topic(topic), service, url, "focuscrawl/test", say)[:2]


def failure(*arguments, **options):
    with pytest.raises(FocusError) as caught:
        search(*arguments, **options)
    assert str(caught.value).isprintable() and str(caught.value).endswith("-a seeds=")
    return str(caught.value)


def test_a_bare_word_is_enough_to_crawl(user, serve):
    wiki, club = serve(), serve({"/club": page("birds", 1, ["/deeper"]), "/deeper": page("birds", 2)})
    wiki.pages |= {
        "/Bird": page("birds", 0),
        "*": Wiki([article("Bird", f"{wiki.url}/Bird", "", [f"{club.url}/club"])]),
    }
    settings = {"FOCUS_SEARCH_URL": f"{wiki.url}/api.php", "FOCUS_SITEMAPS": False}
    ran = user.crawl(settings=settings, budget=3)
    assert ran.paths == ["/Bird", "/club", "/deeper"]
    assert f"{wiki.url}/api.php" in ran.out + ran.err


def test_a_failed_search_ends_the_crawl_with_the_cause_and_the_way_out(user, serve):
    service = serve({"*": Answer("Forbidden", 403)})
    ran = user.crawl(settings={"FOCUS_SEARCH": "searxng", "FOCUS_SEARCH_URL": service.url}, check=False)
    assert ran.code == 1
    assert all(words in ran.err.splitlines()[-1] for words in ("403", "JSON", "search.formats", "-a seeds="))
    assert not (user.folder / "crawls").exists()


def test_results_are_paged_and_bounded_and_the_etiquette_is_kept(serve):
    wiki = serve({"*": Wiki([article(f"Bird {n}", f"http://wiki.test/{n}#top") for n in range(30)])})
    assert search(wiki.url) == ([f"http://wiki.test/{n}" for n in range(8)], Zone.LOOPBACK)
    assert len(wiki.hits) == 5  # Three pages of results, their details and their links; no robots.txt.
    for hit in wiki.hits:
        assert (hit.headers["User-Agent"], hit.headers["Accept-Encoding"]) == ("focuscrawl/test", "gzip")
        assert parameters(hit.path)["maxlag"] == "5"


def test_external_links_give_one_good_page_a_host(serve):
    first = ["http://a.test/shop", "http://www.a.test/birds", "https://doi.org/10.1/x", "http://b.test/birds.pdf"]
    second = ["mailto:me@c.test", "//d.test/", "http://10.0.0.1/birds", "http://wiki.test/Talk"]
    articles = [article("A", "http://wiki.test/A", "", first), article("B", "http://wiki.test/B", "", second)]
    articles.append(article("Bird (disambiguation)", "http://wiki.test/C", pageprops={"disambiguation": ""}))
    seeds, _ = search(serve({"*": Wiki(articles)}).url)
    assert seeds == ["http://wiki.test/A", "http://wiki.test/B", "http://www.a.test/birds", "http://d.test/"]


def test_the_articles_serve_when_their_links_cannot_be_had(serve):
    wiki, said = serve({"*": lambda r: Answer(status=500) if "extlinks" in r.path else ONE_ARTICLE(r)}), []
    assert search(wiki.url, say=said.append)[0] == ["http://wiki.test/Bird"]
    assert "without external links" in said[-1]


def test_a_lagging_wiki_is_asked_again_but_not_for_ever(serve):
    wiki = serve({"*": lambda request: LAGGED if len(wiki.hits) == 1 else ONE_ARTICLE(request)})
    assert search(wiki.url)[0] == ["http://wiki.test/Bird"]
    stuck = serve({"*": LAGGED})
    assert "too busy" in failure(stuck.url)
    assert len(stuck.hits) == 3


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Wiki([]), "found nothing for 'birds'"),
        (as_json({"error": {"code": "readapidenied", "info": "You need\x1b[2J read\npermission."}}), "permission"),
        (as_json({"query": {"search": [None, {"pageid": []}]}, "continue": 7}), "found nothing"),
        (as_json({"results": []}), "does not answer as MediaWiki"),
        ("<html>Log in to the hotel's network</html>", "JSON"),
        (Answer(status=500), "HTTP 500"),
        (Answer(status=429, headers={"Retry-After": 3600}), "try again later"),
        (Answer(gzip.compress(bytes(6 * 2**20)), headers={"Content-Encoding": "gzip"}), "more than 5 MiB"),
        (Answer("plain", headers={"Content-Encoding": "gzip"}), "cannot reach"),
        (lambda _: None, "closed connection"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_failure_names_its_cause(serve, answer, cause):
    assert cause in failure(serve({"*": answer}).url)


def test_a_reply_that_trickles_is_given_up(serve, monkeypatch):
    def trickle(request):
        for byte in b"HTTP/1.1 200 OK\r\nX-Slow: " + b"x" * 20:
            request.wfile.write(bytes([byte]))
            time.sleep(0.05)

    monkeypatch.setattr(client, "TIMEOUT", 0.3)
    assert "no complete answer" in failure(serve({"*": trickle}).url)


def test_redirects_are_followed_only_on_the_same_host(serve):
    wiki = serve({"*": lambda r: ONE_ARTICLE(r) if r.path.startswith("/w/") else redirect(f"/w{r.path}")})
    assert search(f"{wiki.url}/api.php")[0] == ["http://wiki.test/Bird"]
    other = serve()
    assert f"redirects to {other.url}" in failure(serve({"*": redirect(other.url)}).url)
    assert not other.hits


def test_a_password_is_sent_but_never_shown(serve):
    service, said = serve({"*": Answer(status=401)}), []
    message = failure(service.url.replace("://", "://me:secret@"), "searxng", say=said.append)
    assert service.hits[0].headers["Authorization"] == "Basic bWU6c2VjcmV0"
    assert "secret" not in message + "".join(said)


def test_an_untrusted_certificate_is_refused(serve, tmp_path):
    needs(shutil.which("openssl"), "openssl")
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=x -keyout key -out cert"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    assert "certificate is not trusted" in failure(serve({"*": ONE_ARTICLE}, tls=tls).url)


def test_the_default_is_wikipedia_in_the_topics_language(serve, monkeypatch):
    proxy, said = serve({"*": Answer(status=403)}), []
    handler = proxy._server.RequestHandlerClass
    handler.do_CONNECT = handler.do_GET
    monkeypatch.setenv("https_proxy", proxy.url)
    assert "cannot reach" in failure("", topic="balap sepeda", say=said.append)
    assert proxy.paths == ["id.wikipedia.org:443"]
    assert said == ["Asking Wikipedia which language has an article on 'balap sepeda'."]


def test_a_public_service_cannot_point_at_private_addresses(serve, monkeypatch):
    proxy = serve({"*": searxng(["http://127.0.0.1/admin", "http://birds.test/"])})
    monkeypatch.setenv("http_proxy", proxy.url)
    assert search("http://search.test", "searxng") == (["http://birds.test/"], Zone.PUBLIC)


def test_searxng_is_paged_until_nothing_new_comes(serve):
    service = serve({"*": searxng(["http://a.test/?utm_source=x", "magnet:?x"], ["http://a.test/", "http://b.test/"])})
    assert search(f"{service.url}/", "SearXNG")[0] == ["http://a.test/", "http://b.test/"]
    assert service.paths[0] == "/search?q=birds&format=json&language=en&pageno=1"


def test_searxng_whose_engines_fail_says_so(serve):
    service = serve({"*": as_json({"results": [], "unresponsive_engines": [["brave", "timeout"]]})})
    assert "brave" in failure(service.url, "searxng")


def test_bad_settings_are_named():
    assert "did you mean 'searxng'" in failure("", "searx")
    assert "FOCUS_SEARCH_URL" in failure("", "searxng")
    assert "must be an http(s) URL" in failure("wiki/api.php")


@pytest.mark.parametrize(
    ("words", "language"), [("sourdough baking", "en"), ("c++", "en"), ("sykling", "no"), ("велосипед", "ru")]
)
def test_the_language_of_a_few_words_is_guessed(words, language):
    assert guess_language(words) == language


def test_a_topic_in_several_languages_is_searched_in_each():
    assert questions_for(load_topic("cycling")) == [("cycling", "en"), ("bersepeda", "id"), ("sykling", "no")]
