"""Decide how many requests to have open, and lease the URLs for them."""

import time
from collections.abc import Sequence

from cachetools import TTLCache

from focuscrawl.config.options import MAX_OPEN_REQUESTS
from focuscrawl.core.records import FetchResult, Lease, Outcome
from focuscrawl.crawl.intake.processor import ResultProcessor
from focuscrawl.crawl.modes.mode import Mode
from focuscrawl.crawl.own_requests import OwnRequestQueue
from focuscrawl.crawl.packed import pack_template
from focuscrawl.crawl.tally import RunTally
from focuscrawl.store.queue.frontier import Frontier
from focuscrawl.web.locating.urls import origin_of

_LEAST_OPEN = 6
# Each result improves the choice of the next URL, so only a small part of a crawl is requested at once.
_OF_THE_BUDGET, _OF_WHAT_IS_KNOWN = 1 / 50, 1 / 10
_MAX_BACKLOG = 24
_REMEMBERED_ORIGINS, _ROBOTS_LOOKED_UP_SECONDS = 10_000, 3600


class Leaser:
    def __init__(
        self, mode: Mode, frontier: Frontier, processor: ResultProcessor, own: OwnRequestQueue, tally: RunTally
    ) -> None:
        self._mode, self._crawl, self._frontier = mode, mode.crawl, frontier
        self._processor, self._own, self._tally = processor, own, tally
        # Hosts whose page waits out the delay after robots.txt, and until when. Each has one request reserved.
        self._reserved: dict[str, float] = {}
        self._looked_up: TTLCache[str, bool] = TTLCache(_REMEMBERED_ORIGINS, _ROBOTS_LOOKED_UP_SECONDS)

    @property
    def slots(self) -> int:
        crawl = self._crawl
        useful = max(
            _LEAST_OPEN, crawl.arguments.budget * _OF_THE_BUDGET, crawl.learner.memory.seen * _OF_WHAT_IS_KNOWN
        )
        return crawl.options.concurrent_requests or min(int(useful), MAX_OPEN_REQUESTS)

    def note(self, results: Sequence[FetchResult]) -> None:
        due = time.monotonic() + self._crawl.options.download_delay
        self._reserved.update((r.lease.record.host, due) for r in results if r.outcome == Outcome.POSTPONED)

    def room(self, backlog: int) -> int:
        """How many more requests may be opened now."""
        now, tally = time.monotonic(), self._tally
        self._reserved = {host: due for host, due in self._reserved.items() if due > now}
        unspent = self._crawl.arguments.budget - tally.sent - len(self._reserved)
        room = min(self.slots, unspent) - len(tally.in_hand)
        return room if self._crawl.options.concurrent_requests else min(room, _MAX_BACKLOG - backlog)

    def lease(self, room: int) -> list[Lease]:
        own, refusal = self._own.lease(room), self._processor.refusal
        queued = self._crawl.store.db.transact(lambda: self._frontier.lease(room - len(own), refusal, self.slots))
        return [self._with_host_facts(lease) for lease in own + queued]

    def _with_host_facts(self, lease: Lease) -> Lease:
        """Add the host's template and language, and its stored robots.txt for an origin's first lease."""
        origin = origin_of(lease.record.url)
        if origin not in self._looked_up:
            self._looked_up[origin] = True
            lease = lease._replace(robots=self._crawl.store.hosts.robots(origin, self._mode.robots_since))
        template = pack_template(self._processor.pages.templates.of(lease.record.host))
        return lease._replace(template=template, language=self._crawl.learner.memory.language_of(lease.record.host))
