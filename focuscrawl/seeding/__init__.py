"""Find start pages for a topic through a search service."""

from typing import NamedTuple

from focuscrawl.core.errors import FocusError, Warn
from focuscrawl.core.records import Document, Zone
from focuscrawl.seeding.questions import whole_phrases
from focuscrawl.seeding.search import Search, names_a_phrase
from focuscrawl.seeding.service import SearchHit
from focuscrawl.topics.topic import Topic

_ARTICLE_CHARS = 200  # A snippet is too little to learn from.
_RESULTS = 8  # Every seed is fetched before any link, so each costs budget.


class Found(NamedTuple):
    urls: list[str]  # Normalised.
    zone: Zone  # That they may reach.
    articles: list[Document]  # The openings of the results that are named for the topic.
    language: str  # In which the search was made.


def find_seeds(topic: Topic, service: str, url: str, user_agent: str, say: Warn) -> Found:
    try:
        search = Search(topic, service, url, user_agent, say)
        hits = search.hits(_RESULTS)
        named = [hit for hit in hits if _is_an_example(hit, topic)]
        articles = [Document("", title=hit.title, text=hit.text, language=hit.language) for hit in named]
        return Found([*(hit.url for hit in hits), *search.cited_by(hits)], search.zone, articles, hits[0].language)
    except FocusError as error:
        raise FocusError(f"{error}; or give start URLs with -a seeds=") from error


def _is_an_example(hit: SearchHit, topic: Topic) -> bool:
    avoided = [phrase for phrases in topic.avoid.values() for phrase in phrases]
    other_sense = names_a_phrase(hit._replace(title=f"{hit.title} {hit.text}"), avoided)
    return names_a_phrase(hit, whole_phrases(topic)) and len(hit.text) >= _ARTICLE_CHARS and not other_sense
