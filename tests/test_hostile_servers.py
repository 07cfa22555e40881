"""No page or server may derail a crawl: each costs one recorded outcome."""

import gzip
import json
import time

from tests.conftest import NO_GUESSES
from tests.sites import Answer, page, prose


def raw(data):
    return lambda request: request.wfile.write(data) and None


def endless(chunk, pause):
    def answer(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<html>")
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            request.wfile.write(chunk)
            time.sleep(pause)

    return answer


def test_each_costs_one_outcome(user, serve):
    good = page("birds", "odd").encode()
    hostile = {
        "/short": raw(b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n<html>cut"),
        "/long": raw(b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\nConnection: close\r\n\r\n<html>and much more"),
        "/chunks": raw(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\nnonsense"),
        "/odd": raw(
            b"HTTP/1.1 200 OK\r\nno colon\r\nContent-Type: text/html; charset=\xff\r\nETag: \xfe\r\n\r\n" + good
        ),
        "/garbage": raw(b"\x00\x01 not http\r\n\r\n"),
        "/drip": endless(b"x", 0.2),
        "/flood": endless(b"x" * 65536, 0),
        "/bomb": Answer(gzip.compress(b"<html>" + b" " * 50_000_000, 1), headers={"Content-Encoding": "gzip"}),
        "/not-gzip": Answer("<html>plain", headers={"Content-Encoding": "gzip"}),
        "/nested": "<html>" + "<div><b>" * 100_000,
        "/nowhere": Answer(status=302),
    }
    site = serve({"/": page("birds", 0, [*hostile, "/last"]), "/last": page("birds", 1), **hostile})
    ran = user.crawl(site, strategy="bfs", settings={"DOWNLOAD_TIMEOUT": 3, "FOCUS_PARSE_TIMEOUT": 3})
    assert sorted(site.paths) == sorted(["/", "/last", *hostile])
    assert ran.paths == ["/", "/last", "/odd"]
    outcomes = json.loads(user.run("status", "birds", "--json").out)["outcomes"]
    assert sum(outcomes.values()) == len(site.paths) and outcomes["too large"] == 2


def test_a_page_with_too_many_links_gives_a_bounded_number(user, serve):
    site = serve({"/": page("birds", 0, [f"/{n}" for n in range(25_000)])})
    ran = user.crawl(site, budget=1, strategy="bfs", settings=NO_GUESSES)
    assert "over 20,000 links" in ran.err and ran.items[0]["truncated"] == ["links"]
    assert len(user.run("export", "birds", "--queue", "-O", "queue.jsonl", feed="queue.jsonl").items) == 20_000


def test_encodings_by_bom_header_meta_and_detection(user, serve):
    def text(n, words="blåmeis og rødstrupe"):
        return f"<p>{prose('birds', n)} {words}</p>"

    russian = "Птицы зимуют на юге и весной возвращаются домой. " * 5
    pages = {
        "/bom": Answer(text(1).encode("utf-16"), headers={"Content-Type": "text/html; charset=latin-1"}),
        "/header": Answer(
            f"<meta charset=utf-8>{text(2)}".encode("cp1252"), headers={"Content-Type": "text/html;charset=ISO-8859-1"}
        ),
        "/meta": f"<meta charset=macintosh>{text(3)}".encode("mac_roman"),
        "/guess": text(4).encode("cp1252"),
        "/cyrillic": text(5, russian).encode("cp1251"),
    }
    user.crawl(serve({"/": page("cooking", 0, pages), **pages}))
    texts = [item["text"] for item in user.stored(off_topic=True).items]
    assert sum("blåmeis og rødstrupe" in text for text in texts) == 4 and any("Птицы зимуют" in text for text in texts)


def test_a_parser_that_runs_out_of_time_costs_only_its_page(user, serve):
    pages = {f"/{n}": page("birds", n) for n in range(30)} | {"/5": "<html>" + "<div><b>" * 45_000}
    site = serve({"/": page("birds", "home", pages), **pages})
    ran = user.crawl(site, settings={"FOCUS_PARSE_TIMEOUT": 1, "CONCURRENT_REQUESTS_PER_DOMAIN": 16})
    assert len(ran.items) == 30 and len(site.paths) == 31 and "unreadable 1" in ran.err
