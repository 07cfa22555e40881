"""Cookies, the user's headers, odd replies and addresses."""

import gzip
import json
import socket
import zlib

import brotli
import pytest
from scrapy import Request
from scrapy.http import Response
from scrapy.settings import Settings

from focuscrawl.core.errors import FocusError
from focuscrawl.middlewares.cookies import SiteCookiesMiddleware
from focuscrawl.topics.secrets import Secrets
from focuscrawl.wiring import OfflineAddon
from tests.sites import Answer, page, redirect

STUB = {"TWISTED_DNS_RESOLVER": "tests.stub_resolver.StubResolver"}


def test_a_cookie_gate_is_passed_and_a_loop_is_reported(user, serve):
    def article(request):
        return page("birds", 1) if "seen=1" in request.headers.get("Cookie", "") else redirect("/gate", 302)

    other = serve({"/": page("birds", 2)})
    site = serve(
        {
            "/": page("birds", 0, ["/article", "/ping", other.url]),
            "/article": article,
            "/gate": Answer(status=302, headers={"Location": "/article", "Set-Cookie": "seen=1; Domain=127.0.0.2"}),
            "/ping": redirect("/pong"),
            "/pong": redirect("/ping"),
        }
    )
    user.env["https_proxy"] = (outside := serve()).url  # Where a library would fetch a suffix list.
    ran = user.crawl(site)
    assert ran.paths == ["/", "/", "/article"] and "redirect loop 1" in ran.err
    assert site.paths.count("/ping") == 1 and not outside.hits
    assert not any("Cookie" in hit.headers for hit in other.hits)


@pytest.mark.parametrize(
    ("setter", "attributes", "receivers"),
    [
        ("club.test", "", ["club.test"]),
        ("members.club.test", "", ["members.club.test"]),
        ("club.test", "; Domain=club.test", ["club.test", "members.club.test"]),
        ("members.club.test", "; Domain=.club.test", ["club.test", "members.club.test"]),
        ("other.test", "; Domain=club.test", []),
        ("github.io", "; Domain=github.io", ["github.io"]),
        ("ann.github.io", "; Domain=github.io", []),
        ("localhost", "", ["localhost"]),
        ("127.0.0.1:8000", "", ["127.0.0.1:8000"]),
    ],
)
def test_a_cookie_reaches_subdomains_only_if_it_names_their_domain(setter, attributes, receivers):
    OfflineAddon().update_settings(Settings())
    middleware, url = SiteCookiesMiddleware(), f"http://{setter}/"
    middleware.process_response(Request(url), Response(url, headers={"Set-Cookie": f"session=hush{attributes}"}))
    hosts = ["club.test", "members.club.test", "other.test", "github.io", "ann.github.io", "localhost", "a.localhost"]
    requests = {host: Request(f"http://{host}/") for host in [*hosts, "127.0.0.1:8000"]}
    for request in requests.values():
        middleware.process_request(request)
    assert [host for host, request in requests.items() if "Cookie" in request.headers] == receivers


def test_a_renewed_session_stays_off_a_subdomain(user, serve):
    home = Answer(page("birds", 0, ["/next", "http://members.club.test/"]), headers={"Set-Cookie": "session=new"})
    proxy = serve({"http://club.test/": home, "*": lambda request: page("birds", request.path)})
    user.env["http_proxy"] = proxy.url
    user.write("cookies.txt", "club.test\tFALSE\t/\tFALSE\t0\tsession\told\n")
    user.crawl("http://club.test/", settings={"FOCUS_COOKIES": "cookies.txt"})
    sent = {hit.path: hit.headers.get("Cookie") for hit in proxy.hits}
    assert sent["http://club.test/next"] == "session=new"
    assert sent["http://members.club.test/"] is sent["http://members.club.test/robots.txt"] is None


def test_secrets_go_to_their_host_alone(user, serve):
    other = serve({"/": page("birds", 2)})
    site = serve({"/": page("birds", 0, ["/away"]), "/away": redirect(other.url)})
    user.write("cookies.txt", "#HttpOnly_127.0.0.2\tFALSE\t/\tFALSE\t0\tid\tcookie-hush\r\n")
    settings = {
        "FOCUS_HEADERS": json.dumps({"127.0.0.2": {"X-Key": "header-hush"}}),
        "FOCUS_COOKIES": "cookies.txt",
        "DEFAULT_REQUEST_HEADERS": '{"Authorization": "everywhere"}',
        "LOG_LEVEL": "DEBUG",
        "COOKIES_DEBUG": 1,
        "HTTPCACHE_ENABLED": 1,
        "HTTPCACHE_DIR": user.folder / "cache",
    }
    ran = user.crawl(site, settings=settings)
    assert len(ran.items) == 2 and "sends Authorization to every site" in ran.err
    assert {(hit.headers["X-Key"], hit.headers["Cookie"]) for hit in site.hits} == {("header-hush", "id=cookie-hush")}
    written = [path for path in user.folder.rglob("*") if path.is_file() and path.name != "cookies.txt"]
    assert "-hush" not in ran.err + str(other.hits) and not any(b"-hush" in path.read_bytes() for path in written)


def test_a_cookie_file_is_matched_as_in_a_browser(user):
    lines = [".a.test TRUE /docs TRUE 0 wide 1", "a.test FALSE / FALSE 0 own 2", "a.test FALSE / FALSE 5 old 3"]
    secrets = Secrets({}, user.write("cookies.txt", "\n".join(lines)))
    urls = (
        "https://a.test/docs/x",
        "https://b.a.test/docs",
        "http://b.a.test/docs",
        "https://a.test/docsx",
        "https://aa.test/",
    )
    assert [secrets.headers_for(url).get("Cookie") for url in urls] == ["wide=1; own=2", "wide=1", None, "own=2", None]
    with pytest.raises(FocusError, match="line 1"):
        Secrets({}, user.write("cookies.txt", "hush"))


def test_replies_that_a_browser_shows_are_read(user, serve):
    def body(name):
        return page("birds", name).encode()

    def raw(head, content):
        return lambda request: request.wfile.write(b"HTTP/1.1  200 OK\r\n" + head + b"\r\n\r\n" + content) and None

    def coded(coding, content):
        return Answer(content, headers={"Content-Encoding": coding})

    pages = {
        "/name": Answer(body("name"), headers={"Cache Control": "no"}),
        "/long": Answer(body("long"), headers={"Content-Security-Policy": "a " * 50_000}),
        "/length": raw(b"Content-Length: many", body("length")),
        "/short": raw(b"Content-Length: 90000", body("short")),
        "/miscounted": raw(b"Content-Encoding: gzip\r\nContent-Length: 90000", gzip.compress(body("miscounted"))),
        "/identity": raw(b"Transfer-Encoding: identity", body("identity")),
        "/twice": coded("gzip, br", brotli.compress(gzip.compress(body("twice")))),
        "/deflate": coded("deflate", zlib.compress(body("deflate"), wbits=-15)),
        "/unknown": coded("UTF-8", body("unknown")),
    }
    site = serve(
        {"/": page("birds", 0, [*pages, "/cut"]), "/cut": raw(b"Content-Length: 900", body("cut")[:400]), **pages}
    )
    assert user.crawl(site).paths == sorted(["/", *pages])


def test_ipv6_and_the_next_address_when_the_first_is_dead(user, serve):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("needs IPv6 on loopback")
    six, four = serve({"/": page("birds", 6)}, address="::1"), serve({"/": page("birds", 4)}, address="127.0.0.1")
    starts = f"http://six.test:{six.port}/,http://several.test:{four.port}/"
    assert len(user.crawl(starts, settings=STUB).items) == 2
