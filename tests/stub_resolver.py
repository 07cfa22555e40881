"""A resolver for crawls under test. It knows a few made-up names and never asks the network."""

from twisted.internet import defer, error
from twisted.internet.interfaces import IResolverSimple
from zope.interface import implementer

ADDRESSES = {"inner.test": "127.0.0.1", "intranet.test": "10.0.0.7", "nearby.test": "169.254.7.7"}


@implementer(IResolverSimple)
class StubResolver:
    def __init__(self, reactor):
        self.reactor = reactor

    @classmethod
    def from_crawler(cls, crawler, reactor):
        return cls(reactor)

    def install_on_reactor(self):
        self.reactor.installResolver(self)
        connect = self.reactor.connectTCP

        def loopback_only(host, *args, **kwargs):
            # If the guard under test ever broke, nothing would leave this machine.
            assert ADDRESSES.get(host, host).startswith("127."), f"tried to connect to {host}"
            return connect(host, *args, **kwargs)

        self.reactor.connectTCP = loopback_only

    def getHostByName(self, name, timeout=()):
        address = name if name.startswith("127.") else ADDRESSES.get(name)
        return defer.succeed(address) if address else defer.fail(error.DNSLookupError(name))
