"""Keep a public page from leading to a private address, whatever name it goes by."""

import time

from scrapy import Request
from scrapy.http import Response

from focuscrawl.core.records import Outcome
from focuscrawl.download.request_state import REQUEST_STATE, RequestState, RequestStopped
from focuscrawl.download.resolving import resolved_zone
from focuscrawl.web.addresses import out_of_reach, zone_of
from focuscrawl.web.urls import host_of


class AddressMiddleware:
    async def process_request(self, request: Request) -> None:
        state: RequestState | None = request.meta.get(REQUEST_STATE)
        if state is None:
            return
        host = host_of(request.url)
        # A proxy resolves names itself, often ones that this machine cannot.
        try:
            state.zone = int((zone_of(host) or 0) if request.meta.get("proxy") else await resolved_zone(host))
        except Exception as error:
            state.download_error = error
            raise
        _refuse_if_out_of_reach(state.zone, state)
        state.sent_at = time.monotonic()

    def process_response(self, request: Request, response: Response) -> Response:
        """With the DNS cache off or full, the name may have been resolved again, to somewhere else."""
        state: RequestState | None = request.meta.get(REQUEST_STATE)
        if state and response.ip_address and not state.render and not request.meta.get("proxy"):
            _refuse_if_out_of_reach(zone_of(str(response.ip_address)) or 0, state)
        return response


def _refuse_if_out_of_reach(zone: int, state: RequestState) -> None:
    if reason := out_of_reach(zone, state.lease.record.reach):
        raise RequestStopped(Outcome.REFUSED, reason)
