"""One contract for both databases."""

import random
import time

import pytest

from focuscrawl.core.records import FetchResult, Outcome, UrlRecord
from focuscrawl.store import Store
from focuscrawl.store.queue import frontier
from focuscrawl.store.queue.frontier import Frontier
from focuscrawl.store.queue.pace import Pace
from focuscrawl.store.queue.urls import QueueEntry


@pytest.fixture
def store(state):
    with Store("birds", state) as store:
        store.db.claim()
        store.create()
        yield store


def queue(store, *entries):
    records = [
        QueueEntry(UrlRecord(number, f"http://{host}/{number}", host), priority) for number, host, priority in entries
    ]
    store.urls.raise_host_priority(store.urls.put(records))


def finish(store, worker, lease, **details):
    store.urls.close(lease.record.id)
    worker.release(FetchResult(lease, Outcome.PAGE, **details))


def lease(store, worker, count):
    return store.db.transact(lambda: worker.lease(count))


@pytest.mark.parametrize("seed", range(3))
def test_a_lease_is_always_the_best_url_of_a_free_host(store, seed):
    chance, worker = random.Random(seed), Frontier(store.db, 1, Pace(delay=0))
    waiting, in_hand = {}, []
    for number in range(1, 250):
        action = chance.random()
        if action < 0.45:
            waiting[number] = (chance.choice("abcde"), chance.random())
            queue(store, (number, *waiting[number]))
        elif action < 0.6 and waiting:
            changed = chance.choice(sorted(waiting))
            waiting[changed] = (waiting[changed][0], chance.random())
            queue(store, (changed, *waiting[changed]))
        elif action < 0.8 and in_hand:
            finish(store, worker, in_hand.pop(chance.randrange(len(in_hand))))
        else:
            free = [n for n, (host, _) in waiting.items() if host not in {held.record.host for held in in_hand}]
            got = lease(store, worker, 1)
            assert [held.record.id for held in got] == sorted(free, key=lambda n: -waiting[n][1])[:1]
            in_hand += got
            for held in got:
                del waiting[held.record.id]
    assert store.urls.queued() == len(waiting)


def test_a_done_url_is_never_queued_again_by_a_link(store):
    worker = Frontier(store.db, 1, Pace(delay=0))
    queue(store, (1, "a", 0.5))
    finish(store, worker, *lease(store, worker, 5))
    queue(store, (1, "a", 0.9))
    assert lease(store, worker, 5) == [] and store.urls.look_up([1, 2]) == ({}, {1})


def test_a_hosts_pause_binds_every_worker(store):
    first, second = (Frontier(store.db, owner, Pace(delay=0)) for owner in (1, 2))
    queue(store, (1, "a", 0.9), (2, "a", 0.8))
    (held,) = lease(store, first, 5)
    assert lease(store, second, 5) == [] and second.outlook().others_busy
    finish(store, first, held, crawl_delay=30)
    assert lease(store, second, 5) == [] and 29 < second.outlook().wait <= 30


@pytest.mark.parametrize(
    ("resting", "patience", "seconds", "waits"),
    [
        ([0.9], 0.5, 0.1, True),
        ([0.9, *[0.01] * 20], 0.5, 0.1, True),
        ([0.9, *[0.2] * 20], 0.5, 0.1, False),  # The best of many hosts does not hold up all the others.
        ([0.35], 0.5, 0.1, False),
        ([0.9], 0.5, 1.5, False),
        ([0.9], 0, 0.1, False),
    ],
)
def test_a_dull_url_waits_for_a_prompt_host_with_a_far_better_one(store, resting, patience, seconds, waits):
    queue(store, *((10 * n + k, f"host{n}", best) for n, best in enumerate(resting, 1) for k in (0, 1)))
    eager = Frontier(store.db, 1, Pace(delay=3600))
    for held in lease(store, eager, len(resting)):
        finish(store, eager, held, seconds=seconds)
    queue(store, (1, "dull", 0.2))
    assert len(lease(store, Frontier(store.db, 1, Pace(delay=3600, patience=patience)), 1)) == (not waits)


def test_a_dead_workers_host_is_taken_over_and_its_late_result_is_fenced_off(store, monkeypatch):
    monkeypatch.setattr(frontier, "LEASE_SECONDS", -1)
    dead, alive = (Frontier(store.db, owner, Pace(delay=0)) for owner in (1, 2))
    queue(store, (1, "a", 0.9))
    (stale,) = lease(store, dead, 1)
    alive.reclaim_expired()
    (fresh,) = lease(store, alive, 1)
    assert fresh.token > stale.token and alive.holds(fresh) and not dead.holds(stale)


def test_a_failed_transaction_leaves_nothing(store):
    def work():
        queue(store, (1, "a", 0.5))
        raise KeyError

    with pytest.raises(KeyError):
        store.db.transact(work)
    assert store.urls.get(1) is None


def test_text_stays_text(store):
    host = "x'\"{a,b}\\%s?; DROP TABLE urls"
    queue(store, (1, host, 0.5))
    store.put("note", host)
    assert store.get("note") == host and lease(store, Frontier(store.db, 1, Pace()), 1)[0].record.host == host


def test_the_hosts_of_one_domain_or_address_share_a_pace_across_workers(store):
    first, second = (Frontier(store.db, owner, Pace(delay=30, max_per_host=50)) for owner in (1, 2))
    hosts = ["a.farm.co.uk", "b.farm.co.uk", "ann.blogspot.com", "bob.blogspot.com", "other.co.uk"]
    queue(store, *((number, host, 0.9 - number / 100) for number, host in enumerate(hosts, 1)))
    leased = lease(store, first, 1) + lease(store, second, 9)
    assert [held.record.host for held in leased] == [hosts[0], *hosts[2:]]
    finish(store, first, leased[0])
    assert not lease(store, second, 9)

    eager = Frontier(store.db, 3, Pace(delay=0))
    queue(store, *((100 * site + n, f"site{site}.test", 0.95) for site in range(1, 21) for n in (0, 1)))
    for held in lease(store, eager, 20):
        finish(store, eager, held, address="192.0.2.1")
    assert len(lease(store, eager, 20)) == 8


def test_slow_hosts_hold_half_of_the_open_requests_at_most(store):
    worker = Frontier(store.db, 1, Pace(delay=0))
    queue(store, *((n, f"{'slow' if n < 10 else 'fast'}{n}.test", 0.9 - n / 100) for n in range(1, 20)))
    store.db.run("UPDATE hosts SET seconds = 20 WHERE host LIKE 'slow%'")
    leased = store.db.transact(lambda: worker.lease(8, slots=8))
    assert [held.record.host[:4] for held in leased] == ["slow"] * 4 + ["fast"] * 4


def test_a_page_with_more_terms_than_a_tsvector_holds_is_indexed(store):
    store.search.add([(1, "title", " ".join(f"t{4_000_000_000 + n}" for n in range(200_000)))])
    assert store.db.value("SELECT count(*) FROM search") == 1


@pytest.mark.parametrize(("age", "is_ready"), [(None, False), (40, False), (61, True)])
def test_the_delay_counts_from_the_reply_and_not_from_its_storing(store, age, is_ready):
    worker = Frontier(store.db, 1, Pace(delay=60))
    queue(store, (1, "a.test", 0.9), (2, "a.test", 0.8))
    finish(store, worker, *lease(store, worker, 1), ended_at=age and time.monotonic() - age)
    assert bool(lease(store, worker, 1)) == is_ready


@pytest.mark.parametrize(("slots", "score", "waits"), [(64, 0.3, True), (320, 0.3, False), (320, 0.03, True)])
def test_with_many_slots_only_a_far_duller_url_waits(store, slots, score, waits):
    worker = Frontier(store.db, 1, Pace(delay=3600, patience=0.5))
    queue(store, (1, "good.test", 0.9), (2, "good.test", 0.9))
    finish(store, worker, *lease(store, worker, 1))
    queue(store, (3, "dull.test", score))
    assert len(store.db.transact(lambda: worker.lease(1, slots=slots))) == (not waits)
