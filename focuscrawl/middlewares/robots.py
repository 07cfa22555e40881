"""RFC 9309 on top of Scrapy's robots middleware, which allows everything when robots.txt cannot be read."""

import asyncio
import time
from collections import OrderedDict
from typing import NamedTuple
from weakref import WeakValueDictionary

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.robotstxt import RobotsTxtMiddleware
from scrapy.http.request import NO_CALLBACK

from focuscrawl.core.records import Outcome, Reply, RobotsFile
from focuscrawl.download.request_state import REQUEST_STATE, RequestState, RequestStopped, reply_of
from focuscrawl.web.locating.robots import MAX_ROBOTS_BYTES, ROBOTS_LIFETIME, ROBOTS_REFUSAL, RobotsRules
from focuscrawl.web.locating.urls import host_of, normalise, origin_of

_MAX_HOPS = 5
_MAX_HOSTS = 20_000


class _Entry(NamedTuple):
    rules: RobotsRules
    expires_at: float


class PoliteRobotsMiddleware(RobotsTxtMiddleware):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._agent = crawler.settings["ROBOTSTXT_USER_AGENT"] or crawler.settings["USER_AGENT"].partition("/")[0]
        self._delay = crawler.settings.getfloat("DOWNLOAD_DELAY")
        self._hosts: OrderedDict[str, dict[str, _Entry]] = OrderedDict()
        self._fetching: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def process_request(self, request: Request, spider: Spider | None = None) -> None:
        state: RequestState | None = request.meta.get(REQUEST_STATE)
        if state is None:
            return await super().process_request(request)
        if request.meta.get("dont_obey_robotstxt"):
            return None
        record, state.known_to_forbid = state.lease.record, self.known_to_forbid
        origins, origin = self._origins_of(record.host), origin_of(record.url)
        if (stored := state.lease.robots) and not _current(origins.get(origin)):
            origins[origin] = self._entry_of(stored, state)
        just_fetched = not _current(origins.get(origin))
        if just_fetched:
            lock = self._fetching.setdefault(origin, asyncio.Lock())
            async with lock:
                if not _current(origins.get(origin)):
                    state.robots_file = await self._fetch(origin, state)
                    origins[origin] = self._entry_of(state.robots_file, state)
        state.crawl_delay = max(entry.rules.delay for entry in origins.values())
        if just_fetched and (self._delay or state.crawl_delay):
            # The frontier waits out the gap, and no download slot is held for it.
            raise RequestStopped(Outcome.POSTPONED)
        if not origins[origin].rules.allows(record.url):
            self.crawler.stats.inc_value("robotstxt/forbidden")
            raise RequestStopped(Outcome.REFUSED, ROBOTS_REFUSAL)
        return None

    def known_to_forbid(self, url: str) -> bool:
        entry = self._hosts.get(host_of(url), {}).get(origin_of(url))
        return entry is not None and not entry.rules.allows(url)

    def _entry_of(self, file: RobotsFile, state: RequestState) -> _Entry:
        rules = RobotsRules(file.url, file.body, self._agent)
        state.sitemaps = rules.sitemaps
        return _Entry(rules, time.monotonic() + ROBOTS_LIFETIME - file.age)

    def _origins_of(self, host: str) -> dict[str, _Entry]:
        origins = self._hosts.setdefault(host, {})
        self._hosts.move_to_end(host)
        if len(self._hosts) > _MAX_HOSTS:
            self._hosts.popitem(last=False)
        return origins

    async def _fetch(self, origin: str, state: RequestState) -> RobotsFile:
        url: str | None = f"{origin}/robots.txt"
        lease = state.lease
        for hop in range(_MAX_HOPS + 1):
            assert url
            fetch = RequestState(lease, robots=True)
            try:
                reply = await self._download(url, fetch, first=not hop)
            finally:
                state.sent_at, state.ended_at = fetch.sent_at, fetch.ended_at
            if not hop:
                state.zone, state.addresses = fetch.zone, fetch.addresses
                lease = lease._replace(record=lease.record._replace(reach=fetch.zone))
            self.crawler.stats.inc_value(f"robotstxt/response_status_count/{reply.status}")
            if reply.status == 429 or reply.status >= 500:
                raise RequestStopped(
                    Outcome.HOST_CLOSED, f"robots.txt gave HTTP {reply.status}", reply._replace(body=b"")
                )
            if 200 <= reply.status < 300:
                return RobotsFile(url, reply.body[: MAX_ROBOTS_BYTES + 1])
            url = normalise(reply.header("location"), url) if reply.status < 400 and reply.header("location") else None
            if url is None:
                break
        return RobotsFile(origin + "/", b"")

    async def _download(self, url: str, fetch: RequestState, first: bool) -> Reply:
        meta = {REQUEST_STATE: fetch, "dont_obey_robotstxt": True}
        self.crawler.stats.inc_value("robotstxt/request_count")
        try:
            request = Request(url, NO_CALLBACK, headers={"Accept": "text/plain,*/*"}, meta=meta)
            return reply_of(await self.crawler.engine.download_async(request))
        except RequestStopped as stop:
            if first:
                raise
            raise RequestStopped(Outcome.HOST_CLOSED, f"robots.txt redirects to a {stop.detail}") from stop
        except Exception as error:
            cause, detail = fetch.explain(error)
            raise RequestStopped(Outcome.HOST_CLOSED, detail, cause=cause) from error


def _current(entry: _Entry | None) -> bool:
    return entry is not None and time.monotonic() < entry.expires_at
