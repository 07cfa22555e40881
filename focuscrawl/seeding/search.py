"""One topic's search: its results, and the pages on other hosts that they cite."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from focuscrawl.core.cells import one_line
from focuscrawl.core.errors import FocusError, Warn, unknown
from focuscrawl.core.records import Zone
from focuscrawl.focus.text.language import Language, words_of
from focuscrawl.seeding.mediawiki import MediaWiki
from focuscrawl.seeding.questions import Question, in_turn, likely_languages, questions_for
from focuscrawl.seeding.searxng import SearXNG
from focuscrawl.seeding.service import SearchHit, Service
from focuscrawl.topics.topic import Topic
from focuscrawl.web.locating.addresses import out_of_reach, zone_of
from focuscrawl.web.locating.urls import host_of, path_of

SERVICES: dict[str, type[Service]] = {"wikipedia": MediaWiki, "searxng": SearXNG}

_CITED = 12
_EDITIONS, _LONGEST_NAME = 5, 2  # Wikipedias to ask, and the most words that may be the name of an article.
# Articles on any subject cite these catalogues, archives and sister projects.
_NOT_A_START = re.compile(
    r"(?:^|\.)(?:doi\.org|handle\.net|archive\.(?:org|today|is|ph)|ghostarchive\.org|webcitation\.org|worldcat\.org"
    r"|jstor\.org|semanticscholar\.org|adsabs\.harvard\.edu|pubmed\.ncbi\.nlm\.nih\.gov|viaf\.org|isni\.org|d-nb\.info"
    r"|id\.loc\.gov|bnf\.fr|(?:books|scholar)\.google\.[a-z.]+|google\.com|toolforge\.org|wmflabs\.org"
    r"|wik(?:ipedia|imedia|idata|tionary|isource|iquote)\.org)$"
)
_FILE = re.compile(r"\.(?:pdf|docx?|xlsx?|pptx?|zip|gz|jpe?g|png|gif|svg|mp[34]|ogg)(?:\?|$)", re.I)


class Search:
    def __init__(self, topic: Topic, service: str, url: str, user_agent: str, say: Warn, delay: float = 0) -> None:
        if service.lower() not in SERVICES:
            raise unknown("FOCUS_SEARCH service", service, SERVICES)
        self._topic, self._kind, self._url = topic, SERVICES[service.lower()], url.strip()
        self._user_agent, self._say = user_agent, say
        self.pause = self._kind.pause * (delay if self._url else max(delay, 1))  # Wikipedia itself is never hurried.
        self._services: dict[str, Service] = {}
        self.zone = self._service("en").client.zone() if self._url else Zone.PUBLIC

    def hits(self, limit: int) -> list[SearchHit]:
        """At least one result, and at most `limit`."""
        questions = questions_for(self._topic, self._edition_for)
        hits = self._ask(questions, limit)
        guessed = not self._topic.kept_languages and not any(self._topic.words)
        if not hits and guessed and (english := [Question(q.phrase, "en") for q in questions if q.language != "en"]):
            hits = self._ask(english, limit)
        if not hits:
            raise FocusError(f"the search found nothing for {self._topic.name[:80]!r}; try other words")
        return hits

    def page(self, question: Question, number: int) -> list[SearchHit]:
        service = self._announced(question) if number == 1 else self._service(question.language)
        return [hit for hit in service.page(question.phrase, number) if self._within_reach(hit.url)]

    def cited_by(self, hits: Sequence[SearchHit]) -> list[str]:
        """One page a host, from each result in turn. URLs that name the topic come first."""
        lists: list[list[str]] = []
        for language, service in self._services.items():
            try:
                lists += service.references([hit for hit in hits if hit.language == language])
            except FocusError as error:  # The results alone are enough to start from.
                self._say(f"Going on without external links: {error}.")
        stems = {word[:6] for phrase in self._topic.phrases for word in words_of(phrase) if len(word) > 2}
        urls = [
            url for url in in_turn(lists) if not _NOT_A_START.search(host_of(url)) and not _FILE.search(path_of(url))
        ]
        urls.sort(key=lambda url: not any(stem in unquote(url).casefold() for stem in stems))
        by_host = {host_of(hit.url).removeprefix("www."): "" for hit in hits}
        for url in filter(self._within_reach, urls):
            by_host.setdefault(host_of(url).removeprefix("www."), url)
        return [url for url in by_host.values() if url][:_CITED]

    def _ask(self, questions: Sequence[Question], limit: int) -> list[SearchHit]:
        lists = [self._announced(question).search(question.phrase, limit) for question in questions]
        return list({hit.url: hit for hit in in_turn(lists) if self._within_reach(hit.url)}.values())[:limit]

    def _edition_for(self, words: str) -> str:
        """The likeliest language whose Wikipedia has an article of this name."""
        codes = likely_languages(words)
        if self._url or self._kind is not MediaWiki or len(codes) == 1 or len(words.split()) > _LONGEST_NAME:
            return codes[0]
        self._say(one_line(f"Asking Wikipedia which language has an article on {words!r}."))
        for code in dict.fromkeys([*codes[:_EDITIONS], "en"]):
            service = self._service(code)
            assert isinstance(service, MediaWiki)
            if (title := service.english_title(words)) is not None:
                return "en" if title.casefold() == words.casefold() else code  # A name that all share, as "padel" is.
        return codes[0]

    def _announced(self, question: Question) -> Service:
        service = self._service(question.language)
        name = "the wiki" if self._url and self._kind is MediaWiki else service.name
        self._say(one_line(f"Asking {name} at {service.client.url} for pages on {question.phrase!r}."))
        return service

    def _service(self, language: str) -> Service:
        if language not in self._services:
            self._services[language] = self._kind(self._url, self._user_agent, language, self._say)
        return self._services[language]

    def _within_reach(self, url: str) -> bool:
        return not out_of_reach(zone_of(host_of(url)) or 0, self.zone)


def names_a_phrase(hit: SearchHit, phrases: Sequence[str]) -> bool:
    """An example is trusted as a label, so only a title with all the words of one phrase makes one."""
    stems = Language(hit.language).phrase_terms
    return any(terms and set(terms) <= set(stems(hit.title)) for terms in map(stems, phrases))
