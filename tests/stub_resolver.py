"""A resolver for crawls under test. It knows a few made-up names and never asks the network."""

from twisted.internet.address import IPv4Address, IPv6Address
from twisted.internet.interfaces import IHostnameResolver
from zope.interface import implementer

ADDRESSES = {
    "inner.test": ["127.0.0.1"],
    "intranet.test": ["10.0.0.7"],
    "nearby.test": ["169.254.7.7"],
    "six.test": ["::1"],
    "several.test": ["127.0.0.99", "127.0.0.1"],
}


@implementer(IHostnameResolver)
class StubResolver:
    def __init__(self, reactor):
        self.reactor = reactor

    @classmethod
    def from_crawler(cls, crawler, reactor):
        return cls(reactor)

    def install_on_reactor(self):
        self.reactor.installNameResolver(self)
        connect = self.reactor.connectTCP

        def loopback_only(host, *args, **kwargs):
            # If the guard under test ever broke, nothing would leave this machine.
            assert host.startswith(("127.", "::1")), f"tried to connect to {host}"
            return connect(host, *args, **kwargs)

        self.reactor.connectTCP = loopback_only

    def resolveHostName(self, receiver, name, portNumber=0, **_):
        receiver.resolutionBegan(None)
        for address in [name] if name.startswith("127.") else ADDRESSES.get(name, ()):
            receiver.addressResolved((IPv6Address if ":" in address else IPv4Address)("TCP", address, portNumber))
        receiver.resolutionComplete()
