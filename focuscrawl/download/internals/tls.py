"""Verify every server against one trust store, and keep the reason when that fails."""

from functools import cached_property
from typing import Any

from cachetools import LRUCache
from cryptography import x509
from OpenSSL import SSL
from scrapy.core.downloader.contextfactory import _ScrapyClientContextFactory
from twisted.internet import _sslverify
from zope.interface import implementer

from focuscrawl.core.cells import one_line
from focuscrawl.web.locating.trust import authority_files, authority_folders

_CODES = SSL.X509VerificationCodes
_NO_ISSUER = (_CODES.ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY, _CODES.ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE)
_SELF_SIGNED = (_CODES.ERR_DEPTH_ZERO_SELF_SIGNED_CERT, _CODES.ERR_SELF_SIGNED_CERT_IN_CHAIN)


class TrustPolicy(_ScrapyClientContextFactory):
    """Scrapy's own loads the roots again for each connection, and only those that OpenSSL finds."""

    @cached_property
    def complaints(self) -> LRUCache[str, str]:
        return LRUCache(1000)

    @cached_property
    def _options(self) -> Any:
        roots: Any = _AllRoots()
        return _sslverify.OpenSSLCertificateOptions(trustRoot=roots, **self._get_cert_options_kwargs())

    def creatorForNetloc(self, hostname: bytes, port: int) -> Any:
        if not self._verify_certificates:
            return super().creatorForNetloc(hostname, port)
        return _ExplainingOptions(self._options._makeTLSConnection, hostname.decode("ascii"), self.complaints)


@implementer(_sslverify.IOpenSSLTrustRoot)
class _AllRoots:
    def _addCACertsToContext(self, context: SSL.Context) -> None:
        for path in authority_files():
            context.load_verify_locations(path)
        for folder in authority_folders():
            context.load_verify_locations(None, folder)


class _ExplainingOptions(_sslverify.ClientTLSOptions):
    def __init__(self, connect: Any, hostname: str, complaints: LRUCache[str, str]) -> None:
        super().__init__(connect, hostname)
        self._complaints = complaints

    def clientConnectionForTLS(self, tlsProtocol: Any) -> SSL.Connection:
        connection = super().clientConnectionForTLS(tlsProtocol)
        verify = _sslverify._verifyCB(tlsProtocol, self._hostnameIsDnsName, self._hostnameASCII)

        def explain(connection: SSL.Connection, certificate: Any, code: int, depth: int, ok: Any) -> bool:
            if not ok:
                self._complaints[self._hostname] = _complaint(certificate.to_cryptography(), code, depth)
            return bool(verify(connection, certificate, code, depth, ok))

        connection.set_verify(SSL.VERIFY_PEER | SSL.VERIFY_FAIL_IF_NO_PEER_CERT, explain)
        return connection


def _complaint(certificate: x509.Certificate, code: int, depth: int) -> str:
    issuer = one_line(certificate.issuer.rfc4514_string(), 100)
    if code in _NO_ISSUER and depth == 0:
        return (
            f"the server does not send its intermediate certificate, {issuer}; add that and its root to SSL_CERT_FILE"
        )
    if code in (*_NO_ISSUER, *_SELF_SIGNED):
        return f"its authority {issuer} is unknown; if you trust it, add it to SSL_CERT_FILE"
    return "it has expired" if code == _CODES.ERR_CERT_HAS_EXPIRED else ""
