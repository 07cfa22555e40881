"""Estimate how many on-topic pages wait among the known links, and say which hosts are best."""

from collections import Counter
from typing import NamedTuple

from focuscrawl.focus.learner import Learner
from focuscrawl.store import Store
from focuscrawl.store.queue.hosts import HostYield

_SAMPLE, _BATCH = 4000, 500
_KEPT_HOSTS = 1000


class Prospects(NamedTuple):
    pages_left: int | None  # None where no fitted ranker has priced the queue.
    hosts: list[HostYield]  # Those that have given or promise an on-topic page, the best first.


def estimate(learner: Learner, store: Store) -> None:
    """Store the sum of the waiting links' chances. Ids are hashes, so the lowest are a fair sample of a long queue."""
    records = [entry.record for entry in store.urls.queued_after(-1, _SAMPLE)]
    scale = (store.urls.queued_roughly() + store.backlog.size()) / max(1, len(records))
    by_host: dict[str, float] = {}
    for start in range(0, len(records), _BATCH):
        batch = records[start : start + _BATCH]
        if (chances := learner.ranker.chances(batch)) is None:
            return store.put("pages_left", None)
        for record, chance in zip(batch, chances.tolist(), strict=True):
            by_host[record.host] = by_host.get(record.host, 0.0) + scale * chance
    best = dict(Counter(by_host).most_common(_KEPT_HOSTS))
    store.put("pages_left", {"all": sum(by_host.values()), "by_host": best})


def prospects_of(store: Store, every_host: bool = False) -> Prospects:
    left = store.get("pages_left")
    hosts = [
        host._replace(left=round(left["by_host"].get(host.host, 0)) if left else 0) for host in store.hosts.yields()
    ]
    hosts.sort(key=lambda host: (-host.on_topic - host.left, host.requests, host.host))
    # Two figures are all that such an estimate deserves.
    return Prospects(
        left and int(float(f"{left['all']:.2g}")), [h for h in hosts if every_host or h.on_topic or h.left]
    )


def named_hosts(hosts: list[HostYield]) -> str:
    return ", ".join(
        f"{host.host} ({host.on_topic:,} found" + (f", about {host.left:,} left)" if host.left else ")")
        for host in hosts
    )
