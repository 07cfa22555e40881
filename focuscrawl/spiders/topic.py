from focuscrawl.spiders.base import FocusSpider


class TopicSpider(FocusSpider):
    """Fetch the most promising link next, and give the pages that are on topic."""

    name = "topic"
    mode = "topic"
