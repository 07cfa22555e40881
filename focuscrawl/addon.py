"""A Scrapy add-on that gives any spider's requests focuscrawl's link priorities."""

import time
from collections.abc import AsyncIterator
from typing import Any, Self

import numpy as np
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response
from scrapy.settings import Settings

from focuscrawl.crawl.arguments import STORED_DEFAULTS, default_options
from focuscrawl.crawl.recall import build_learner
from focuscrawl.errors import FocusError, Unreadable
from focuscrawl.focus import evidence
from focuscrawl.focus.learner import visit_of
from focuscrawl.modelfile import load_model
from focuscrawl.records import Lead, Link, Tier
from focuscrawl.topic import load_topic
from focuscrawl.web.reading import read_document
from focuscrawl.web.urls import normalise

PRIORITY_RANGE = 1000

_MAX_LEADS = 50_000
_LEARNING_SLICE = 0.02


class FocusAddon:
    def update_settings(self, settings: Settings) -> None:
        if not settings.get("FOCUSCRAWL_TOPIC"):
            raise FocusError("the focuscrawl add-on needs the setting FOCUSCRAWL_TOPIC")
        settings.setdefault_in_component_priority_dict("SPIDER_MIDDLEWARES", _LinkPriorities, 950)
        # The default queue takes hosts in turn, whatever their requests' priorities.
        settings.set("SCHEDULER_PRIORITY_QUEUE", "scrapy.pqueues.ScrapyPriorityQueue", "addon")


class _LinkPriorities:
    def __init__(self, name: str) -> None:
        topic = load_topic(name)
        self._learner = build_learner(topic, STORED_DEFAULTS, default_options(), load_model(topic.name), print)
        self._analyst = self._learner.knowledge.analyst
        self._leads: dict[int, Lead] = {}
        self._learning = self._learner.learn()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.settings["FOCUSCRAWL_TOPIC"])

    async def process_spider_output(self, response: Response, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        scores = self._read(response)
        async for output in result:
            if isinstance(output, Request):
                score = scores.get(normalise(output.url) or "", 0.0)
                output = output.replace(priority=output.priority + round(PRIORITY_RANGE * score))
            yield output

    def _read(self, response: Response) -> dict[str, float]:
        """Judge a page, learn from it, and score its links."""
        url = normalise(response.url)
        if url is None or not isinstance(response, HtmlResponse):
            return {}
        try:
            document = read_document(url, response.body, f"text/html; charset={response.encoding}")
        except Unreadable:
            return {}
        page, own = self._analyst.page(document), self._analyst.clue(Link(url))
        lead = self._leads.pop(own.id, None) or evidence.first_lead(own, Tier.LINK)
        visit = visit_of(lead, document, page.bag, np.array([clue.id for clue in page.clues], np.int64))
        self._learner.observe([visit])
        self._learn()
        referrer = evidence.Referrer(lead, visit.score, self._learner.memory.seen, len(page.clues))
        leads = [
            evidence.with_link(self._leads.get(c.id), c, position, referrer) for position, c in enumerate(page.clues)
        ]
        if len(self._leads) > _MAX_LEADS:
            self._leads.clear()
        self._leads.update((lead.id, lead) for lead in leads)
        return dict(zip((clue.link.url for clue in page.clues), self._learner.priorities(leads), strict=True))

    def _learn(self) -> None:
        """A slice at a time, because this runs on the reactor."""
        deadline = time.monotonic() + _LEARNING_SLICE
        while time.monotonic() < deadline:
            if next(self._learning, True):
                if not self._learner.due:
                    return
                self._learning = self._learner.learn()
