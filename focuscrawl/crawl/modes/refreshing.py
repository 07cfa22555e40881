"""The mode of `scrapy crawl refresh`: revisit stored pages, and follow their promising new links."""

from collections.abc import Container
from dataclasses import replace

import numpy as np

from focuscrawl.collection.freshness import survey
from focuscrawl.core.records import FetchPurpose, Tier
from focuscrawl.crawl.modes.feeding import ChangeFeed
from focuscrawl.crawl.modes.mode import Mode
from focuscrawl.crawl.start import OpenedCrawl
from focuscrawl.crawl.tally import RunTally
from focuscrawl.focus.freshness import revisit
from focuscrawl.focus.freshness.revisit import DAY, RevisitState
from focuscrawl.focus.memory import ON_TOPIC
from focuscrawl.store import Store
from focuscrawl.store.queue.pace import Pace
from focuscrawl.store.queue.urls import QueueEntry

_PROMISING = 0.2  # A new link comes before the revisits only if it scores this much, or its page is on topic.
_SITEMAP_SHARE = 0.05


class Refreshing(Mode):
    discovers = follows_sitemaps = False

    def __init__(self, crawl: OpenedCrawl, replay: bool) -> None:
        super().__init__(crawl, replay)
        self.feed = ChangeFeed(crawl.store, crawl.run)
        self._put_first: set[int] = set()
        self._began = self.robots_since = crawl.store.db.now()

    def pace(self, usual: Pace) -> Pace:
        return replace(usual, max_per_host=0, floor=Tier.SPARE)

    def prepare_queue(self) -> None:
        self.finish()  # Clear what a killed refresh has left in the queue.
        arguments = self.crawl.arguments
        _plan(self.store, arguments.policy, arguments.budget, self.crawl.options.focus_sitemaps)

    def place(self, entries: list[QueueEntry], known: Container[int]) -> list[QueueEntry]:
        best_first = sorted(entries, key=lambda entry: -entry.priority)
        return [entry if entry.record.id in known else self._place_new(entry) for entry in best_first]

    def note_new_page(self, identity: int) -> None:
        self.store.revisits.note_change(identity, "new")

    def finish(self) -> None:
        self.store.db.transact(lambda: self.store.urls.end_refresh(keep_new_links=True))

    def failure(self, tally: RunTally, ending: str) -> str:
        trouble = [f"{host}: {why}" for host, why in self.store.hosts.in_trouble(1).items()]
        problem = tally.problem or next(iter(trouble), "no reply was the page that was asked for" if tally.sent else "")
        if not problem or self.store.revisits.any_checked(self._began):
            return ""
        return f"{'no page could be checked' if tally.answered else 'no site could be reached'} ({problem})"

    def _place_new(self, entry: QueueEntry) -> QueueEntry:
        record, score = entry.record, entry.priority - entry.record.tier
        if record.tier >= Tier.SPARE or entry.reason:
            return entry
        parent = self.crawl.learner.memory.pages.get(record.parent)
        promising = score >= _PROMISING or (parent and parent.score >= ON_TOPIC)
        if promising and 2 * len(self._put_first) < self.crawl.arguments.budget:
            self._put_first.add(record.id)
        tier = Tier.FRESH if record.id in self._put_first else Tier.SPARE
        return QueueEntry(record._replace(tier=int(tier)), tier + score)


def _plan(store: Store, policy: str, budget: int, sitemaps: bool) -> None:
    """Queue more revisits than the budget allows, since some will be refused or lie on closed hosts."""
    found = survey(store)
    runs = [run.started_at for run in store.history.latest_runs(30) if run.spider == "refresh"]
    days_between = float(np.median(-np.diff(runs))) / DAY if len(runs) > 2 else 1.0
    order: list[int] = []
    # Spare budget goes to pages that are gone, and then to those that never led anywhere.
    for group in (found.watched, ~found.watched):
        standing = RevisitState(*(values[group] for values in found.standing))
        urgency = revisit.urgency(
            policy, standing._replace(weights=standing.weights + 1e-3), budget / max(days_between, 1e-3)
        )
        order += found.ids[group][np.argsort(-urgency, kind="stable")].tolist()
    order, watched = order[: 3 * budget + 100], int(found.watched.sum())
    scores = [(identity, 1 - (rank + 1) / (len(order) + 2)) for rank, identity in enumerate(order)]

    def queue() -> None:
        store.urls.bring_forward(least_score=_PROMISING, limit=budget // 4)
        store.urls.send_again(FetchPurpose.REVISIT, Tier.REVISIT, scores[:watched])
        store.urls.send_again(FetchPurpose.REVISIT, Tier.SPARE, [(i, score * 1e-6) for i, score in scores[watched:]])
        if sitemaps and budget >= 10:
            listings = store.revisits.sitemaps(max(1, int(budget * _SITEMAP_SHARE)))
            store.urls.send_again(FetchPurpose.SITEMAP, Tier.FRESH, [(identity, 0.5) for identity in listings])

    store.db.transact(queue)
