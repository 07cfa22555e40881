"""Judge pages and score links in Scrapy's own process, for a spider that is not one of ours."""

import time
from itertools import islice

from scrapy.http import HtmlResponse, Response

from focuscrawl.config.arguments import STORED_DEFAULTS
from focuscrawl.config.options import Options
from focuscrawl.core.errors import Unreadable
from focuscrawl.core.records import PageScores, Tier
from focuscrawl.focus.calibration import stated_chance
from focuscrawl.focus.memory_crawl import MemoryCrawl
from focuscrawl.learning.modelfile import load_model
from focuscrawl.learning.restoring import build_learner
from focuscrawl.topics.topic import load_topic
from focuscrawl.web.locating.urls import normalise
from focuscrawl.web.reading import read_document

_MAX_WAITING = 50_000
_LEARNING_SLICE = 0.02


class LocalScorer:
    def __init__(self, name: str, options: Options) -> None:
        topic = load_topic(name)
        self._learner = build_learner(topic, STORED_DEFAULTS, options, load_model(topic.name), print)
        self._crawl = MemoryCrawl(self._learner)
        self._learning = self._learner.learn()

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
        return PageScores(stated_chance(page.score), {record.url: priority for record, priority in scored})

    def _learn(self) -> None:
        """A slice at a time, because this runs on the reactor."""
        deadline = time.monotonic() + _LEARNING_SLICE
        while time.monotonic() < deadline:
            if next(self._learning, True):
                if not self._learner.due:
                    return
                self._learning = self._learner.learn()
