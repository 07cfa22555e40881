"""Turn leases into requests, and hand each response to the callback that is meant to see it."""

import logging
from collections.abc import AsyncIterator, Callable
from inspect import isawaitable
from typing import Any, ClassVar, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.misc import arg_to_iter
from twisted.python.failure import Failure
from w3lib.http import basic_auth_header

from focuscrawl import settings as project_settings
from focuscrawl.config.arguments import ACCEPTED
from focuscrawl.config.options import misspelt_settings
from focuscrawl.core.records import FetchPurpose, Lease, Outcome, PageScores
from focuscrawl.download.request_state import REQUEST_STATE, RequestState
from focuscrawl.runtime.session import Session
from focuscrawl.runtime.spider_requests import PRIORITY_RANGE, redirected
from focuscrawl.web.locating.urls import origin_of
from focuscrawl.web.media import kinds_to_read
from focuscrawl.wiring import CrawlAddon, add_components

_SLOW_FILE_FACTOR = 6
_CACHED = (FetchPurpose.VISIT, FetchPurpose.SITEMAP, FetchPurpose.CALLBACK)
# The crawl reports each failed download itself, and these loggers would repeat it.
_NOISY_LOGGERS = ("scrapy.core.downloader", "scrapy.downloadermiddlewares.httpcompression")
# Scrapy keeps these for one download, so they must not pass from a response to the next request.
_OF_ONE_DOWNLOAD = ("download_slot", "download_maxsize", "download_latency")


class FocusSpider(Spider):
    mode: ClassVar[str]
    session: Session

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        add_components(settings, "ADDONS", {CrawlAddon: 0})

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        settings = crawler.settings
        CrawlAddon.set_defaults(settings)
        if contact := " ".join(str(settings["FOCUS_CONTACT"]).split()):
            settings.set("USER_AGENT", f"{settings['USER_AGENT']} (+{contact})", "cmdline")
        if settings["LOG_LEVEL"] == "WARNING":
            for name in _NOISY_LOGGERS:
                logging.getLogger(name).setLevel(logging.ERROR)
        subclassed = not cls.__module__.startswith("focuscrawl.")
        # A subclass may take arguments of its own, and give ours as attributes.
        given = spider._arguments_of_subclass(kwargs) if subclassed else kwargs
        spider.session = Session(crawler, str(given.get("topic", "")))
        spider.session.with_link_scores = subclassed
        for warning in misspelt_settings(settings, vars(project_settings)):
            spider.session.tell("warn", warning)
        spider.session.prepare(cls.mode, given, own_start=cls.start is not FocusSpider.start)
        return spider

    async def start(self) -> AsyncIterator[Any]:
        """The scheduler supplies every request."""
        return
        yield

    def parse(self, response: Response, **kwargs: Any) -> Any:
        """Called for each new page, on topic or not. `response.meta["focus_score"]` holds its score."""

    def request_for(self, lease: Lease) -> Request:
        record, config = lease.record, self.session.config
        own = self.session.spider_requests.first(lease)
        render = config.render if record.purpose == FetchPurpose.RENDER else ""
        state = RequestState(lease, None if own else kinds_to_read(record, config.media), render=render)
        request = Request(record.url, self._respond, errback=self._fail, dont_filter=True)
        request.priority = round(PRIORITY_RANGE * lease.score)
        if own:
            meta = {name: value for name, value in own.meta.items() if name not in _OF_ONE_DOWNLOAD}
            request = request.replace(
                method=own.method, headers=own.headers, body=own.body, cookies=own.cookies, meta=meta
            )
            request.priority = own.priority
        request.meta.update({REQUEST_STATE: state, "depth": record.depth})
        for name, value in (("If-None-Match", lease.etag), ("If-Modified-Since", lease.modified)):
            if value:
                request.headers[name] = value.encode("latin-1", "replace")
        if credentials := config.credentials.get(origin_of(record.url)):
            request.headers.setdefault("Authorization", basic_auth_header(*credentials, encoding="utf-8"))
        if lease.attempts and config.media != ["html"]:
            request.meta["download_timeout"] = _SLOW_FILE_FACTOR * self.settings.getfloat("DOWNLOAD_TIMEOUT")
        if record.purpose == FetchPurpose.PROBE:
            request.meta["dont_obey_robotstxt"] = state.robots = True
        state.robots |= record.purpose == FetchPurpose.TERMS  # It has the same limits.
        if lease.attempts or lease.asked_before or record.purpose not in _CACHED:
            request.meta["dont_cache"] = True  # The cache would repeat the earlier reply.
        return request

    def _arguments_of_subclass(self, given: dict[str, Any]) -> dict[str, Any]:
        usual = {"seeds": self.start_urls or None, "scope": getattr(self, "allowed_domains", None) or None}
        return {name: given.get(name, getattr(self, name, usual.get(name))) for name in ACCEPTED[self.mode]}

    async def _respond(self, response: Response) -> AsyncIterator[Any]:
        state: RequestState = response.meta[REQUEST_STATE]
        scores = await self.session.scores_of(state)
        waiting = [] if scores.will_retry else self.session.spider_requests.take(state.lease)
        outputs = [self._answer(own, response, scores) for own in waiting]
        if not waiting and scores.page is not None:
            outputs = [_outputs_of(self.parse, response)]
        for output in outputs:
            async for value in output:
                yield _sent_from(state, value)

    async def _answer(self, own: Request, response: Response, scores: PageScores) -> AsyncIterator[Any]:
        """Follow a redirect, or call the callback or errback of a spider's own request, as Scrapy would."""
        response = response.replace(request=own.replace(meta=own.meta | response.meta))
        handled = own.meta.get("handle_httpstatus_list", getattr(self, "handle_httpstatus_list", ()))
        wanted = response.status in handled or own.meta.get("handle_httpstatus_all")
        if scores.redirect and not wanted:
            yield redirected(own, scores.redirect, response.status)
        elif wanted or 200 <= response.status < 300:
            async for value in _outputs_of(own.callback or self.parse, response, **own.cb_kwargs):
                yield value
        elif own.errback:
            async for value in _outputs_of(
                own.errback, _failure(HttpError(response, "Ignoring non-200 response"), own)
            ):
                yield value

    async def _fail(self, failure: Failure) -> AsyncIterator[Any]:
        state: RequestState = failure.request.meta[REQUEST_STATE]  # type: ignore[attr-defined]
        scores = self.session.end_with_error(state, failure.value)
        if self.session.spider_requests.first(state.lease) and not (await scores).will_retry:
            for own in self.session.spider_requests.take(state.lease):
                if state.cut and state.cut.outcome == Outcome.UNWANTED:  # It was fetched as a link, and cut short.
                    yield own.replace(dont_filter=True)
                elif own.errback:
                    async for value in _outputs_of(own.errback, _failure(failure.value, own)):
                        yield _sent_from(state, value)


async def _outputs_of(callback: Callable[..., Any], *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
    result = callback(*args, **kwargs)
    result = await result if isawaitable(result) else result
    async for value in result if isinstance(result, AsyncIterator) else as_async_generator(arg_to_iter(result)):
        yield value


def _sent_from(state: RequestState, output: Any) -> Any:
    """Attach the page's state to a request, which takes its depth and allowed addresses from it."""
    return output.replace(meta=output.meta | {REQUEST_STATE: state}) if isinstance(output, Request) else output


def _failure(error: BaseException | None, request: Request) -> Failure:
    failure = Failure(error)
    failure.request = request  # type: ignore[attr-defined]
    return failure
