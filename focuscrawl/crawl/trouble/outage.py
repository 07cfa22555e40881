"""Notice that the network, DNS or the proxy has gone away, and wait for it at no cost to any URL.

Dead hosts fail in a row too, so a host that has answered before is probed. Only if that fails is it an outage.
"""

import time
from collections.abc import Sequence

from cachetools import LRUCache

from focuscrawl.core.notices import say
from focuscrawl.core.records import Cause, FetchPurpose, FetchResult, Lease, Outcome, UrlRecord
from focuscrawl.crawl.start import OpenedCrawl
from focuscrawl.crawl.tally import RunTally
from focuscrawl.store.queue.frontier import Frontier
from focuscrawl.web.locating.urls import origin_of

_HOSTS_IN_A_ROW, _MOST_HOSTS_IN_A_ROW = 3, 24
_WITNESSES = 8
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 5.0
_PROBE_TICKET = -(2**62)
_OF_THE_NETWORK = (
    Cause.NAME_NOT_FOUND,
    Cause.CONNECTION_REFUSED,
    Cause.CONNECTION_LOST,
    Cause.TIMED_OUT,
    Cause.CUT_SHORT,
    Cause.PROXY_REFUSED,
    Cause.PROXY_DOWN,
)
_OF_A_PROXY = (407, 502, 503, 504)


class OutageWatch:
    def __init__(self, crawl: OpenedCrawl, frontier: Frontier, tally: RunTally) -> None:
        self._crawl, self._frontier, self._tally = crawl, frontier, tally
        self._witnesses: LRUCache[str, UrlRecord] = LRUCache(_WITNESSES)  # Hosts that have answered.
        for record, outcome, _ in crawl.store.history.latest(200):
            if outcome in (Outcome.PAGE, Outcome.UNCHANGED):
                self._witnesses[record.host] = record
        self._failed: list[FetchResult] = []  # Since the last answer.
        self._failed_hosts: set[str] = set()
        self._needed = _HOSTS_IN_A_ROW
        self._failed_probes = 0
        self._probe_at = 0.0
        self._down_since: float | None = None
        self.cause = ""

    @property
    def suspected(self) -> bool:
        proxy_down = bool(self._failed) and self._failed[-1].cause == Cause.PROXY_DOWN
        return self.down or (bool(self._witnesses) and (proxy_down or len(self._failed_hosts) >= self._needed))

    @property
    def down(self) -> bool:
        return self._down_since is not None

    @property
    def has_lasted(self) -> bool:
        limit = self._crawl.options.focus_outage_timeout
        return self._down_since is not None and time.monotonic() - self._down_since > limit

    def note(self, results: Sequence[FetchResult]) -> None:
        for result in results:
            record, failed = result.lease.record, result.cause in _OF_THE_NETWORK or result.reply.status in _OF_A_PROXY
            if record.purpose == FetchPurpose.PROBE and not result.reply.status:
                failed = True
            if failed and record.purpose == FetchPurpose.PROBE:
                self._note_failed_probe(result)
            elif failed and record.purpose != FetchPurpose.RENDER:
                self._failed.append(result)
                self._failed_hosts.add(record.host)
            elif result.reply.status or result.robots:
                self._note_answer(record)
        if self.down:
            self._refund()
        del self._failed[:-1000]

    def probe(self) -> list[Lease]:
        """One at a time, taking the witnesses in turn."""
        if _PROBE_TICKET in self._tally.in_hand or time.monotonic() < self._probe_at:
            return []
        for host in sorted(self._witnesses, key=lambda host: hash((host, self._failed_probes))):
            if token := self._crawl.store.db.transact(lambda: self._frontier.lease_host(host, True)):  # noqa: B023
                record = self._witnesses[host]
                record = record._replace(url=f"{origin_of(record.url)}/robots.txt", purpose=FetchPurpose.PROBE.value)
                return [Lease(record, token=token, ticket=_PROBE_TICKET)]
        self._probe_at = time.monotonic() + _FIRST_PAUSE / 5
        return []

    def _note_failed_probe(self, result: FetchResult) -> None:
        if not self.suspected:  # Another host has answered meanwhile.
            return
        self._failed_probes += 1
        self._probe_at = time.monotonic() + min(_FIRST_PAUSE * self._failed_probes, _LONGEST_PAUSE)
        self.cause = result.detail
        if not self.down:
            self._down_since, limit = time.monotonic(), self._crawl.options.focus_outage_timeout
            say(f"The network seems to be away ({self.cause}). Waiting up to {limit:g} s; this costs no budget.")

    def _note_answer(self, record: UrlRecord) -> None:
        if self.down:
            self._refund()
            self._tally.advanced_at = time.monotonic()
            say("The network is back.")
        elif record.purpose == FetchPurpose.PROBE:  # A false alarm.
            self._needed = min(2 * self._needed, _MOST_HOSTS_IN_A_ROW)
        self._witnesses[record.host] = record
        self._failed, self._failed_hosts, self._failed_probes, self._down_since = [], set(), 0, None

    def _refund(self) -> None:
        store, failed, self._failed = self._crawl.store, self._failed, []

        def take_back() -> None:
            store.urls.take_back([result.lease for result in failed if not result.lease.ticket])
            store.hosts.forgive(result.lease.record.host for result in failed)

        if failed:
            store.db.transact(take_back)
            self._tally.refund(failed)
