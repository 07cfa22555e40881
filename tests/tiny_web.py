"""Crawl a web of a few pages in memory, and tell in which order a strategy fetches them."""

from benchmarks.replay import Replay, Setup
from benchmarks.webs import Web
from focuscrawl.core.records import Document, Link
from focuscrawl.web.locating.urls import url_id

SITE = "http://site.test/"


def document(name, text, links=""):
    """`links` holds page names, each with an optional =anchor. The anchor 'more' says nothing."""
    pairs = [link.partition("=") for link in links.split()]
    found = tuple(Link(SITE + target, anchor or "more") for target, _, anchor in pairs)
    return Document(SITE + name, text=text, language="en", links=found)


class TinyCrawl(Replay):
    """`pages` maps a name to (text, links), and the first is the seed.

    The pages in `on_topic` and `off_topic` are labelled when they are fetched, so that the judge's tuning cannot
    change the order. A link to a page that is not listed fails.
    """

    def __init__(self, strategy, pages, on_topic="", off_topic="", topic="birds", examples=""):
        documents = {SITE + name: document(name, *page) for name, page in pages.items()}
        task = {"web": "tiny", "topic": topic, "labels": [], "examples": [SITE + name for name in examples.split()]}
        super().__init__(task, Setup(strategy), Web(next(iter(documents)), documents, {}))
        labels = dict.fromkeys(on_topic.split(), True) | dict.fromkeys(off_topic.split(), False)
        self._labels = {url_id(SITE + name): label for name, label in labels.items()}

    def order(self, among):
        """Fetch everything, relearning after each page."""
        while self.queue:
            self.fetch(self.pop())
            self.learner.apply_labels(self._labels)
            self.relearn()
        names = [record.url.removeprefix(SITE) for record in self.fetched.values()]
        return " ".join(name for name in names if name in among.split())
