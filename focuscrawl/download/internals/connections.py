"""Connect only to addresses that have been checked, and read replies as leniently as a browser does."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from scrapy import Request
from scrapy.core.downloader.handlers import http11
from twisted.internet.address import IPv4Address, IPv6Address
from twisted.internet.endpoints import HostnameEndpoint, wrapClientTLS
from twisted.web.client import URI
from twisted.web.http import _ChunkedTransferDecoder

from focuscrawl.topics.secrets import HEADER_NAME

_MAX_HEADER_BYTES = 256 * 1024  # As in Chromium.


class Download(http11._ScrapyAgent):
    """One request."""

    connect_timeout: float
    addresses: list[str]  # If there are none, the host's name is resolved as usual.

    def pause(self) -> Callable[[], None]:
        """Stop reading the body, and stop the clock. Returns what resumes both."""
        assert self._txresponse
        transport = self._txresponse._transport
        timer: Any = self._timeout_cl
        left = timer.getTime() - timer.seconds()
        transport.pauseProducing()
        timer.reset(86400)

        def resume() -> None:
            if timer.active():
                timer.reset(max(left, 0))
                transport.resumeProducing()

        return resume

    def _get_agent(self, request: Request, timeout: float) -> Any:
        agent: Any = super()._get_agent(request, timeout)
        if not request.meta.get("proxy"):  # A proxy's tunnel includes its own connecting.
            agent._endpointFactory._connectTimeout = min(self.connect_timeout or timeout, timeout)
        if self.addresses:
            agent._endpointFactory = _CheckedEndpoints(agent._endpointFactory, self.addresses)
        return agent


class _CheckedEndpoints:
    """HostnameEndpoint tries the next address when one is slow or dead. This is its resolver too."""

    def __init__(self, usual: Any, addresses: list[str]) -> None:
        self._usual, self._addresses, self._bindAddress = usual, addresses, usual._bindAddress

    def endpointForURI(self, uri: URI) -> Any:
        usual = self._usual
        endpoint: Any = HostnameEndpoint(
            usual._reactor, uri.host.decode(), uri.port, usual._connectTimeout, self._bindAddress
        )
        endpoint._getNameResolverAndMaybeWarn = lambda reactor: self
        if uri.scheme == b"https":
            return wrapClientTLS(usual._policyForHTTPS.creatorForNetloc(uri.host, uri.port), endpoint)
        return endpoint

    def resolveHostName(self, receiver: Any, name: str, portNumber: int = 0, **_: object) -> None:
        receiver.resolutionBegan(None)
        for address in self._addresses:
            receiver.addressResolved((IPv6Address if ":" in address else IPv4Address)("TCP", address, portNumber))
        receiver.resolutionComplete()


class _ChunkDecoder(_ChunkedTransferDecoder):
    def _dataReceived_CHUNK_LENGTH(self) -> bool:
        """Some servers pad a chunk's size with spaces."""
        if (end := self._buffer.find(b"\r\n")) > 0:
            self._buffer[:end] = self._buffer[:end].partition(b";")[0].strip()
            self._start = 0
        return super()._dataReceived_CHUNK_LENGTH()


class _Parser(http11._LenientHTTPClientParser):
    _transferDecoders = {b"chunked": _ChunkDecoder}  # noqa: RUF012
    MAX_LENGTH = _MAX_HEADER_BYTES
    _header_bytes = 0

    def lineReceived(self, line: bytes) -> None:
        self._header_bytes += len(line)
        if self._header_bytes > _MAX_HEADER_BYTES:
            raise ValueError("the headers are too long")
        if self.state == "STATUS" and line.strip():
            super().lineReceived(b" ".join(line.split()))
        elif self.state != "STATUS" and (self._partialHeader is not None or line[:1] not in (b" ", b"\t")):
            super().lineReceived(line)

    def headerReceived(self, name: bytes, value: bytes) -> None:
        name = name.strip().lower()
        if name == b"transfer-encoding":
            if b"chunked" not in value.lower():
                return
            value = b"chunked"
        elif name == b"content-length" and not value.partition(b",")[0].strip().isdigit():
            return
        if HEADER_NAME.fullmatch(name.decode("latin-1")):
            with suppress(ValueError):
                super().headerReceived(name, value)


class _Protocol(http11._LenientHTTP11ClientProtocol):
    def request(self, request: Any) -> Any:
        response = super().request(request)
        self._parser.__class__ = _Parser
        return response


class LenientFactory(http11._LenientHTTP11ClientFactory):
    def buildProtocol(self, addr: Any) -> Any:
        return _Protocol(self._quiescentCallback)
