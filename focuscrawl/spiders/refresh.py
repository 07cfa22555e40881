from focuscrawl.spiders.base import FocusSpider


class RefreshSpider(FocusSpider):
    """Revisit a stored crawl, and give what is new, changed or gone."""

    name = "refresh"
    mode = "refresh"
