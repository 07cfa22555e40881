"""Where the certificate authorities are: the system's, certifi's, and the user's own on top of both."""

import os
import ssl

import certifi

from focuscrawl.core.errors import FocusError

_SYSTEM_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem")


def authority_files() -> list[str]:
    system = (ssl.get_default_verify_paths().openssl_cafile, *_SYSTEM_BUNDLES)
    paths = [*filter(os.path.isfile, system), certifi.where(), os.environ.get("SSL_CERT_FILE")]
    return list(dict.fromkeys(os.path.realpath(path) for path in paths if path and os.path.getsize(path)))


def authority_folders() -> list[str]:
    folders = (ssl.get_default_verify_paths().openssl_capath, *os.environ.get("SSL_CERT_DIR", "").split(os.pathsep))
    return list(filter(os.path.isdir, folders))


def check_own_authorities() -> None:
    if path := os.environ.get("SSL_CERT_FILE"):
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
        except OSError as error:
            cause = "it holds no certificate in PEM format" if isinstance(error, ssl.SSLError) else error.strerror
            raise FocusError(f"cannot use SSL_CERT_FILE={path}: {cause}") from error


def client_context() -> ssl.SSLContext:
    check_own_authorities()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    for path in authority_files():
        context.load_verify_locations(path)
    for folder in authority_folders():
        context.load_verify_locations(capath=folder)
    return context
