"""Keep a public page from leading to a private address, whatever name it goes by."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from focuscrawl.core.records import Outcome
from focuscrawl.download.request_state import REQUEST_STATE, RequestState, RequestStopped
from focuscrawl.download.resolving import Resolver, zone_of_address
from focuscrawl.web.locating.addresses import out_of_reach, zone_of
from focuscrawl.web.locating.urls import host_of


class AddressMiddleware:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Resolver(crawler.settings))

    async def process_request(self, request: Request) -> None:
        """The handler connects to the addresses that pass here, and to no other."""
        state: RequestState | None = request.meta.get(REQUEST_STATE)
        if state is None:
            return
        host = host_of(request.url)
        if request.meta.get("proxy"):  # It resolves names itself, often ones that this machine cannot.
            state.zone = int(zone_of(host) or 0)
        else:
            try:
                found = await self._resolver.addresses(host)
            except Exception as error:
                state.download_error = error
                raise
            reach = state.lease.record.reach
            state.addresses = [address for address in found if not out_of_reach(zone_of_address(address), reach)]
            # A renderer resolves the name again, and may take any of them.
            refused = [address for address in found if address not in state.addresses]
            state.zone = int(zone_of_address((refused if state.render and refused else state.addresses or found)[0]))
        _refuse_if_out_of_reach(state.zone, state)

    def process_response(self, request: Request, response: Response) -> Response:
        """A connection that is reused was checked for another URL."""
        state: RequestState | None = request.meta.get(REQUEST_STATE)
        if state and response.ip_address and not state.render and not request.meta.get("proxy"):
            state.zone = int(zone_of_address(str(response.ip_address)))
            _refuse_if_out_of_reach(state.zone, state)
        return response


def _refuse_if_out_of_reach(zone: int, state: RequestState) -> None:
    if reason := out_of_reach(zone, state.lease.record.reach):
        raise RequestStopped(Outcome.REFUSED, reason)
