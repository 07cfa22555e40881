"""Seeded property tests, and the public cases in ../shared."""

import ast
import json
import random
import re
from contextlib import suppress

import pytest
import webencodings

from benchmarks.reading import articles
from demo.files import pdf_bytes, wav_bytes
from focuscrawl.core.errors import Unreadable
from focuscrawl.core.records import Document
from focuscrawl.web.encoding import decode
from focuscrawl.web.fingerprints import NEAR_DUPLICATE, bands_of, fingerprint_of, similarity
from focuscrawl.web.html.soft_404 import says_not_found
from focuscrawl.web.locating.robots import RobotsRules
from focuscrawl.web.locating.urls import host_of, normalise, resolve, url_id
from focuscrawl.web.reading import read_document
from focuscrawl.web.sitemaps import read_listing
from tests.conftest import SHARED, needs
from tests.sites import page, prose


@pytest.fixture
def cases():
    needs((SHARED / "cases").is_dir(), "../shared/cases")
    return SHARED / "cases"


@pytest.mark.parametrize(
    ("href", "expected"),
    [
        ("HTTP://Example.TEST.:80/a/./b/../%7euser%2f?x=%c3%a5#top", "http://example.test/a/%7euser%2f?x=%c3%a5"),
        ("https://user:pw@blåbær.test", "https://xn--blbr-roah.test/"),
        ("http://a.test/p;jsessionid=1A?utm_medium=x&id=3&PHPSESSID=0123456789abcdef&fbclid=z", "http://a.test/p?id=3"),
        ("http://a.test/(S(lit3py55t21z5v55vlm25s55))/talk?session=12", "http://a.test/talk?session=12"),
        ("http://a.test/story?sid=20240101", "http://a.test/story?sid=20240101"),
        ("mailto:a@b.test", None),
        ("http://a.test/" + "x" * 3000, None),
    ],
)
def test_normalising(href, expected):
    assert normalise(href) == expected


def test_parameter_order_does_not_make_another_page():
    assert (
        url_id("http://a.test/(x)?a=1&b=2")
        == url_id("http://a.test/%28x%29?b=2&a=1")
        != url_id("http://a.test/(x)?a=2&b=1")
    )


def test_normalising_twice_changes_nothing():
    chance = random.Random(0)
    pieces = [*"/?&=#;.:@[]\\ %", "..", "%2e", "%41", "%zz", "å", "a", "utm_x=1", "//", "http:", "\ud800", "\0"]
    for _ in range(5000):
        if url := normalise("".join(chance.choices(pieces, k=chance.randrange(9))), "http://a.test/b/"):
            assert normalise(url) == url and url.isascii() and host_of(url) and url_id(url) >= 0


@pytest.mark.parametrize(
    "sample",
    [
        page(
            "birds", 0, ["/a", "b?c"], head='<meta charset=utf-8><meta http-equiv=refresh content="5;url=x">'
        ).encode(),
        pdf_bytes("Birds", prose("birds", 0), ["http://a.test/"]),
        wav_bytes(0.01),
        b"<urlset><url><loc>http://a.test/</loc><lastmod>2026-01-01</lastmod></url></urlset>",
    ],
    ids=["html", "pdf", "wav", "sitemap"],
)
def test_damaged_input_is_read_or_refused_but_never_crashes_a_parser(sample):
    chance, read = random.Random(0), 0
    for _ in range(150):
        body = bytearray(sample)
        for _ in range(chance.randrange(6)):
            start = chance.randrange(len(body))
            body[start : start + chance.randrange(20)] = chance.randbytes(chance.randrange(1, 20))
        with suppress(Unreadable):
            read += bool(read_listing("http://a.test/", bytes(body)))
            document = read_document("http://a.test/", bytes(body), "text/html")
            assert "\0" not in document.text and all(normalise(link.url) == link.url for link in document.links)
            read += 1
    assert read > 30


def test_small_edits_are_near_duplicates_and_other_texts_are_not():
    for seed in range(30):
        text = prose("birds", seed, 600)
        original, edited, other = map(
            fingerprint_of, (text, f"Printed today. {text} Share it.", prose("birds", -seed - 1, 600))
        )
        assert (
            similarity(original.minhash, edited.minhash)
            >= NEAR_DUPLICATE
            > 0.2
            > similarity(original.minhash, other.minhash)
        )
        assert set(bands_of(original)) & set(bands_of(edited))


def test_web_platform_url_cases(cases):
    entries = [case for case in json.loads((cases / "urls/urltestdata.json").read_text()) if isinstance(case, dict)]
    web = [case for case in entries if case.get("protocol") in ("http:", "https:")]
    assert len(web) > 200
    assert [c["input"] for c in web if resolve(c["input"], c["base"]) != c["href"]] == []


def test_html5lib_encoding_cases(cases):
    samples = [
        s for path in sorted((cases / "encodings").glob("*.dat")) for s in path.read_bytes().split(b"#data\n")[1:]
    ]
    assert len(samples) > 70
    wrong = []
    for sample in samples:
        markup, _, label = sample.partition(b"#encoding\n")
        # Plain ASCII would be read as UTF-8, where the cases expect the default of a Western browser.
        codec = decode(markup + b"<p>Le caf\xe9 est tr\xe8s bon \xe0 c\xf4t\xe9.")[1]
        if codec != webencodings.lookup(label.decode()).codec_info.name:
            wrong.append(markup[:200])
    assert len(wrong) <= 7, wrong  # docs/operators.md says which these are.


def robots_expectations(path):
    """The robots.txt, URL, agent and verdict of each standard case in a textproto file."""
    for block in path.read_text().split("robotstxt:")[1:]:
        head, _, tail = block.partition("test_expectations")
        strings = re.findall(r'"(?:[^"\\]|\\.)*"', head)
        body = b"".join(
            ast.literal_eval("b" + re.sub(r"[^\0-\x7f]", lambda m: str(m[0].encode())[2:-1], s)) for s in strings
        )
        for case in tail.split("testurl:")[1:]:
            if "GOOGLE_SPECIFIC" not in case:
                url, agent = re.findall(r'"([^"]*)"', case)[:2]
                yield body, url, agent, "DISALLOWED" not in case.partition("additional_explanation")[0]


def test_robots_cases(cases):
    results = [
        (path.stem, url, RobotsRules("http://foo.bar/", body, agent).allows(url) == allowed)
        for path in sorted((cases / "robots").glob("*.textproto"))
        for body, url, agent, allowed in robots_expectations(path)
    ]
    assert len(results) == 124
    assert [(name, url) for name, url, met in results if not met] == [
        ("non-ascii-paths", "http://foo.bar/foo/bar/ツ"),
        ("non-ascii-paths", "http://foo.bar/foo/bar/ツ"),
        ("non-ascii-paths", "http://foo.bar/foo/bar/baz"),
    ]


@pytest.mark.parametrize("group", ["crawl", "focus", "focuscrawler"])
def test_a_group_for_another_agent_does_not_apply(group):
    rules = RobotsRules(
        "http://a.test/", f"User-agent: {group}\nAllow: /\n\nUser-agent: *\nDisallow: /\n".encode(), "focuscrawl"
    )
    assert not rules.allows("http://a.test/x")


def test_main_text_of_a_sample_of_articles(cases):
    assert articles(every=4) >= 0.95


@pytest.mark.parametrize(
    ("title", "words", "missing"),
    [
        ("Page not found | Bird Trust", 200, True),
        ("404", 10, True),
        ("Siden finnes ikke", 10, True),
        ("Sorry, the page that you asked for does not exist", 10, True),
        ("Virus not found in donated blood, audit says", 30, False),
        ("A cure does not exist yet", 30, False),
        ("404 Not Found", 900, False),
    ],
)
def test_soft_404s(title, words, missing):
    assert says_not_found(Document("", title=title, text=prose("birds", 0, words))) == missing


@pytest.mark.parametrize(
    ("text", "encoding", "before", "after"),
    [
        ("渡り鳥は秋になると南の国へ向かい、春にはまた日本の川や湖に戻ってきます。" * 3, "euc-jp", b"", b""),
        ("Перелётные птицы осенью улетают на юг, а весной возвращаются домой. " * 3, "cp1251", b" " * 150_000, b""),
        ("Prøv å høre på blåmeisen", "utf-8", b"", b"<footer>2020</footer>"),
    ],
    ids=["euc-jp", "after a long style", "utf-8"],
)
def test_undeclared_encodings(text, encoding, before, after):
    assert text in decode(before + text.encode(encoding) + after)[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1251"])
def test_a_feed_is_read_in_the_encoding_that_it_declares(encoding):
    declaration = f"<?xml version='1.0' encoding='{encoding.removesuffix('-sig')}'?>"
    feed = f"{declaration}<rss><item><title>Птицы</title><link>http://a.test/1</link></item></rss>"
    assert [entry.link.anchor for entry in read_listing("http://a.test/", feed.encode(encoding))] == ["Птицы"]


def test_untidy_sitemaps_lose_no_url():
    spellings = ("?a=1&b=2", "?a=3&amp;b=4", "<![CDATA[?a=5&b=6]]>")
    xml = f"<urlset>{''.join(f'<url><loc>http://a.test/{query}</loc></url>' for query in spellings)}</urlset>"
    urls = [f"http://a.test/?a={n}&b={n + 1}" for n in (1, 3, 5)]
    for body in (xml.encode(), xml.encode("utf-16"), "\r\n".join(urls).encode("utf-16")):
        assert [entry.link.url for entry in read_listing("http://a.test/", body)] == urls
