"""How many requests are open, and what long lists and large replies cost."""

import signal
import threading
import time
from functools import partial

from focuscrawl.download.large_replies import LargeReplies
from focuscrawl.download.request_state import RequestState
from tests.conftest import NO_GUESSES
from tests.proxied_web import ProxiedWeb, seeds, tree
from tests.sites import Answer, page


def most_open(user, serve, **arguments):
    web, lock, counts = ProxiedWeb(user, serve, tree(40, 1)), threading.Lock(), [0]

    def slowly(url):
        with lock:
            counts.append(counts[-1] + 1)
        time.sleep(0.6 if "robots" in url else 0.01)
        with lock:
            counts.append(counts[-1] - 1)
        return web.well(url)

    web.trouble = slowly
    user.crawl(seeds(40), restart=1, **arguments)
    return max(counts)


def test_open_requests_follow_the_budget_unless_the_user_sets_them(user, serve):
    assert most_open(user, serve, budget=5000) > 30
    assert most_open(user, serve, budget=12) <= 6
    assert most_open(user, serve, budget=5000, settings={"CONCURRENT_REQUESTS": 14}) == 14


def test_a_long_seed_list_starts_at_once_and_robots_txt_is_kept_for_the_next_run(user, serve):
    web = ProxiedWeb(user, serve, tree(1300, 2))
    user.write("seeds.txt", seeds(1300).replace(",", "\n"))
    ran = user.crawl("seeds.txt", budget=10, settings=NO_GUESSES | {"DOWNLOAD_DELAY": 0.3})
    assert len(web.served) == 10 and len(web.site.hits) <= 40 and "1,300 queued" in ran.err
    before = {hit.path for hit in web.site.hits}
    web.site.hits.clear()
    user.crawl(budget=10, allow="nothing", examples=",".join(url[:-1] + "1" for url in web.served))
    assert len(web.site.hits) == 10 and not before & {hit.path for hit in web.site.hits}


def test_the_seventh_large_reply_waits_until_another_has_ended():
    events, replies = [], LargeReplies()

    def pause(number):
        events.append(f"pause {number}")
        return lambda: events.append(f"resume {number}")

    states = [RequestState(None, pause=partial(pause, number)) for number in range(9)]
    for state in states:
        replies.admit(state)
    assert events == ["pause 6", "pause 7", "pause 8"]
    for number in (6, 0):  # The first gave up while it waited, which frees no place.
        states[number].on_end()
    assert events[3:] == ["resume 7"] and [state.waited for state in states[6:]] == [False, True, False]


def test_many_large_replies_arrive_without_timing_out(user, serve):
    filler = f"<!--{'x' * 3_000_000}-->"
    sites = [serve({"/": Answer(page("birds", n) + filler)}) for n in range(20)]
    ran = user.crawl(",".join(f"{site.url}/" for site in sites), budget=5000, settings={"DOWNLOAD_TIMEOUT": 5})
    assert len(ran.items) == 20 and all(len(site.paths) == 1 for site in sites)


def test_a_long_wait_at_the_start_is_announced_and_answers_ctrl_c(user, serve):
    wiki = serve({"*": Answer(status=429, headers={"Retry-After": 40})})
    process = user.start(*user.command(settings={"FOCUS_SEARCH_URL": wiki.url}))
    assert any("waiting 40 s" in line and "FOCUS_CONTACT" in line for line in process.stderr)
    process.send_signal(signal.SIGINT)
    assert "interrupted while starting" in process.communicate(timeout=15)[1] and process.returncode == 1
