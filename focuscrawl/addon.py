"""A Scrapy add-on that gives any spider's requests focuscrawl's link priorities."""

from scrapy.settings import BaseSettings

from focuscrawl import settings as project_settings
from focuscrawl.core.errors import FocusError
from focuscrawl.wiring import PRIORITY_MIDDLEWARE, CrawlAddon, add_components


class FocusAddon:
    def update_settings(self, settings: BaseSettings) -> None:
        if CrawlAddon in settings.getdict("ADDONS"):  # The spider is one of ours, and has it all already.
            return
        if not settings.get("FOCUSCRAWL_TOPIC"):
            raise FocusError("the focuscrawl add-on needs the setting FOCUSCRAWL_TOPIC")
        settings.setdict(
            {name: value for name, value in vars(project_settings).items() if name.startswith("FOCUS_")}, "addon"
        )
        add_components(settings, "SPIDER_MIDDLEWARES", PRIORITY_MIDDLEWARE)
        # The default queue takes hosts in turn, whatever their requests' priorities.
        settings.set("SCHEDULER_PRIORITY_QUEUE", "scrapy.pqueues.ScrapyPriorityQueue", "addon")
