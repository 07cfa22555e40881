"""Keep a public page from leading to a private address, whatever name it goes by."""

import time

from scrapy import Request
from scrapy.http import Response
from scrapy.utils.defer import maybe_deferred_to_future

from focuscrawl.middlewares.trip import TRIP, Stopped, Trip
from focuscrawl.records import Outcome, Zone
from focuscrawl.web.addresses import out_of_reach, zone_of
from focuscrawl.web.urls import host_of


async def resolved_zone(host: str) -> Zone:
    """Scrapy's resolver caches its answer, so the connection that follows goes to the address checked here."""
    from twisted.internet import reactor

    zone = zone_of(host)
    if zone is None:
        zone = zone_of(await maybe_deferred_to_future(reactor.resolve(host)))  # type: ignore[arg-type]
    return Zone.PRIVATE if zone is None else zone


class AddressMiddleware:
    async def process_request(self, request: Request) -> None:
        trip: Trip | None = request.meta.get(TRIP)
        if trip is None:
            return
        host = host_of(request.url)
        # A proxy resolves names itself, often ones that this machine cannot.
        trip.zone = int((zone_of(host) or 0) if request.meta.get("proxy") else await resolved_zone(host))
        _refuse_if_out_of_reach(trip.zone, trip)
        trip.sent_at = time.monotonic()

    def process_response(self, request: Request, response: Response) -> Response:
        """With the DNS cache off or full, the name may have been resolved again, to somewhere else."""
        trip: Trip | None = request.meta.get(TRIP)
        if trip and response.ip_address and not trip.render and not request.meta.get("proxy"):
            _refuse_if_out_of_reach(zone_of(str(response.ip_address)) or 0, trip)
        return response


def _refuse_if_out_of_reach(zone: int, trip: Trip) -> None:
    if reason := out_of_reach(zone, trip.lease.lead.reach):
        raise Stopped(Outcome.REFUSED, reason)
