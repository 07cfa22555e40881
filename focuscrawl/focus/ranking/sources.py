"""Suggest ways to ask a site for its pages: lists at their usual addresses, and its own search.

These are only links. The ranker prices them like any other, and the gate, robots.txt and the budget apply.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from cachetools import LRUCache

from focuscrawl.core.records import AnalysedLink, Link, Relation, UrlRecord
from focuscrawl.focus.context import FocusContext
from focuscrawl.focus.memory import ON_TOPIC, TrainingPage
from focuscrawl.focus.spelling import marking_words
from focuscrawl.focus.text.analysis import analyse_links
from focuscrawl.web.html.search_box import search_url
from focuscrawl.web.locating.domains import is_within
from focuscrawl.web.locating.urls import origin_of, path_of

_LISTS = ("sitemap.xml", "llms.txt")
_PHRASES_A_SITE, _TERMS_A_REFIT, _SEARCHES_A_SITE = 3, 3, 40
_REMEMBERED_HOSTS = 10_000


@dataclass
class _Site:
    has_lists: bool = False  # They are known, or have been guessed.
    template: str = ""
    box: UrlRecord | None = None  # The page that has its search box.
    zone: int = 0
    answers: bool = False  # A search has given results.
    asked: set[str] = field(default_factory=set)


class Sources:
    def __init__(self, context: FocusContext, guesses: bool, searches: bool, signed_in: Collection[str] = ()) -> None:
        """`signed_in` holds the domains whose pages may be private. No word of those goes into a search."""
        self._context, self._guesses, self._searches, self._signed_in = context, guesses, searches, signed_in
        self._sites: LRUCache[str, _Site] = LRUCache(_REMEMBERED_HOSTS)

    def suggest(
        self, record: UrlRecord, page: TrainingPage | None, links: Sequence[AnalysedLink], search: str, zone: int
    ) -> list[AnalysedLink]:
        """What to add to the links of a fetch. `search` is the template of its search box, if it has one."""
        site, offers = self._sites.setdefault(record.host, _Site()), list[Link]()
        site.has_lists |= any(link.link.relation == Relation.SITEMAP for link in links)
        site.answers |= record.relation == Relation.SEARCH and any(x.link.relation == Relation.ENTRY for x in links)
        if page and self._guesses and not site.has_lists and (page.score >= ON_TOPIC or record.depth == 0):
            site.has_lists = True
            offers += [
                Link(f"{folder}/{name}", place=name, relation=Relation.GUESS.value)
                for folder in _site_folders(record, links)
                for name in _LISTS
            ]
        language = self._context.memory.language_of(record.host)
        if search and self._searches and not site.template:
            site.template, site.box, site.zone = search, record, zone
            offers += _searches(site, self._context.queries.of(language).phrases[-_PHRASES_A_SITE:])
        return analyse_links(offers, language) if offers else []

    def further_searches(self) -> Iterator[tuple[UrlRecord, int, list[AnalysedLink]]]:
        """For each site whose search answers: the page with the box, its zone, and searches for learned terms."""
        memory, by_host = self._context.memory, defaultdict[str, list[TrainingPage]](list)
        for page in memory.fetched():
            by_host[page.host].append(page)
        for host, pages in by_host.items():  # A site is asked only for words of its own pages.
            site, language = self._sites.get(host), memory.language_of(host)
            if (
                site
                and site.answers
                and site.box
                and len(site.asked) < _SEARCHES_A_SITE
                and not is_within(host, self._signed_in)
            ):
                words = marking_words([page for page in pages if page.language == language], self._context.queries)
                yield site.box, site.zone, analyse_links(_searches(site, words[:_TERMS_A_REFIT]), language)


def _searches(site: _Site, questions: Sequence[str]) -> list[Link]:
    new = [words for words in questions if words not in site.asked]
    site.asked.update(new)
    urls = {words: search_url(site.template, words) for words in new}
    return [Link(url, words, place="search", relation=Relation.SEARCH.value) for words, url in urls.items() if url]


def _site_folders(record: UrlRecord, links: Sequence[AnalysedLink]) -> list[str]:
    """Where the site may have its root. It lives in a folder if the page links to nothing outside that."""
    origin, (_, top, *below) = origin_of(record.url), path_of(record.url).partition("?")[0].split("/")
    folder = f"{origin}/{top}"
    inside = all(link.link.url.startswith(folder) for link in links if link.host == record.host)
    return [folder, origin] if below and inside and not top.isdecimal() else [origin]
