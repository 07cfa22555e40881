"""Tell why a download failed, by the types of its errors. Their texts hold URLs, so they are never read."""

from collections.abc import Iterator

from OpenSSL import SSL
from scrapy import exceptions as scrapy_errors
from scrapy.core.downloader.handlers.http11 import TunnelError
from service_identity import CertificateError, VerificationError
from twisted.internet import error as twisted_errors
from twisted.python.failure import Failure

from focuscrawl.core.records import Cause
from focuscrawl.download.internals.names import ParseError

# The first match among an error and all that led to it counts.
_CAUSES: list[tuple[Cause, tuple[type[BaseException], ...]]] = [
    (Cause.BAD_CERTIFICATE, (CertificateError, VerificationError)),
    (Cause.NAME_NOT_FOUND, (scrapy_errors.CannotResolveHostError, twisted_errors.DNSLookupError)),
    (Cause.CONNECTION_REFUSED, (scrapy_errors.DownloadConnectionRefusedError, ConnectionRefusedError)),
    (Cause.TIMED_OUT, (scrapy_errors.DownloadTimeoutError, twisted_errors.TimeoutError, TimeoutError)),
    (Cause.CUT_SHORT, (scrapy_errors.ResponseDataLossError,)),
    (Cause.PROXY_REFUSED, (TunnelError,)),
    (Cause.TLS_FAILED, (SSL.Error,)),
    (Cause.INVALID_REPLY, (ParseError, ValueError)),
    (Cause.CONNECTION_LOST, (scrapy_errors.DownloadFailedError, twisted_errors.ConnectError, OSError)),
]
_VERIFY_FAILED = "certificate verify failed"  # OpenSSL's name for its error code.


def cause_of(error: BaseException | None) -> Cause:
    errors = list(chain_of(error))
    if any(isinstance(one, SSL.Error) and _VERIFY_FAILED in _openssl_reasons(one) for one in errors):
        return Cause.BAD_CERTIFICATE
    matches = (cause for cause, types in _CAUSES if any(isinstance(one, types) for one in errors))
    return next(matches, Cause.INVALID_REPLY)


def chain_of(error: BaseException | None) -> Iterator[BaseException]:
    if error is not None:
        yield error
        for reason in (error.__cause__, *getattr(error, "reasons", ())):
            yield from chain_of(reason.value if isinstance(reason, Failure) else reason)


def _openssl_reasons(error: SSL.Error) -> list[str]:
    queue = error.args[0] if error.args else None
    return [reason for *_, reason in queue] if isinstance(queue, list) else []
