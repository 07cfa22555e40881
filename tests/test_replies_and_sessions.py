"""Replies that a browser reads, and the user's session in a renderer."""

import json

import pytest

from focuscrawl.core.records import Lease, Outcome, Reply, UrlRecord
from focuscrawl.crawl.intake.parser import ResponseParser
from focuscrawl.crawl.messages import RunConfig
from focuscrawl.download.internals.connections import _ChunkDecoder
from focuscrawl.topics.topic import load_topic
from tests.sites import Answer, page, prose, redirect
from tests.test_rendering import renderer, shell  # noqa: F401


@pytest.fixture
def read(monkeypatch):
    monkeypatch.setattr("resource.setrlimit", lambda *_: None)
    parser = ResponseParser()
    parser.configure(RunConfig(load_topic("birds"), ["html"], "off", {}, ""), "focuscrawl")
    lease = Lease(UrlRecord(1, "http://a.test/", "a.test"))
    return lambda status, body, **headers: parser.read(lease, Reply(status, tuple(headers.items()), body.encode()))


def test_any_2xx_with_a_body_is_a_page(read):
    assert {read(status, page("birds", 1)).outcome for status in (201, 202, 203, 226)} == {Outcome.PAGE}
    assert read(204, "").outcome == Outcome.HTTP_ERROR


@pytest.mark.parametrize("refresh", ["0; url=/new", "0;/new", "3; URL='/new'", "0.5, url=/new"])
def test_a_refresh_header_forwards_a_short_page(read, refresh):
    result = read(200, "<p>We have moved.</p>", refresh=refresh)
    assert (result.outcome, result.detail) == (Outcome.REDIRECT, "http://a.test/new")


@pytest.mark.parametrize(("refresh", "links"), [("30; url=/new", ["http://a.test/new"]), ("30", []), ("0; url=/", [])])
def test_a_whole_page_that_refreshes_is_kept(read, refresh, links):
    assert [found.link.url for found in read(200, page("birds", 1), refresh=refresh).page.links] == links


@pytest.mark.parametrize("step", [1, 3, 100])
def test_chunk_sizes_may_be_padded(step):
    sent, received, rest = b"5  \r\nheron\r\n 4\t;a=b\r\nwren\r\n0 \r\n\r\n", [], []
    decoder = _ChunkDecoder(received.append, rest.append)
    for start in range(0, len(sent), step):
        decoder.dataReceived(sent[start : start + step])
    assert b"".join(received) == b"heronwren" and rest == [b""]


def test_a_render_is_signed_in_at_its_own_origin_alone(user, serve, renderer):  # noqa: F811
    def for_members(html):
        def answer(request):
            known = "pass=quiet" in request.headers.get("Cookie", "") and request.headers.get("X-Key") == "quiet"
            return html if known else Answer(status=403)

        return answer

    site, other = serve(), serve({"*": ""})
    scripts = f"<script src='/fill.js'></script><script src='/away'></script><script src='{other.url}/direct'></script>"
    fill = f"document.getElementById('app').innerHTML = {json.dumps(prose('birds', 1))}"
    site.pages |= {
        "/": for_members(shell() + scripts),
        "/fill.js": for_members(Answer(fill, headers={"Content-Type": "text/javascript"})),
        "/away": redirect(f"{other.url}/redirected", 302),
    }
    cookies = user.write("cookies.txt", "127.0.0.1\tFALSE\t/\tFALSE\t0\tpass\tquiet\n")
    renderer["settings"] |= {"FOCUS_COOKIES": cookies, "FOCUS_HEADERS": json.dumps({site.url: {"X-Key": "quiet"}})}
    assert [item["text"] for item in user.crawl(site, **renderer).items] == [prose("birds", 1)]
    assert sorted(other.paths) == ["/direct", "/redirected"]
    assert not any("quiet" in str(hit.headers) for hit in other.hits)
