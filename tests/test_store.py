"""One contract for both databases."""

import random

import pytest

from focuscrawl.core.records import FetchResult, Outcome, UrlRecord
from focuscrawl.store import Store, frontier
from focuscrawl.store.frontier import Frontier
from focuscrawl.store.pace import Pace
from focuscrawl.store.urls import QueueEntry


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
