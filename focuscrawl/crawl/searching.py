"""Search the web again when a crawl's queue runs poor."""

import time

from focuscrawl.core.errors import FocusError
from focuscrawl.core.notices import say, warn
from focuscrawl.core.records import Link, Relation, UrlRecord
from focuscrawl.crawl.intake.processor import ResultProcessor
from focuscrawl.crawl.start import OpenedCrawl
from focuscrawl.focus.evidence import Referrer
from focuscrawl.focus.learner import PageLinks
from focuscrawl.focus.memory import ON_TOPIC, TrainingPage
from focuscrawl.focus.spelling import marking_words
from focuscrawl.focus.text.analysis import analyse_link
from focuscrawl.seeding.again import Asked, FurtherSearch
from focuscrawl.seeding.questions import Question, guess_language, questions_for
from focuscrawl.seeding.search import Search
from focuscrawl.seeding.service import RESULTS_A_PAGE
from focuscrawl.web.locating.addresses import out_of_reach, zone_of
from focuscrawl.web.locating.domains import is_within
from focuscrawl.web.locating.urls import url_id

_SERVICE = UrlRecord(0, "", "", relation=Relation.SEARCH.value)
_RICH = 0.6  # While a waiting URL scores this much, no search is needed.
_LEAST_PROMISE = 0.15
_LONGEST_WAIT = 5  # Seconds, for a service's pause, when nothing else is left to fetch.
_MOST_FRUITLESS = 4  # Searches in a row that give no new URL, after which a run asks no more.


class WebSearcher:
    def __init__(self, crawl: OpenedCrawl, processor: ResultProcessor) -> None:
        self._crawl, self._processor, options = crawl, processor, crawl.options
        search = Search(
            crawl.topic, options.focus_search, options.focus_search_url, options.user_agent, say, options.download_delay
        )
        asked = {Question(phrase, code): Asked(*rest) for phrase, code, *rest in crawl.store.get("asked", [])}
        language = crawl.store.get("search_language")
        self._further = FurtherSearch(
            search, questions_for(crawl.topic, lambda words: language or guess_language(words)), asked
        )
        self._left, self._fruitless, self._due_at = options.focus_max_searches, 0, 0
        self._between = max(2, crawl.arguments.budget // (2 * max(1, self._left)))  # Requests.

    def ask_if_poor(self, sent: int) -> None:
        if self._left and sent >= self._due_at and time.monotonic() >= self._further.ready_at:
            self._due_at = sent + self._between
            if self._crawl.store.urls.best_priority() < _RICH:
                self.ask()

    def ask(self) -> bool:
        """Whether a search was made. One that fails ends the run's searching, and not the run."""
        store, is_open = self._crawl.store, self._left and self._fruitless < _MOST_FRUITLESS
        is_open = is_open and self._further.ready_at - time.monotonic() < _LONGEST_WAIT
        if not is_open or not (question := self._further.choose(self._learned_words(), _LEAST_PROMISE)):
            return False
        self._left -= 1
        try:
            hits = self._further.ask(question)
        except FocusError as error:
            self._left = 0
            warn(f"going on without further searches: {error}")
            return False
        known = store.urls.among(url_id(hit.url) for hit in hits)
        links = [
            analyse_link(Link(hit.url, hit.title, hit.text, "search", relation=Relation.ENTRY.value), hit.language)
            for hit in hits
        ]
        referrer = Referrer(_SERVICE, ON_TOPIC, store.history.last_seq(), len(links), int(self._further.zone))
        scores = self._processor.offer([PageLinks(referrer, links, is_visit=False)])
        new = [score for url, score in scores.items() if url_id(url) not in known]
        # Results that the crawl has already, such as its seeds, say that the question is a good one.
        found = [page.reward for identity in known if (page := self._crawl.learner.memory.pages.get(identity))]
        self._further.note_promise(question, sum([*new, *found]) / RESULTS_A_PAGE)
        self._fruitless = 0 if new else self._fruitless + 1
        store.put("asked", [[*question, *asked] for question, asked in self._further.asked.items()])
        return True

    def _learned_words(self) -> list[str]:
        learner, signed_in = self._crawl.learner, self._crawl.store.get("signed_in", [])
        addresses = self._crawl.store.hosts.addresses({page.host for page in learner.memory.fetched()})

        def is_public(page: TrainingPage) -> bool:
            zone = zone_of(addresses.get(page.host) or page.host) or 0
            return not is_within(page.host, signed_in) and not out_of_reach(zone, self._further.zone)

        pages = list(filter(is_public, learner.memory.fetched()))
        language = max(pages, key=lambda page: page.reward).language if pages else ""
        return marking_words([page for page in pages if page.language == language], learner.context.queries)
