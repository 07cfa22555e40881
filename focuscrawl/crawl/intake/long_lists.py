"""Queue long sitemaps and seed lists a slice at a time, so that they hold up no request."""

import time
from collections.abc import Mapping

from focuscrawl.core.records import Link, Tier
from focuscrawl.crawl.intake.batch import Batch
from focuscrawl.crawl.intake.link_queue import LinkQueuer
from focuscrawl.crawl.start import OpenedCrawl, queue_given_urls
from focuscrawl.focus.learner import PageLinks
from focuscrawl.focus.ranking.evidence import NEUTRAL_SCORE, Referrer
from focuscrawl.web.sitemaps import INDEX_PLACE, LINKS_AT_ONCE

_STEP_SECONDS = 0.1
_MOST_SLICES = 20


class LongLists:
    def __init__(self, crawl: OpenedCrawl, links: LinkQueuer, seeds_too: bool) -> None:
        self._crawl, self._links, self._seeds_too = crawl, links, seeds_too
        self._slices = 1
        self._due_at = 0.0
        self.pending = True

    def advance(self, idle: bool) -> None:
        """While requests are open, this takes half of the time at most."""
        began = time.monotonic()
        if self.pending and (idle or began >= self._due_at):
            self.pending = self._crawl.store.db.transact(self._step)
            spent = time.monotonic() - began
            self._due_at = began + 2 * spent
            fitting = int(self._slices * _STEP_SECONDS / (spent + 1e-3))
            # A step that found nothing to do, or an easy slice, says little about the next.
            self._slices = max(1, min(fitting, 2 * self._slices, _MOST_SLICES)) if self.pending else 1

    def _step(self) -> bool:
        store, learner, batch = self._crawl.store, self._crawl.learner, Batch()
        slices = store.backlog.take(self._slices, self._seeds_too)
        for source, reach, position, links in slices:
            if not source:
                queue_given_urls(store, learner, _as_seeds(links), reach, position)
            elif sitemap := store.urls.get(source):
                analysed = [learner.context.extractor.analyse_link(link) for link in links if link.place != INDEX_PLACE]
                referrer = Referrer(
                    sitemap.record._replace(barren=0), NEUTRAL_SCORE, store.history.last_seq(), LINKS_AT_ONCE, reach
                )
                batch.found_links.append(PageLinks(referrer, analysed, only_new=True))
        self._links.queue(batch)
        store.urls.raise_host_priority(batch.offers)
        return bool(slices)


def _as_seeds(links: list[Link]) -> Mapping[str, Tier]:
    return dict.fromkeys((link.url for link in links), Tier.SEED)
