"""Decide when each page goes to the feed."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from focuscrawl.collection.items import item_of_removed, items_of
from focuscrawl.crawl.messages import Delivery
from focuscrawl.store import Store
from focuscrawl.store.pages import StoredPage

_SETTLED_AFTER = 200  # Pages that the judge must have seen before its verdicts are final.
_HOLD, _HOLD_IF_SURE = 100, 10  # Requests.
_ALIVE = 30.0  # Seconds since a worker was last seen.
_ALL = 2**62

# Takes a way to get the URLs that are due, and gives the hosts whose pages must wait.
Hold = Callable[[Callable[[], list[str]]], list[str]]


class Feed(Protocol):
    def settled(self, pages_seen: int, hold: Hold) -> list[Delivery]:
        """The next items whose verdicts will not change any more."""

    def unsettled(self) -> list[Delivery]:
        """The next items, without waiting for their verdicts to settle."""

    def rest(self) -> list[Delivery]:
        """The next batch of the items still held at the end of a run."""

    def confirm(self) -> None:
        """Record that all items given out so far have been written."""

    def delivered(self) -> Counter[str] | None:
        """Called once the feeds are closed. Returns the count of each kind of change, if changes are fed."""


class CollectionFeed:
    """A crawl's feed: on-topic pages once their verdict has settled, after those of earlier runs if asked."""

    def __init__(self, store: Store, run: int, replay: bool) -> None:
        self._store, self._run = store, run
        self._earlier: Iterator[list[StoredPage]] = iter(())
        if replay:
            self._earlier = store.releases.earlier(run, store.history.last_seq())
        self._unconfirmed = store.releases.unconfirmed([run, *_other_live_runs(store, run)])
        self._given_out: list[int] = []

    def settled(self, pages_seen: int, hold: Hold) -> list[Delivery]:
        last = self._store.history.last_seq()
        limits = last - _HOLD if pages_seen >= _SETTLED_AFTER else -1, last - _HOLD_IF_SURE
        return self._next(*limits, hold(lambda: self._store.releases.due(*limits)))

    def rest(self) -> list[Delivery]:
        return self._next(_ALL, -1)

    unsettled = rest

    def _next(self, settled_seq: int, sure_seq: int, except_hosts: Sequence[str] = ()) -> list[Delivery]:
        if pages := next(self._earlier, None):
            return [Delivery(item, replayed=True) for item in items_of(self._store, pages)]
        unconfirmed = next(self._unconfirmed, [])
        pages = unconfirmed or self._store.db.transact(
            lambda: self._store.releases.release(self._run, settled_seq, sure_seq, except_hosts)
        )
        self._given_out += [page.record.id for page in pages]
        return [delivery._replace(maybe_written=bool(unconfirmed)) for delivery in _deliveries(self._store, pages)]

    def confirm(self) -> None:
        if self._given_out:
            self._store.releases.confirm(self._given_out, self._run)
            self._given_out = []

    def delivered(self) -> Counter[str] | None:
        return None


class ChangeFeed:
    """A refresh's feed. Changes are forgotten only once a run has written them all, so a kill loses none."""

    def __init__(self, store: Store, run: int) -> None:
        self._store, self._run = store, run
        self._pending: dict[int, tuple[str, str]] | None = None
        self._waiting: list[int] = []
        self._counts: Counter[str] = Counter()

    def settled(self, pages_seen: int, hold: Hold) -> list[Delivery]:
        return []

    def unsettled(self) -> list[Delivery]:
        return []

    def confirm(self) -> None:
        pass

    def rest(self) -> list[Delivery]:
        if self._pending is None:
            self._pending = self._store.revisits.pending_changes(held_too=not _other_live_runs(self._store, self._run))
            self._waiting = [identity for identity, (change, _) in self._pending.items() if change]
        ids, self._waiting = self._waiting[:100], self._waiting[100:]
        pages = self._store.pages.among(ids)
        deliveries = dict(zip((page.record.id for page in pages), _deliveries(self._store, pages), strict=True))
        for identity, record in self._store.urls.among(set(ids) - deliveries.keys()).items():
            deliveries[identity] = Delivery(item_of_removed(self._store, record))
        for identity, delivery in deliveries.items():
            change, summary = self._pending[identity]
            delivery.item.update(change=change, difference=summary)
            self._counts[change] += 1
        return list(deliveries.values())

    def delivered(self) -> Counter[str] | None:
        if (pending := self._pending) is not None and not self._waiting:
            self._store.db.transact(lambda: self._store.revisits.changes_delivered(pending, self._run))
        return self._counts


def _other_live_runs(store: Store, own: int) -> list[int]:
    runs = store.history.latest_runs(100) if store.db.shared else []
    return [
        run.number for run in runs if run.number != own and not run.ending and store.db.now() - run.seen_at < _ALIVE
    ]


def _deliveries(store: Store, pages: list[StoredPage]) -> list[Delivery]:
    deliveries = []
    for page, item in zip(pages, items_of(store, pages), strict=True):
        remote = "://" in (item["path"] or "")
        deliveries.append(Delivery(item, body=store.pages.response(page.record.id).body if remote else b""))
    return deliveries
