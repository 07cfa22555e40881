"""Keep the requests that a spider has yielded until the frontier has had them fetched."""

from itertools import count

from scrapy import Request
from scrapy.crawler import Crawler

from focuscrawl.core.records import Lease, Zone
from focuscrawl.crawl.messages import OwnRequest
from focuscrawl.download.request_state import REQUEST_STATE, RequestState
from focuscrawl.web.locating.urls import normalise, origin_of, url_id

PRIORITY_RANGE = 1000
_KEEP_METHOD = (307, 308)
_FOR_ONE_ORIGIN = ("Authorization", "Cookie")


class SpiderRequests:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self.unsent: list[OwnRequest] = []
        self._waiting: dict[int, list[Request]] = {}
        self._fingerprints: set[bytes] = set()
        self._tickets = count(-1, -1)  # No URL's id is negative.

    def add(self, request: Request) -> bool:
        """Queue a request. Returns False for a duplicate, and for a URL that cannot be fetched."""
        url, fingerprint = normalise(request.url), self._crawler.request_fingerprinter.fingerprint(request)
        if url is None or (fingerprint in self._fingerprints and not request.dont_filter):
            self._crawler.stats.inc_value("dupefilter/filtered" if url else "focus/invalid_url")
            return False
        self._fingerprints.add(fingerprint)
        plain = request.method == "GET" and not (
            request.body or request.headers or request.cookies or request.dont_filter
        )
        ticket = url_id(url) if plain else next(self._tickets)
        self._waiting.setdefault(ticket, []).append(request)
        parse = getattr(self._crawler.spider, "parse", None)
        needs_callback = request.callback not in (None, parse) or bool(request.cb_kwargs or request.errback)
        source: RequestState | None = request.meta.get(REQUEST_STATE)
        if source:
            depth, parent, reach = source.lease.record.depth + 1, source.lease.record.id, source.zone
        else:  # A start request comes from the user, so it may reach any address, as a seed may.
            depth, parent, reach = (0, 0, Zone.ANY) if request.meta.get("is_start_request") else (1, 0, Zone.PUBLIC)
        score, redirects = request.priority / PRIORITY_RANGE, request.meta.get("redirect_times", 0)
        self.unsent.append(OwnRequest(url, ticket, needs_callback, score, depth, parent, int(reach), redirects))
        return True

    def first(self, lease: Lease) -> Request | None:
        return next(iter(self._waiting.get(lease.key, ())), None)

    def take(self, lease: Lease) -> list[Request]:
        return self._waiting.pop(lease.key, [])


def redirected(request: Request, url: str, status: int) -> Request:
    meta = request.meta | {"redirect_times": request.meta.get("redirect_times", 0) + 1}
    meta["redirect_urls"] = [*meta.get("redirect_urls", ()), request.url]
    moved = request.replace(url=url, meta=meta, cls=Request)
    if status not in _KEEP_METHOD and request.method != "HEAD":
        moved = moved.replace(method="GET", body=b"")
        moved.headers.pop("Content-Type", None)
    if origin_of(normalise(request.url) or url) != origin_of(url):
        moved.cookies = {}
        for name in _FOR_ONE_ORIGIN:
            moved.headers.pop(name, None)
    return moved
