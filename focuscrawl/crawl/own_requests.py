"""Find a place for each request that a spider yields.

A plain request for a page joins the stored queue. Any other waits here, as its callback lives in this run alone, and
it leases only its host.
"""

import heapq
from collections import defaultdict
from collections.abc import Sequence

from focuscrawl.core.records import FetchPurpose, FetchResult, Lease, Link, PageScores, Tier, UrlRecord
from focuscrawl.crawl.intake.processor import ResultProcessor
from focuscrawl.crawl.messages import OwnRequest
from focuscrawl.crawl.start import OpenedCrawl
from focuscrawl.focus import evidence
from focuscrawl.focus.text.analysis import analyse_link
from focuscrawl.store.queue.frontier import Frontier


class OwnRequestQueue:
    def __init__(self, crawl: OpenedCrawl, frontier: Frontier, processor: ResultProcessor) -> None:
        self._crawl, self._frontier, self._processor = crawl, frontier, processor
        self._by_host: defaultdict[str, list[tuple[float, int, Lease]]] = defaultdict(list)
        self._pushed = 0

    def __bool__(self) -> bool:
        return bool(self._by_host)

    def add(self, requests: Sequence[OwnRequest]) -> None:
        store, gate, pages = self._crawl.store, self._crawl.gate, []
        for request in requests:
            record = self._record_of(request)
            if record.depth == 0:
                self._processor.links.widen_scope(record.host)
            stored = store.urls.get(record.id)
            # Another worker could take the URL, and it does not have the callback.
            may_share = request.ticket == record.id and not (request.needs_callback and store.db.shared)
            if may_share and not gate.refusal(record) and (stored is None or stored.state in ("queued", "leased")):
                pages.append(record)
            elif request.needs_callback or request.ticket != record.id:
                record = record._replace(purpose=FetchPurpose.CALLBACK.value)
                if not gate.refusal(record):
                    self.push(Lease(record, request.score, ticket=request.ticket))
        if pages:
            store.db.transact(lambda: self._processor.queue(*pages))

    def retry(self, results: Sequence[FetchResult], scores: Sequence[PageScores]) -> None:
        for result, score in zip(results, scores, strict=True):
            if result.lease.record.purpose in (FetchPurpose.CALLBACK, FetchPurpose.GATE) and score.will_retry:
                self.push(result.lease._replace(attempts=result.lease.attempts + result.outcome.sent))

    def lease(self, count: int) -> list[Lease]:
        leases: list[Lease] = []
        for host, waiting in list(self._by_host.items()):
            while waiting and len(leases) < count and (token := self._lease_host(host)):
                leases.append(heapq.heappop(waiting)[2]._replace(token=token))
            if not waiting:
                del self._by_host[host]
        return leases

    def _lease_host(self, host: str) -> int | None:
        return self._crawl.store.db.transact(lambda: self._frontier.lease_host(host))

    def push(self, lease: Lease) -> None:
        self._pushed += 1
        heapq.heappush(self._by_host[lease.record.host], (-lease.score, self._pushed, lease))

    def _record_of(self, request: OwnRequest) -> UrlRecord:
        link = analyse_link(Link(request.url))
        record = evidence.first_record(link, Tier.SEED, reach=request.reach)
        return record._replace(depth=request.depth, parent=request.parent, redirects=request.redirects)
