"""Serve the practice web on loopback addresses."""

import sys
from collections.abc import Iterable
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Thread
from typing import Any, Self

from demo.pages import HOSTS, read_site
from demo.render import Resource, render_site

_ADDRESSES = tuple(f"127.0.0.{n}" for n in range(1, len(HOSTS) + 1))
_NOT_FOUND = Resource("text/html; charset=utf-8", b"<!doctype html><title>Not found</title><h1>Not found</h1>")


class PracticeWeb:
    """Serves the practice web for the length of a `with` block, which fills in these attributes.

    home       the portal's URL
    addresses  the IP addresses in use
    resources  everything served, by URL
    on_topic   the URLs of the HTML pages about cycling
    requests   the URLs asked for, in order
    """

    def __init__(self) -> None:
        self.home = ""
        self.addresses: list[str] = []
        self.resources: dict[str, Resource] = {}
        self.on_topic: set[str] = set()
        self.requests: list[str] = []
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        sites = [read_site(host) for host in HOSTS]
        try:
            servers = self._bind(_ADDRESSES, same_port=True)
        except OSError:  # macOS has only 127.0.0.1.
            servers = self._bind(["127.0.0.1"] * len(HOSTS), same_port=False)
        origins = {host: server.origin for host, server in zip(HOSTS, servers, strict=True)}
        self.home = f"{servers[0].origin}/"
        self.addresses = sorted({server.address for server in servers})
        self.resources = {url: resource for site in sites for url, resource in render_site(site, origins).items()}
        self.on_topic = {
            origins[site.host] + page.path
            for site in sites
            for page in site.pages
            if "on-topic" in page.flags and "pdf" not in page.flags
        }
        for server in servers:
            Thread(target=server.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
            self._cleanup.callback(server.shutdown)
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def _bind(self, addresses: Iterable[str], same_port: bool) -> list["_Server"]:
        """One server for each address, or none at all."""
        servers: list[_Server] = []
        with ExitStack() as bound:
            for address in addresses:
                port = servers[0].port if servers and same_port else 0
                servers.append(bound.enter_context(_Server(self, address, port)))
            self._cleanup.enter_context(bound.pop_all())
        return servers


# Not HTTPServer, whose reverse DNS look-up of each address can take seconds.
class _Server(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, web: PracticeWeb, address: str, port: int) -> None:
        super().__init__((address, port), _Handler)
        self.web = web
        self.address = address
        self.port: int = self.server_address[1]
        self.origin = f"http://{address}:{self.port}"

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # Crawlers hang up on files they do not want.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def do_GET(self) -> None:
        self.wfile.write(self._send_headers())

    def do_HEAD(self) -> None:
        self._send_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet: PracticeWeb.requests is the log."""

    def _send_headers(self) -> bytes:
        """Log the request, start the answer and return its body."""
        web, url = self.server.web, self.server.origin + self.path
        web.requests.append(url)
        resource = web.resources.get(url, _NOT_FOUND)
        self.send_response(404 if resource is _NOT_FOUND else 200)
        self.send_header("Content-Type", resource.content_type)
        self.send_header("Content-Length", str(len(resource.body)))
        self.end_headers()
        return resource.body
