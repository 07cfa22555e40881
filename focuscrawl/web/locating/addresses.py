"""Which kind of network an address belongs to."""

from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from focuscrawl.core.records import Zone

_NAT64 = ip_network("64:ff9b::/96")


@lru_cache(maxsize=10_000)
def literal_address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host.strip("[]"))
    except ValueError:
        return None


@lru_cache(maxsize=10_000)
def zone_of(host: str) -> Zone | None:
    """The zone of an address or of a reserved name; None for a name that has to be resolved."""
    if host == "localhost" or host.endswith(".localhost"):
        return Zone.LOOPBACK
    address = literal_address(host)
    if address is None:
        return None
    if isinstance(address, IPv6Address):
        translated = IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    if address.is_loopback or address.is_unspecified:
        return Zone.LOOPBACK
    if address.is_link_local:
        return Zone.LINK_LOCAL
    return Zone.PUBLIC if address.is_global and not address.is_multicast else Zone.PRIVATE


_REFUSALS = {
    Zone.LOOPBACK: "private address: loopback",
    Zone.PRIVATE: "private address: private",
    Zone.LINK_LOCAL: "private address: link-local",
}
ADDRESS_REFUSALS = frozenset(_REFUSALS.values())


def out_of_reach(zone: int, reach: int) -> str:
    """The reason to refuse an address, or ''."""
    return _REFUSALS[Zone(zone)] if zone & ~reach else ""
