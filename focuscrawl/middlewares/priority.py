"""The priority middleware: each page that the spider has read goes here to be judged and have its links scored."""

from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.http import Response

from focuscrawl.records import Result
from focuscrawl.spiders.base import FocusSpider


class PriorityMiddleware:
    """The scoring itself (crawl.intake, focus.ranker) runs in a helper process, in batches, off the reactor."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_spider_output(self, response: Response, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for output in result:
            if isinstance(output, Result) and isinstance(self._crawler.spider, FocusSpider):
                self._crawler.spider.session.commit(output)
            else:
                yield output
