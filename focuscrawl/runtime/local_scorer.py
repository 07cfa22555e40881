"""Judge pages and score links in Scrapy's own process, for a spider that is not one of ours."""

from collections.abc import Iterator
from itertools import islice

from scrapy.http import HtmlResponse, Response

from focuscrawl.config.arguments import STORED_DEFAULTS
from focuscrawl.config.options import Options
from focuscrawl.core.errors import Unreadable
from focuscrawl.core.records import PageScores, Tier
from focuscrawl.crawl.refitting import growth_between_refits
from focuscrawl.focus.memory_crawl import MemoryCrawl
from focuscrawl.learning.modelfile import current_model
from focuscrawl.learning.restoring import build_learner
from focuscrawl.topics.topic import load_topic
from focuscrawl.web.locating.urls import normalise
from focuscrawl.web.reading import read_document

_MAX_WAITING = 50_000


class LocalScorer:
    def __init__(self, name: str, options: Options) -> None:
        topic = load_topic(name)
        self._learner = build_learner(topic, STORED_DEFAULTS, options, current_model(topic, None), print)
        self._crawl = MemoryCrawl(self._learner)
        self._growth = growth_between_refits(options.focus_learning_share)
        self._learner.learn_now()
        self._steps: Iterator[None] = iter(())

    def judge_and_score(self, response: Response) -> PageScores:
        url = normalise(response.url)
        if url is None or not isinstance(response, HtmlResponse):
            return PageScores()
        try:
            document = read_document(url, response.body, f"text/html; charset={response.encoding}")
        except Unreadable:
            return PageScores()
        crawl = self._crawl
        page, scored = crawl.read(crawl.add(url, Tier.LINK), document)
        crawl.forget(list(islice(crawl.waiting, max(0, len(crawl.waiting) - _MAX_WAITING))))
        self._learn()
        return PageScores(page.score, {record.url: priority for record, priority in scored})

    def _learn(self) -> None:
        """One step for each response, because this runs on the reactor."""
        if next(self._steps, True) and self._learner.is_due(self._growth):
            self._steps = self._learner.learn()
            next(self._steps, None)
