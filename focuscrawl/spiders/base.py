"""Turn leases into requests, and responses and failures into results."""

import logging
from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure
from w3lib.http import basic_auth_header

from focuscrawl.middlewares.trip import TRIP, Trip, reply_of
from focuscrawl.records import Errand, Lease, Result
from focuscrawl.session import Session
from focuscrawl.web.media import kinds_to_read
from focuscrawl.web.urls import origin_of

_SLOW_FILE_FACTOR = 6
# Each failure is a recorded outcome, so these would only repeat it.
_NOISY_LOGGERS = ("scrapy.core.downloader", "scrapy.downloadermiddlewares.httpcompression")


class FocusSpider(Spider):
    session: Session

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        if not settings.getbool("REMOTE_CONTROL_ENABLED"):  # Scrapy would import aiohttp only to find it switched off.
            settings["EXTENSIONS"].set("scrapy.extensions.remote_control.RemoteControl", None, "spider")

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler)
        settings = crawler.settings
        if contact := " ".join(str(settings["FOCUS_CONTACT"]).split()):
            settings.set("USER_AGENT", f"{settings['USER_AGENT']} (+{contact})", "cmdline")
        if settings["LOG_LEVEL"] == "WARNING":
            for name in _NOISY_LOGGERS:
                logging.getLogger(name).setLevel(logging.ERROR)
        spider.session = Session(crawler, cls.name, kwargs)
        spider.topic = str(kwargs.get("topic", ""))  # type: ignore[attr-defined]  # For %(topic)s in a feed's name.
        return spider

    async def start(self) -> AsyncIterator[Any]:
        """The scheduler supplies every request."""
        return
        yield

    def request_for(self, lease: Lease) -> Request:
        lead, opening = lease.lead, self.session.opening
        trip = Trip(
            lease, kinds_to_read(lead, opening.media), render=opening.render if lead.errand == Errand.RENDER else ""
        )
        headers: dict[str, str | bytes] = {}
        if lease.etag:
            headers["If-None-Match"] = lease.etag.encode("latin-1", "replace")
        if lease.modified:
            headers["If-Modified-Since"] = lease.modified.encode("latin-1", "replace")
        if credentials := opening.credentials.get(origin_of(lead.url)):
            headers["Authorization"] = basic_auth_header(*credentials, encoding="utf-8")
        meta: dict[str, Any] = {TRIP: trip, "depth": lead.depth}
        if lease.attempts and opening.media != ["html"]:
            meta["download_timeout"] = _SLOW_FILE_FACTOR * self.settings.getfloat("DOWNLOAD_TIMEOUT")
        return Request(lead.url, self.read, headers=headers, meta=meta, errback=self.failed, dont_filter=True)

    async def read(self, response: Response) -> list[Result]:
        trip: Trip = response.meta[TRIP]
        try:
            return [trip.completed(await self.session.readers.read(trip.lease, reply_of(response)))]
        except Exception as error:  # A lease that never ends would hold the run open for ever.
            self.session.fail(error)
            return []

    def failed(self, failure: Failure) -> None:
        trip: Trip = failure.request.meta[TRIP]  # type: ignore[attr-defined]
        self.session.commit(trip.failed(failure.value))
