"""The practice web holds together, whatever the crawler does with it."""

import io
import re
import wave
from collections.abc import Collection, Iterator
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urljoin, urlsplit
from urllib.robotparser import RobotFileParser

import pypdfium2
import pytest

from demo import server
from demo.files import pdf_bytes, wav_bytes
from demo.pages import HOSTS, read_site
from demo.server import PracticeWeb

SEEDS = Path(__file__).parent.parent / "seeds"


@pytest.fixture(scope="module")
def web() -> Iterator[PracticeWeb]:
    with PracticeWeb() as running:
        yield running


def fetch(url: str) -> tuple[int, bytes]:
    host = urlsplit(url).netloc
    with closing(HTTPConnection(host, timeout=5)) as connection:
        connection.request("GET", url.removeprefix(f"http://{host}"))
        response = connection.getresponse()
        return response.status, response.read()


def walk(web: PracticeWeb, scripts: bool = True, skip: Collection[str] = ()) -> list[str]:
    """Follow every link from the home page; each must stay on the practice web and answer."""
    found = [web.home]
    for url in found:
        assert url in web.resources
        status, body = fetch(url)
        assert status == 200, url
        source = body.decode("latin-1")
        if scripts:
            source = source.replace('\\"', '"')
        for target in re.findall(r'(?:href="|src="|/URI \()([^")]+)', source):
            link = urljoin(url, target)
            if link not in found and urlsplit(link).path not in skip:
                found.append(link)
    return found


def content_of(web: PracticeWeb) -> set[str]:
    return {url for url in web.resources if not url.endswith("/robots.txt")}


def urls_of(web: PracticeWeb, content_type: str) -> set[str]:
    return {url for url, resource in web.resources.items() if resource.content_type.startswith(content_type)}


def phrases_of(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", re.sub(r"\]\(.*?\)", "", text).lower())
    return {tuple(words[start : start + 7]) for start in range(len(words) - 6)}


def test_every_link_resolves_and_every_page_is_reachable(web: PracticeWeb) -> None:
    web.requests.clear()
    found = walk(web)
    assert set(found) == content_of(web)
    assert web.requests == found
    assert fetch(f"{web.home}missing")[0] == 404


def test_hosts_share_one_address_when_the_others_cannot_be_bound(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(server, "_ADDRESSES", ("127.0.0.1",) * len(HOSTS))  # The second bind fails.
    with PracticeWeb() as web:
        assert web.addresses == ["127.0.0.1"]
        assert len({urlsplit(url).port for url in walk(web)}) == len(HOSTS)


def test_most_pages_are_off_topic(web: PracticeWeb) -> None:
    pages = urls_of(web, "text/html")
    assert web.on_topic < pages
    assert 0.2 < len(web.on_topic) / len(pages) < 0.3


@pytest.mark.parametrize("dull_page", ["/archive", "/archive/deposits"])
def test_a_cycling_cluster_lies_behind_two_dull_pages(web: PracticeWeb, dull_page: str) -> None:
    assert len(web.on_topic - set(walk(web, skip=[dull_page]))) >= 5


def test_one_page_is_linked_only_by_a_script(web: PracticeWeb) -> None:
    assert [urlsplit(url).path for url in content_of(web) - set(walk(web, scripts=False))] == ["/rides/tandem"]


def test_robots_txt_disallows_a_linked_page(web: PracticeWeb) -> None:
    [private] = [url for url in content_of(web) if "/private/" in url]
    robots = RobotFileParser()
    robots.parse(fetch(urljoin(private, "/robots.txt"))[1].decode().splitlines())
    assert not robots.can_fetch("focuscrawl", private)
    assert robots.can_fetch("focuscrawl", urljoin(private, "/"))


def test_pdfs_are_readable(web: PracticeWeb) -> None:
    texts = []
    for url in urls_of(web, "application/pdf"):
        with closing(pypdfium2.PdfDocument(fetch(url)[1])) as pdf:
            texts.append(pdf[0].get_textpage().get_text_bounded())
            assert texts[-1].splitlines()[0] == pdf.get_metadata_dict()["Title"]
    assert sorted("bicycle" in text for text in texts) == [False, False, True, True]


def test_a_long_pdf_keeps_all_its_text() -> None:
    title, text = "Sykling på vei", "blåbær :) back\\slash (open " * 400
    with closing(pypdfium2.PdfDocument(pdf_bytes(title, text))) as pdf:
        assert len(pdf) > 1
        assert pdf.get_metadata_dict()["Title"] == title
        assert " ".join(page.get_textpage().get_text_bounded() for page in pdf).split() == f"{title} {text}".split()


def test_sounds_are_playable_and_distinct(web: PracticeWeb) -> None:
    assert len({fetch(url)[1] for url in urls_of(web, "audio/wav")}) == 2
    with wave.open(io.BytesIO(wav_bytes(seconds=0.5))) as sound:
        assert sound.getnframes() / sound.getframerate() == 0.5


def test_no_page_shares_text_with_another_or_with_the_seeds() -> None:
    seen = {phrase for path in SEEDS.glob("*/*-topic/*.txt") for phrase in phrases_of(path.read_text("utf-8"))}
    assert seen
    for host in HOSTS:
        for page in read_site(host).pages:
            phrases = phrases_of(" ".join(page.paragraphs))
            assert not phrases & seen, f"{host}:{page.path}"
            seen |= phrases
