"""Tiny sites on loopback that record what they are asked, and generated texts to fill them."""

import random
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

VOCABULARY = {
    "birds": "bird birds feather nest wing beak egg flock migration sparrow eagle plumage songbird perch chick heron",
    "cooking": "recipe oven flour butter simmer onion garlic sauce bake dough pepper skillet broth salad roast spoon",
    "finance": "bank loan interest mortgage budget tax invoice pension audit credit dividend ledger bond equity fee",
}
GUESSED = ("/sitemap.xml", "/llms.txt")
TDM_FILE = "/.well-known/tdmrep.json"
FILLER = "the a of and in with near early small every often after before many old new some quite most each"


def prose(subject, seed, words=90):
    """A text on one of VOCABULARY's subjects; different seeds give different texts."""
    chance, own, filler = random.Random(f"{subject} {seed}"), VOCABULARY[subject].split(), FILLER.split()
    picks = [chance.choice(own if chance.random() < 0.5 else filler) for _ in range(words)]
    picks[3] = picks[words // 2] = own[0]
    return " ".join(" ".join(picks[n : n + 10]).capitalize() + "." for n in range(0, words, 10))


def page(subject, seed, links=(), head="", extra=""):
    """An HTML page. Each link is an href or an (href, anchor) pair."""
    pairs = [(link, "more") if isinstance(link, str) else link for link in links]
    anchors = "".join(f'<li><a href="{escape(href)}">{escape(anchor)}</a></li>' for href, anchor in pairs)
    return (
        f"<!doctype html><html lang=en><head><title>{subject.capitalize()} {seed}</title>{head}</head>"
        f"<body><main><p>{prose(subject, seed)}</p>{extra}</main><ul>{anchors}</ul></body></html>"
    )


def mixed_site(birds, others):
    """A home page that links to pages on birds, cooking and finance."""
    subjects = [(("cooking", "finance")[n % 2], n) for n in range(others)] + [("birds", n) for n in range(birds)]
    pages = {f"/{subject}/{n}": page(subject, n) for subject, n in subjects}
    home = page("cooking", "home", [(f"/{subject}/{n}", f"{subject} {n}") for subject, n in subjects])
    return {"/": home, **pages}


def wait_until(condition, seconds=90, interval=0.01):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(interval)


@dataclass
class Answer:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0.0


def redirect(location, status=301):
    return Answer(status=status, headers={"Location": location})


@dataclass
class Hit:
    path: str
    time: float
    headers: dict


class Site:
    """`pages` maps a path to HTML, bytes, an Answer, or a function of the request handler.

    A function returns one of the others, or writes to the socket itself and returns None. The key "*" serves every
    other path but robots.txt, tdmrep.json and the guessed ones. Requests for tdmrep.json go to `tdm_hits`, not `hits`.
    """

    def __init__(self, pages=None, address="127.0.0.1", tls=None, protocol="HTTP/1.1"):
        self.pages, self.hits, self.tdm_hits = {} if pages is None else pages, [], []
        handler = type("Handler", (_Handler,), {"site": self, "protocol_version": protocol})
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        self._server = type("Server", (_Server,), {"address_family": family})((address, 0), handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"{'https' if tls else 'http'}://{address}:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def paths(self):
        """What was asked for, in order, apart from robots.txt and from guesses that the site has no page for."""
        asked = [hit.path for hit in self.hits if not hit.path.endswith("/robots.txt")]
        listed = self.pages if isinstance(self.pages, dict) else ()
        return [path for path in asked if path in listed or not path.endswith(GUESSED)]

    @property
    def gaps(self):
        return [later.time - earlier.time for earlier, later in zip(self.hits, self.hits[1:], strict=False)]

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def server_bind(self):
        super(ThreadingHTTPServer.__mro__[2], self).server_bind()  # HTTPServer's own would look its name up.
        self.server_port = self.server_address[1]

    def handle_error(self, request, client_address):
        pass


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_GET(self):
        hits = self.site.tdm_hits if self.path.endswith(TDM_FILE) else self.site.hits
        hits.append(Hit(self.path, time.monotonic(), dict(self.headers)))
        pages, missing = self.site.pages, Answer("not found", 404)
        answer = pages.get(
            self.path, missing if self.path.endswith(("/robots.txt", TDM_FILE, *GUESSED)) else pages.get("*", missing)
        )
        with suppress(ConnectionError):
            answer = answer(self) if callable(answer) else answer
            if answer is None:
                self.close_connection = True
            else:
                self._send(answer if isinstance(answer, Answer) else Answer(answer))

    do_POST = do_CONNECT = do_GET

    def _send(self, answer):
        time.sleep(answer.delay)
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        self.send_response(answer.status)
        for name, value in {"Content-Type": "text/html", "Content-Length": len(body), **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
