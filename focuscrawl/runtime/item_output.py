"""Send stored pages through the engine as a spider's output: spider middlewares, then pipelines, then feeds."""

import asyncio
import io
from collections.abc import Sequence
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response
from scrapy.pipelines import ItemPipelineManager
from scrapy.utils.defer import ensure_awaitable, maybe_deferred_to_future

from focuscrawl.core.errors import FocusError
from focuscrawl.core.items import ChangeItem, PageItem
from focuscrawl.crawl.messages import Delivery
from focuscrawl.runtime.feed_settings import MAYBE_WRITTEN, REPLAYED

_NO_ITEM_LIMITS = ("CLOSESPIDER_PAGECOUNT_NO_ITEM", "CLOSESPIDER_TIMEOUT_NO_ITEM")


class ItemOutput:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    def awaited(self) -> int:
        """How many more items Scrapy's CloseSpider extension is waiting for; 0 if it counts none."""
        settings = self._crawler.settings
        if any(map(settings.getint, _NO_ITEM_LIMITS)):
            return 1
        scraped: int = self._crawler.stats.get_value("item_scraped_count", 0)
        return max(0, settings.getint("CLOSESPIDER_ITEMCOUNT") - scraped)

    async def deliver(self, deliveries: Sequence[Delivery]) -> None:
        for delivery in deliveries:
            if delivery.body:
                await self._upload(delivery.item["path"], delivery.body)
        scraper = self._crawler.engine.scraper
        if scraper.slot and scraper.slot.closing and scraper.slot.closing.called:
            scraper.slot.closing = None  # It fires whenever the scraper falls idle, and may do so only once.
        scrapes = [scraper.enqueue_scrape(*_stored_response(delivery)) for delivery in deliveries]
        await asyncio.gather(*map(maybe_deferred_to_future, scrapes))

    async def _upload(self, path: str, body: bytes) -> None:
        from scrapy.pipelines.files import FilesPipeline

        location, _, name = path.rpartition("/")
        try:
            FilesPipeline._update_stores(self._crawler.settings)
            storage = FilesPipeline.STORE_SCHEMES[location.partition(":")[0]](location + "/")
            await ensure_awaitable(storage.persist_file(name, io.BytesIO(body), None))  # type: ignore[arg-type]
        except Exception as error:  # Each storage service has errors of its own.
            raise FocusError(f"cannot save a file in FILES_STORE {location}: {error!r}") from error


class DrainingPipelineManager(ItemPipelineManager):
    """Delivers the held items before the pipelines close. Scrapy has no signal for that moment."""

    async def open_spider_async(self) -> None:
        try:
            await super().open_spider_async()
        except Exception as error:  # The engine closes next, which would look like an interruption.
            spider: Any = self.crawler and self.crawler.spider
            spider.session.fail(FocusError(f"a pipeline's open_spider failed: {error!r}"))
            raise

    async def close_spider_async(self) -> None:
        spider: Any = self.crawler and self.crawler.spider
        await spider.session.stop()
        await super().close_spider_async()


def _stored_response(delivery: Delivery) -> tuple[Response, Request]:
    """An empty response whose callback gives the item. Spider middlewares need one, and the real one is long gone."""
    fields = delivery.item
    item = ChangeItem(**fields) if "change" in fields else PageItem(**fields)
    setattr(item, REPLAYED, delivery.replayed)
    setattr(item, MAYBE_WRITTEN, delivery.maybe_written)
    request = Request(item.url, lambda *_: [item], meta={"depth": item.depth, "focus_score": item.score})
    return HtmlResponse(item.url, request=request, flags=["stored"], encoding="utf-8"), request
