"""Take a revisit through a site's cookie gate.

Cookies last for one run, so a refresh meets the gate again. A stored page's temporary redirect is no link and no move,
so it is followed here, outside the queue, and only for its cookies.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count

from focuscrawl.core.records import TEMPORARY_REDIRECTS, FetchPurpose, FetchResult, Lease, Outcome, PageScores
from focuscrawl.crawl.start import OpenedCrawl
from focuscrawl.focus import evidence

_FIRST_TICKET = -(2**61)
_MAX_HOPS = 5


@dataclass
class _Walk:
    turned_back: list[Lease] = field(default_factory=list)  # The revisits that wait for it.
    has_cookie: bool = False
    hops: int = 0
    ended: bool = False


class CookieGates:
    def __init__(self, crawl: OpenedCrawl) -> None:
        self._crawl = crawl
        self._walks: dict[str, _Walk] = {}  # One a host.
        self._by_ticket: dict[int, _Walk] = {}
        self._tickets = count(_FIRST_TICKET)

    def next_hops(self, results: Sequence[FetchResult], scores: Sequence[PageScores]) -> list[Lease]:
        """The requests that these results call for. Their hosts have yet to be leased."""
        hops = []
        for result in (result for result, score in zip(results, scores, strict=True) if not score.will_retry):
            record = result.lease.record
            if walk := self._by_ticket.pop(result.lease.ticket, None):
                hops += self._go_on(walk, result)
            elif record.purpose == FetchPurpose.REVISIT and result.reply.status in TEMPORARY_REDIRECTS:
                walk = self._walks.setdefault(record.host, _Walk())
                if not walk.ended:
                    walk.turned_back.append(result.lease)
                    hops += [] if walk.hops else self._go_on(walk, result)
        return hops

    def _go_on(self, walk: _Walk, result: FetchResult) -> list[Lease]:
        walk.has_cookie |= result.sets_cookie
        walk.hops += 1
        target = result.links[0] if result.outcome == Outcome.REDIRECT else None
        returned = target and any(lease.record.id == target.id for lease in walk.turned_back)
        if target and not returned and walk.hops <= _MAX_HOPS:
            hop = evidence.redirected(result.lease.record, target, result.zone)
            hop = hop._replace(purpose=FetchPurpose.GATE.value, redirects=walk.hops)
            if not self._crawl.gate.refusal(hop):
                self._by_ticket[ticket := next(self._tickets)] = walk
                return [Lease(hop, 1.0, ticket=ticket)]
        walk.ended = True
        if walk.has_cookie and returned:
            self._crawl.store.db.transact(lambda: self._crawl.store.urls.take_back(walk.turned_back))
        return []
