"""What owners declare against reuse, and how tdmrep.json is asked for."""

import json
from itertools import pairwise

import pytest

from focuscrawl.core.records import Reply
from focuscrawl.core.restrictions import is_reserved
from focuscrawl.web.locating.robots import RobotsRules
from focuscrawl.web.reading import read_declarations, read_document, with_headers
from focuscrawl.web.reservations import read_tdm_rules, with_site
from tests.conftest import NO_GUESSES
from tests.sites import TDM_FILE, Answer, mixed_site, page, redirect

URL = "http://a.test/news/1.html"
RESERVED, OPEN = ({"location": "/", "tdm-reservation": value} for value in (1, 0))
TDM = "tdm-reservation"


def names(head="", headers=None, robots="", tdm=(), read=read_document):
    document = read(URL, page("birds", 1, head=head).encode(), "text/html", agent="focuscrawl")
    own = with_headers(document, Reply(200, tuple((headers or {}).items())), "focuscrawl").restrictions
    rules = RobotsRules("http://a.test/robots.txt", robots.encode(), "focuscrawl")
    return sorted(with_site(own, URL, rules, read_tdm_rules(json.dumps(tdm).encode())))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"head": "<meta name=ROBOTS content='NoAI, noimageai'>"}, ["noai", "noimageai"]),
        ({"head": "<meta name=description content=noai>", "headers": {"X-Robots-Tag": "other: noai"}}, []),
        ({"headers": {"X-Robots-Tag": "focuscrawl: noai"}}, ["noai"]),
        ({"head": f"<meta name={TDM} content=1>", "headers": {TDM: "0"}}, [TDM]),
        ({"head": f"<meta name={TDM} content=0>", "headers": {TDM: "1"}, "tdm": [RESERVED]}, []),
        ({"headers": {"TDM-Reservation": "0"}, "tdm": [RESERVED]}, []),
        ({"headers": {"TDM-Reservation": "maybe"}, "tdm": [RESERVED]}, [TDM]),
        ({"tdm": [OPEN, RESERVED | {"location": "/news/"}]}, []),
        ({"tdm": [7, {"location": 3}, OPEN | {"location": "/news$"}, RESERVED | {"location": "/*.html$"}]}, [TDM]),
        ({"tdm": [RESERVED | {"location": "/" + "*n" * 500}]}, []),
        ({"headers": {"Content-Usage": "search=y, train-ai=n;why=1"}}, ["content-usage:train-ai"]),
        ({"headers": {"Content-Usage": "train-ai=n, train-ai=y"}}, []),
        ({"headers": {"Content-Signal": "ai-train=no"}}, ["content-signal:ai-train"]),
        ({"robots": "User-agent: *\nContent-Usage: train-ai=n\nContent-Usage: /news/ train-ai=y"}, []),
        ({"robots": "User-agent: *\nAllow: /\nContent-Usage: /news/ train-ai=n"}, ["content-usage:train-ai"]),
        ({"robots": "User-agent: other\nContent-Signal: ai-train=no\n\nUser-agent: *\nAllow: /"}, []),
        ({"robots": "Content-Signal: search=yes,ai-input=no\nUser-agent: *\nAllow: /"}, ["content-signal:ai-input"]),
        ({"robots": "License: http://a.test/terms.xml\nUser-agent: *\nDisallow: /news"}, ["robots.txt", "rsl"]),
        ({"head": "<link rel=license type=application/rsl+xml href=/terms.xml>"}, ["rsl"]),
        ({"headers": {"Link": '</terms.xml>; rel="license"; type="application/rsl+xml"'}}, ["rsl"]),
    ],
)
def test_each_declaration_is_read_by_its_own_rules(given, expected):
    assert names(**given) == names(**given, read=read_declarations) == expected


def test_only_training_and_mining_count_as_reserved():
    assert all(is_reserved([name]) for name in ("noai", TDM, "content-usage:train-ai", "content-signal:ai-train"))
    assert not is_reserved(["noimageai", "content-signal:search", "content-signal:ai-input"])


def test_the_tdm_file_is_asked_for_once_in_pace_and_at_no_cost(user, serve, state):
    site = serve({"/": page("birds", 0, ["/a"]), "/a": page("birds", 1), TDM_FILE: redirect("/terms.json")})
    site.pages["/terms.json"] = json.dumps([RESERVED | {"location": "/a"}])
    other = serve({"/": page("finance", 0)})
    settings = NO_GUESSES | {"DOWNLOAD_DELAY": 0.2, "FOCUS_MAX_PER_HOST": 2}
    ran = user.crawl(f"{site.url}/,{other.url}/", state=state, budget=3, settings=settings)
    assert [item["restrictions"] for item in ran.items] == [[], [TDM]] and "Fetched 3," in ran.err
    times = sorted(hit.time for hit in site.hits + site.tdm_hits)
    assert min(later - earlier for earlier, later in pairwise(times)) >= 0.2
    user.crawl(spider="refresh", state=state)
    assert len(site.tdm_hits) == 1 and not other.tdm_hits


def test_a_page_waits_for_the_tdm_file_before_it_is_fed(user, serve):
    site = serve(mixed_site(birds=25, others=10) | {TDM_FILE: Answer(json.dumps([RESERVED]), delay=0.3)})
    ran = user.crawl(site, settings={"CONCURRENT_REQUESTS_PER_DOMAIN": 4})
    assert [item["restrictions"] for item in ran.items] == [[TDM]] * 25


def test_a_refresh_sees_reservations_that_change_no_text(user, serve):
    site = serve(mixed_site(birds=4, others=2) | {TDM_FILE: Answer(status=503)})
    user.crawl(site)
    site.pages |= {
        "/robots.txt": "User-agent: *\nDisallow: /birds/0",
        "/birds/1": page("birds", 1, head="<meta name=robots content=noai>"),
        "/birds/2": Answer(status=304, headers={"Content-Usage": "train-ai=n"}),
        TDM_FILE: json.dumps([RESERVED | {"location": "/birds/3"}]),
    }
    user.crawl(spider="refresh")
    items = sorted(user.stored().items, key=lambda item: item["url"])
    assert [item["restrictions"] for item in items] == [["robots.txt"], ["noai"], ["content-usage:train-ai"], [TDM]]
