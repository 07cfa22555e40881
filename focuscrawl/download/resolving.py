"""Find all of a host's addresses, IPv6 included."""

import asyncio
from typing import Any

from cachetools import TTLCache
from scrapy.settings import BaseSettings
from twisted.internet.error import DNSLookupError

from focuscrawl.core.records import Zone
from focuscrawl.download.internals.names import GAIResolver
from focuscrawl.web.locating.addresses import literal_address, zone_of

_CACHE_SECONDS = 300


class Resolver:
    def __init__(self, settings: BaseSettings) -> None:
        from twisted.internet import reactor

        chosen = any(map(settings.getpriority, ("TWISTED_DNS_RESOLVER", "DNS_RESOLVER")))
        # Scrapy's default knows one IPv4 address for a name.
        self._resolver: Any = reactor.nameResolver if chosen else GAIResolver(reactor)

        self._timeout = settings.getfloat("DNS_TIMEOUT")
        seconds = _CACHE_SECONDS * settings.getbool("DNSCACHE_ENABLED")
        self._cache: TTLCache[str, list[str]] = TTLCache(max(1, settings.getint("DNSCACHE_SIZE")), seconds)

    async def addresses(self, host: str) -> list[str]:
        if address := literal_address(host):
            return [str(address)]
        if (found := self._cache.get(host)) is None:
            receiver = _Receiver()
            self._resolver.resolveHostName(receiver, host)
            await asyncio.wait([receiver.done], timeout=self._timeout)
            if not (found := list(dict.fromkeys(receiver.addresses))):
                raise DNSLookupError(host)
            self._cache[host] = found
        return found


def zone_of_address(address: str) -> Zone:
    zone = zone_of(address)
    return Zone.PRIVATE if zone is None else zone


class _Receiver:
    def __init__(self) -> None:
        self.addresses: list[str] = []
        self.done: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    def resolutionBegan(self, resolution: object) -> None:
        pass

    def addressResolved(self, address: Any) -> None:
        self.addresses.append(address.host)

    def resolutionComplete(self) -> None:
        self.done.set_result(None)
