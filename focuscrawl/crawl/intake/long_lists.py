"""Queue long sitemaps and seed lists a few slices at a time, so that they hold up no request."""

from focuscrawl.core.records import Tier
from focuscrawl.crawl.intake.batch import Batch
from focuscrawl.crawl.intake.link_queue import LinkQueuer
from focuscrawl.crawl.start import OpenedCrawl, queue_given_urls
from focuscrawl.focus.learner import links_of_list
from focuscrawl.focus.text.analysis import analyse_links
from focuscrawl.web.sitemaps import INDEX_PLACE

# Counts and not the clock set the pace, so that the same input gives the same crawl.
_SLICES_A_STEP, _STEPS_FOR_A_NEW_LIST = 10, 4


class LongLists:
    def __init__(self, crawl: OpenedCrawl, links: LinkQueuer, seeds_too: bool) -> None:
        self._crawl, self._links, self._seeds_too = crawl, links, seeds_too
        self.pending, self._steps_due = True, 1

    @property
    def is_due(self) -> bool:
        return self.pending and self._steps_due > 0

    def note_results(self, has_new_list: bool) -> None:
        self.pending |= has_new_list
        self._steps_due = max(self._steps_due, _STEPS_FOR_A_NEW_LIST if has_new_list else 1)

    def advance(self) -> None:
        self.pending, self._steps_due = self._crawl.store.db.transact(self._step), self._steps_due - 1

    def _step(self) -> bool:
        store, learner, batch = self._crawl.store, self._crawl.learner, Batch()
        slices = store.backlog.take(_SLICES_A_STEP, self._seeds_too)
        for source, reach, position, links in slices:
            if not source:
                queue_given_urls(store, learner, {link.url: Tier.SEED for link in links}, reach, position)
            elif sitemap := store.urls.get(source):
                language = learner.memory.language_of(sitemap.record.host)
                analysed = analyse_links([link for link in links if link.place != INDEX_PLACE], language)
                batch.found_links.append(links_of_list(sitemap.record, analysed, store.history.last_seq(), reach))
                batch.found_links[-1].is_visit = False
        self._links.queue(batch)
        store.urls.raise_host_priority(batch.offers)
        return len(slices) == _SLICES_A_STEP
