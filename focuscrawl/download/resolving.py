"""Find which kind of network a host name leads to."""

from scrapy.utils.defer import maybe_deferred_to_future

from focuscrawl.core.records import Zone
from focuscrawl.web.addresses import zone_of


async def resolved_zone(host: str) -> Zone:
    """Scrapy's resolver caches its answer, so the connection that follows goes to the address checked here."""
    from twisted.internet import reactor

    zone = zone_of(host)
    if zone is None:
        zone = zone_of(await maybe_deferred_to_future(reactor.resolve(host)))  # type: ignore[arg-type]
    return Zone.PRIVATE if zone is None else zone
