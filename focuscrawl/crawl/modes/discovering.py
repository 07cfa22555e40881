"""The mode of `scrapy crawl topic`: fetch the most promising URL next."""

from focuscrawl.crawl.modes.feeding import CollectionFeed
from focuscrawl.crawl.modes.mode import Mode
from focuscrawl.crawl.start import OpenedCrawl
from focuscrawl.crawl.tally import RunTally


class Discovering(Mode):
    discovers = True

    def __init__(self, crawl: OpenedCrawl, replay: bool) -> None:
        super().__init__(crawl, replay)
        self.follows_sitemaps = crawl.options.focus_sitemaps
        self.feed = CollectionFeed(crawl.store, crawl.run, replay)

    def prepare_queue(self) -> None:
        if not self.store.db.shared:  # In a shared store, a refresh may be running.
            self.store.db.transact(lambda: self.store.urls.end_refresh(keep_new_links=False))
        if not (self.store.urls.queued_ids(1) or self.store.pages.count_collected() or self.store.backlog.size()):
            self.store.urls.revive_seeds()  # A crawl that led nowhere may have met only consent or sign-in pages.

    def failure(self, tally: RunTally, ending: str) -> str:
        if not tally.problem or self.store.pages.any():
            return ""
        if tally.bad_certificate:
            return f"no seed could be reached ({tally.problem})"
        if not tally.answered:
            return f"no seed could be reached ({tally.problem}); if you are offline, try `make demo`"
        return f"no seed gave a page ({tally.problem})" if ending == "exhausted" or self.store.hosts.blocked() else ""
