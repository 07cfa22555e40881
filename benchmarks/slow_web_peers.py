"""The peers of benchmarks.slow_web, which gives a name, a count of seeds, and a URL of each host, seeds first."""

import asyncio
import sys
from collections.abc import Iterator
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

# From "Broad Crawls" in Scrapy's manual, with one request at a time to a host and a second between them.
BROAD_CRAWL = {
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.DownloaderAwarePriorityQueue",
    "CONCURRENT_REQUESTS": 100,
    "REACTOR_THREADPOOL_MAXSIZE": 20,
    "LOG_LEVEL": "INFO",
    "COOKIES_ENABLED": False,
    "RETRY_ENABLED": False,
    "DOWNLOAD_TIMEOUT": 15,
    "DEPTH_PRIORITY": 1,
    "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",
    "ROBOTSTXT_OBEY": True,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
    "DOWNLOAD_DELAY": 1,
    "DOWNLOAD_DELAY_JITTER": 0,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
}
CRAWLEE_CONCURRENCY = 200  # Fixed, so that its autoscaling does not have to find it.


def run_scrapy(seeds: list[str]) -> None:
    from scrapy import Spider
    from scrapy.crawler import CrawlerProcess

    class Broad(Spider):
        name, start_urls = "broad", seeds

        def parse(self, response: Any, **_: Any) -> Iterator[Any]:
            yield from response.follow_all(css="a")

    process = CrawlerProcess(BROAD_CRAWL)
    process.crawl(Broad)
    process.start()


async def run_crawlee(seeds: list[str], homes: list[str]) -> None:
    from crawlee import ConcurrencySettings, service_locator
    from crawlee._utils import public_suffix
    from crawlee.crawlers import ParselCrawler
    from crawlee.request_loaders import ThrottlingRequestManager
    from crawlee.storage_clients import MemoryStorageClient
    from crawlee.storages import RequestQueue

    # It would download this list.
    bundled = public_suffix.PUBLIC_SUFFIX_LIST_SNAPSHOT.read_text("utf-8")
    public_suffix.PublicSuffixList._download_list = staticmethod(lambda: bundled)
    service_locator.set_storage_client(MemoryStorageClient())
    hosts = [urlsplit(url).hostname for url in homes]
    queue = ThrottlingRequestManager(await RequestQueue.open(), domains=hosts, request_manager_opener=RequestQueue.open)
    for url in homes:
        queue.set_crawl_delay(url, 1)
    crawler = ParselCrawler(
        request_manager=queue,
        respect_robots_txt_file=True,
        use_session_pool=False,
        max_request_retries=0,
        navigation_timeout=timedelta(seconds=15),
        concurrency_settings=ConcurrencySettings(
            min_concurrency=CRAWLEE_CONCURRENCY,
            desired_concurrency=CRAWLEE_CONCURRENCY,
            max_concurrency=CRAWLEE_CONCURRENCY,
        ),
    )

    @crawler.router.default_handler
    async def follow(context: Any) -> None:

        await context.add_requests(context.selector.css("a::attr(href)").getall(), strategy="all")

    await crawler.run(seeds)


if __name__ == "__main__":
    name, count, *urls = sys.argv[1:]
    if name == "scrapy":
        run_scrapy(urls[: int(count)])
    else:
        asyncio.run(run_crawlee(urls[: int(count)], urls))
