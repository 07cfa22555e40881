"""Ask for the tdmrep.json of each site that a run has read from, once that site has a page in the collection.

The request leases its host like any other, so it keeps the pace, but it costs no budget.
"""

import time
from collections.abc import Callable, Iterable, Sequence
from itertools import count

from focuscrawl.core.records import FetchPurpose, FetchResult, Lease, Outcome, UrlRecord
from focuscrawl.crawl.start import OpenedCrawl
from focuscrawl.store.queue.frontier import Frontier
from focuscrawl.web.locating.urls import host_of, normalise, origin_of, url_id
from focuscrawl.web.reservations import TDM_FILE, read_tdm_rules

_FIRST_TICKET = -(2**60)
_LIFETIME = 30 * 86400.0
_LONGEST_WAIT = 15.0  # Seconds beyond the delay that an ending run waits for a host.
_MAX_HOPS = 5


class TdmFiles:
    def __init__(self, crawl: OpenedCrawl, frontier: Frontier) -> None:
        self._store, self._frontier = crawl.store, frontier
        self._patience = crawl.options.download_delay + _LONGEST_WAIT
        self._met: set[str] = set()
        # Each of these is by origin.
        self._unasked: dict[str, UrlRecord] = {}
        self._waiting: dict[str, UrlRecord] = {}
        self._open: dict[int, str] = {}
        self._tickets = count(_FIRST_TICKET)
        self._surveyed, self._give_up_at = True, 0.0

    def note(self, results: Sequence[FetchResult]) -> None:
        for result in results:
            record = result.lease.record
            if origin := self._open.pop(result.lease.ticket, None):
                self._note_answer(origin, result)
            elif result.page or result.outcome == Outcome.UNCHANGED:
                self._surveyed = False
                if (origin := origin_of(record.url)) not in self._met:
                    self._met.add(origin)
                    if not self._is_known(origin):
                        url, purpose = origin + TDM_FILE, FetchPurpose.TERMS.value
                        self._unasked[origin] = UrlRecord(
                            url_id(url), url, record.host, reach=result.zone, purpose=purpose
                        )

    def awaited_hosts(self, due: Callable[[], Iterable[str]]) -> list[str]:
        """The hosts whose pages must wait for the file. `due` gives the URLs of the pages that are due for the feed."""
        if self._unasked:
            self._want(due())
        return [host_of(f"{origin}/") for origin in (*self._waiting, *self._open.values())]

    def lease(self, room: int) -> list[Lease]:
        leases: list[Lease] = []
        for origin, record in list(self._waiting.items()):
            if len(leases) >= room:
                break
            if self._store.db.shared and self._is_known(origin):
                del self._waiting[origin]
            elif token := self._store.db.transact(lambda: self._frontier.lease_host(record.host, counted=False)):  # noqa: B023
                leases.append(Lease(self._waiting.pop(origin), token=token, ticket=next(self._tickets)))
                self._open[leases[-1].ticket] = origin
        return leases

    def hold_up_the_end(self, settle_verdicts: Callable[[], None]) -> bool:
        """Whether a run that has nothing else to do must go on. A paused host is left to a later run."""
        if not self._surveyed:
            if self._unasked:
                settle_verdicts()
                self._want(self._store.pages.collected_urls({record.host for record in self._unasked.values()}))
            self._surveyed, self._give_up_at = True, time.monotonic() + self._patience
        hosts, seconds = [record.host for record in self._waiting.values()], self._give_up_at - time.monotonic()
        return bool(hosts) and seconds > 0 and self._frontier.any_ready_within(hosts, seconds)

    def _want(self, urls: Iterable[str]) -> None:
        for origin in map(origin_of, urls):
            if origin in self._unasked:
                self._waiting[origin] = self._unasked.pop(origin)

    def _is_known(self, origin: str) -> bool:
        return bool(self._store.hosts.tdm_rules([origin], since=self._store.db.now() - _LIFETIME))

    def _note_answer(self, origin: str, result: FetchResult) -> None:
        """A failure that may pass is not stored, so the next run asks again."""
        record, reply = result.lease.record, result.reply
        self._give_up_at = time.monotonic() + self._patience
        target = (300 <= reply.status < 400 and normalise(reply.header("location"), record.url)) or ""
        if result.outcome == Outcome.POSTPONED:
            self._waiting[origin] = record
        elif host_of(target or record.url) == record.host and target.endswith(".json") and record.depth < _MAX_HOPS:
            self._waiting[origin] = record._replace(url=target, depth=record.depth + 1)
        elif 0 < reply.status < 500 and reply.status not in (408, 429):
            self._store.hosts.keep_tdm_rules(origin, read_tdm_rules(reply.body) if reply.status < 300 else [])
