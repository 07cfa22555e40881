import json
import random
import time

import numpy as np
import pytest

from focuscrawl.focus.freshness import revisit
from focuscrawl.focus.freshness.changes import difference, may_be_edited
from focuscrawl.output.status import status_of
from focuscrawl.store import Store
from focuscrawl.web.locating.urls import url_id
from tests.conftest import NO_GUESSES
from tests.sites import Answer, mixed_site, page, redirect, wait_until


def changes(ran):
    return {item["url"].split("/", 3)[3]: item["change"] for item in ran.items}


def test_the_feed_holds_only_on_topic_differences(user, serve, state):
    site = serve(mixed_site(birds=7, others=4))
    site.pages["/birds/0"] = lambda request: (
        Answer(status=304)
        if request.headers["If-None-Match"] == '"v1"'
        else Answer(page("birds", 0), headers={"ETag": '"v1"'})
    )
    site.pages["/birds/1"] = lambda _: page(
        "birds", 1, extra=f"<p>Generated at {time.time()}</p><p>Sponsored: {random.random()}</p>"
    )
    user.crawl(site, state=state)
    site.pages |= {
        "/": mixed_site(birds=8, others=5)["/"],
        "/birds/2": page("birds", 2, extra="<p>A rare heron was seen at the lake.</p>"),
        "/birds/3": Answer(status=410),
        "/birds/4": Answer(status=500),
        "/robots.txt": "User-agent: *\nDisallow: /birds/5\n",
        "/birds/5": Answer(status=404),
        "/birds/7": page("birds", 7),
        "/cooking/0": page("cooking", "rewritten"),
        "/cooking/4": page("cooking", 4),
    }
    site.hits.clear()
    ran = user.crawl(spider="refresh", state=state, budget=50)
    assert changes(ran) == {"birds/2": "changed", "birds/3": "gone", "birds/7": "new"}
    assert "1 new, 1 changed, 1 gone" in ran.err
    assert (
        next(i for i in ran.items if i["change"] == "changed")["difference"]
        == 'added "A rare heron was seen at the lake."'
    )
    assert len(site.paths) == len(set(site.paths)) == 13 and "/birds/5" not in site.paths
    assert next(hit for hit in site.hits if hit.path == "/birds/0").headers["If-None-Match"] == '"v1"'
    assert user.stored(state).paths == [f"/birds/{n}" for n in (0, 1, 2, 4, 5, 6, 7)]
    with Store.existing("birds", state) as store:
        assert len(store.pages.responses(url_id(site.url + "/birds/2"))) == 2
    assert user.crawl(spider="refresh", state=state).items == []
    status = json.loads(user.run("status", "birds", "--state", state, "--json").out)
    assert 0.5 < status["freshness"] <= 1 and status["age_days"] < 0.01


def test_small_budgets_take_pages_in_turn_and_leave_the_crawls_queue_alone(user, serve):
    site = serve(mixed_site(birds=5, others=20))
    user.crawl(site, budget=6, settings=NO_GUESSES)
    crawled = sorted(site.paths)
    site.hits.clear()
    for _ in range(2):
        user.crawl(spider="refresh", budget=3, policy="uniform")
    assert sorted(site.paths) == crawled


def test_a_killed_refresh_loses_no_change(user, serve):
    site = serve(mixed_site(birds=10, others=2))
    user.crawl(site)
    site.pages |= {f"/birds/{n}": Answer(page("birds", n, extra="<p>New birds.</p>"), delay=0.1) for n in range(10)}
    site.hits.clear()
    process = user.start(*user.command(spider="refresh"))
    wait_until(lambda: len(site.paths) > 6)
    process.kill()
    process.communicate()
    assert changes(user.crawl(spider="refresh")) == {f"birds/{n}": "changed" for n in range(10)}


@pytest.mark.parametrize("rate", [0.05, 0.3, 1.0, 2.0])
def test_the_estimator_recovers_poisson_rates_that_counting_understates(rate):
    chance = np.random.default_rng(1)
    intervals = chance.uniform(0.5, 1.5, (200, 64))
    changed = chance.poisson(rate * intervals) > 0
    estimates = revisit.change_rates([list(zip(*row, strict=True)) for row in zip(intervals, changed, strict=True)])
    assert np.mean(estimates) == pytest.approx(rate, rel=0.1)
    assert rate < 1 or changed.sum() / intervals.sum() < 0.7 * rate


def test_policies_order_pages_as_documented():
    def order(policy, rates, elapsed, weights=(1, 1, 1)):
        standing = revisit.RevisitState(*(np.array(values, float) for values in (rates, elapsed, weights, (0, 0, 0))))
        return np.argsort(-revisit.urgency(policy, standing, visits_a_day=1)).tolist()

    still, steady, frantic = rates = (0.001, 0.2, 50)
    assert order("uniform", rates, (2, 1, 3)) == [2, 0, 1]
    assert order("proportional", rates, (3, 3, 3))[0] == order("optimal", rates, (3, 3, 3))[0] == 1
    assert order("optimal", (steady,) * 3, (3, 3, 3), (0.5, 1, 0.7)) == [1, 2, 0]
    assert order("optimal", (still, steady, frantic), (3, 3, 40))[0] == 2


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("Last updated 3 May 2026", "Last updated 4 May 2026", False),
        ("Now 10:00:01 in Oslo.", "Now 10:00:09 in Oslo.", False),
        ("1,204 visitors", "1,205 visitors", False),
        ("First. Second.", "Second.\nFirst.", False),
        ("The race starts at 10:00 on Sunday.", "The race starts at 11:00 on Sunday.", True),
        ("Tickets cost 20 euros.", "Tickets cost 25 euros.", True),
        ("Start: 09:30", "Start: 11:00", True),
        ("09:30", "11:00", True),
        ("The start is now 09:30.", "The start is now 11:00.", True),
        ("The winning time is 02:14:07", "The winning time is 03:41:55", True),
        ("Entries close 2026-05-03 18:00", "Entries close 2026-05-04 12:00", True),
        ("Call the doctor on 2025550143.", "Call the doctor on 2025550188.", True),
        ("Updated entry fee: €35", "Updated entry fee: €48", True),
        ("Updated deadline 3 May 2026", "Updated deadline 4 May 2026", True),
        ("Room with sea views: 90 a night", "Room with sea views: 140 a night", True),
        ("At most 40 visitors a day.", "At most 12 visitors a day.", True),
        ("Capacity: 40 visitors", "Capacity: 12 visitors", True),
        ("The bridge fell 30 years ago.", "The bridge fell 40 years ago.", True),
        ("The storks left 3 weeks ago.", "The storks left 5 weeks ago.", True),
        ("Road: open (updated 2 hours ago)", "Road: closed (updated 5 hours ago)", True),
        ("Sponsored riders pay 20 euros.", "Sponsored riders pay 25 euros.", True),
        ("Road: open (updated 2 hours ago)", "Road: open (updated 5 hours ago)", False),
        ("Posted 11 months ago", "Posted a year ago", False),
        ("Page generated in 0.031 seconds", "Page generated in 0.27 seconds", False),
        ("Last edited on 3 May 2026, at 10:15.", "Last edited on 14 June 2026, at 09:02.", False),
        ("Aktualisiert am 3. Mai 2026", "Aktualisiert am 4. Juni 2026", False),
        ("© 2025 The club", "© 2026 The club", False),
        ("", "1 like", False),
    ],
)
def test_what_counts_as_a_change(old, new, changed):
    assert bool(difference(f"Birds.\n{old}", f"Birds.\n{new}")) == changed


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Posted by Ilse in Touring and Day Trips, 3 days ago", "Posted by Ilse in Touring and Day Trips, 4 days ago"),
        ("Posted an hour ago.", "Posted yesterday."),
        ("vor 3 Stunden", "vor einem Tag"),
        ("999 likes", "1.2k likes"),
        ("7 shares · 120 followers", "9 shares · 123 followers"),
        ("Views: 1,204", "Views: 1,377"),
        ("This page has been viewed 12 times.", "This page has been viewed 19 times."),
        ("Sponsored: soap", "Sponsored: shoes"),
    ],
)
def test_relative_times_counts_and_adverts_are_surely_no_edit(old, new):
    assert not difference(old, new) and not may_be_edited(old, new)


def test_an_edit_is_reported_and_what_may_be_one_is_stored(user, serve):
    lines = {
        "/birds/0": ("Start: 09:30", "Start: 11:00"),
        "/birds/1": ("Sunday, 3 May 2026, 09:30", "Sunday, 3 May 2026, 11:00"),
        "/birds/2": ("Seen 3 hours ago", "Seen 5 hours ago"),
    }
    site = serve(mixed_site(birds=4, others=2))
    site.pages |= {path: page("birds", path, extra=f"<p>{old}</p>") for path, (old, _) in lines.items()}
    user.crawl(site)
    site.pages |= {path: page("birds", path, extra=f"<p>{new}</p>") for path, (_, new) in lines.items()}
    assert changes(user.crawl(spider="refresh")) == {"birds/0": "changed"}
    texts = {item["url"].removeprefix(site.url): item["text"] for item in user.stored().items}
    assert [new in texts[path] for path, (_, new) in lines.items()] == [True, True, False]
    assert user.crawl(spider="refresh").items == []


def test_new_links_do_not_starve_the_revisits(user, serve):
    site = serve(mixed_site(birds=5, others=1))
    user.crawl(site)
    site.pages["/"] = site.pages["/"].replace("<ul>", "<ul><a href='/x'>birds</a>")
    site.pages["*"] = lambda request: page("birds", request.path, [(request.path + letter, "birds") for letter in "ab"])
    site.hits.clear()
    ran = user.crawl(spider="refresh", budget=12, policy="uniform")
    assert len(ran.items) == 6 and {f"/birds/{n}" for n in range(5)} <= set(site.paths)


def test_a_blank_reply_loses_no_page_and_a_move_to_an_alias_is_followed(user, serve):
    site = serve(mixed_site(birds=3, others=1))
    site.pages["/birds/0"] = site.pages["/new-home"] = page("birds", 0, head='<link rel="canonical" href="/new-home">')
    user.crawl(site)
    site.pages |= {"/birds/0": redirect("/new-home"), "/birds/1": "<html></html>"}
    assert changes(user.crawl(spider="refresh")) == {"birds/0": "gone", "new-home": "new"}
    assert user.stored().paths == ["/birds/1", "/birds/2", "/new-home"]


@pytest.mark.parametrize(
    ("line", "counts"),
    [
        ("Friday, 25 December 2026, 10:{}", False),
        ("Klokken er 10:{}", False),
        ("Sist endret 24.12.2026 kl. 10:{}", False),
        ("Zuletzt aktualisiert: 24.12.2026, 10:{} Uhr", False),
        ("{} users online", False),
        ("Tickets cost {} euros online.", True),
        ("Best served after {} hours.", True),
        ("Advertising it is banned in {} towns.", True),
        ("The walk starts at 10:{}.", True),
    ],
)
def test_a_clock_is_no_change_but_an_edited_figure_is(line, counts):
    assert bool(difference(f"Birds\n{line.format(15)}", f"Birds\n{line.format(16)}")) == counts


def test_a_page_rewritten_on_another_subject_leaves_the_collection(user, serve):
    site = serve(mixed_site(birds=5, others=5))
    user.crawl(site, settings=NO_GUESSES)
    site.pages["/birds/0"] = page("finance", "rewritten")
    assert changes(user.crawl(spider="refresh")) == {"birds/0": "gone"}
    with Store.existing("birds", str(user.folder / "crawls" / "birds")) as store:
        status = status_of(store)
    assert (status["on_topic"], status["requests"], status["harvest_rate"]) == (4, 22, round(4 / 11, 4))
