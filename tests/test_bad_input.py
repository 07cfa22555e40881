"""Each mistake gets one clear line and a non-zero exit, and changes nothing stored."""

import json
import resource
import signal
import sqlite3

import pytest

from focuscrawl.config.arguments import parse_arguments
from focuscrawl.core.errors import FocusError
from focuscrawl.store import Store
from tests.sites import Site, mixed_site, page


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"budgte": 5}, ["budgte", "did you mean 'budget'"]),
        ({"topic": None}, ["name a topic"]),
        ({"seeds": "missing.txt"}, ["missing.txt", "neither"]),
        ({"strategy": "best"}, ["unknown strategy"]),
        ({"topic": "any"}, ["nowhere to start"]),
        ({"settings": {"FOCUS_MAX_BARREN": "many"}}, ["FOCUS_MAX_BARREN"]),
    ],
)
def test_a_run_that_cannot_start_leaves_everything_as_it_was(user, arguments, words):
    earlier = user.write("items.jsonl", '{"url": "kept"}\n')
    user.crawl(check=False, **arguments).assert_refused(*words)
    assert earlier.read_text() == '{"url": "kept"}\n' and not (user.folder / "crawls").exists()


@pytest.mark.parametrize(
    "argument",
    [
        "budget=0",
        "budget=ten",
        "budget=-1",
        "budget=",
        "items=0",
        "media=html,pfd",
        "scope=seed",
        "restart=maybe",
    ],
)
def test_bad_values_are_named(argument):
    name, _, value = argument.partition("=")
    with pytest.raises(FocusError, match=name):
        parse_arguments("topic", {"topic": "birds", name: value})


def test_unreachable_seeds_point_to_the_demo_and_undo_a_restart(user, serve):
    closed = Site()
    closed.close()
    user.crawl(serve(mixed_site(birds=2, others=2)))
    ran = user.crawl(closed, restart=1, check=False)
    assert ran.code and "connection refused" in ran.err.splitlines()[-1] and "make demo" in ran.err
    assert len(ran.items) == len(user.stored().items) == 2


def test_state_of_another_topic_a_newer_format_or_a_damaged_file_is_refused(user):
    with Store("birds", str(user.folder / "state")) as store:
        store.db.claim()
        store.create()
    seed = "http://127.0.0.1:9/"
    user.crawl(seed, topic="fish", state="state", restart=1, check=False).assert_refused("'birds'", "'fish'")
    with sqlite3.connect(user.folder / "state/crawl.sqlite") as connection:
        connection.execute("UPDATE meta SET value = '99' WHERE key = 'format'")
    user.crawl(seed, state="state", check=False).assert_refused("format 99", "upgrade")
    user.write("broken/crawl.sqlite", "not a database" * 100)
    user.run("status", "birds", "--state", "broken", check=False).assert_refused("damaged")


@pytest.mark.parametrize(
    ("content", "word"), [('{"format": 1, "page_', "damaged"), (json.dumps({"format": 9}), "upgrade")]
)
def test_a_bad_model_is_refused(user, content, word):
    user.write("models/birds/model.json", content)
    user.crawl("http://127.0.0.1:9/", check=False).assert_refused("model.json", word)
    assert not (user.folder / "crawls").exists()


def test_other_commands_refuse_in_one_line(user):
    user.run("export", "birds", "-O", "out.jsonl", check=False).assert_refused("no crawl of 'birds'")
    user.run("export", "birds", "-O", "out.xyz", check=False).assert_refused("out.xyz")
    user.run("status", "birds", "--jsno", check=False).assert_refused("--jsno")
    assert list(user.folder.iterdir()) == []


def test_a_full_disk_stops_the_crawl_cleanly_and_it_resumes(user, serve):
    def cap_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000, 1_500_000))

    site = serve({f"/{n or ''}": page("birds", n, [f"/{n + 1}"] * (n < 59)) for n in range(60)})
    ran = user.run(*user.command(site), check=False, preexec_fn=cap_file_size)
    assert ran.code and "disk is full" in ran.err and 0 < len(site.paths) < 60
    assert len(user.crawl(site).items) == 60
