"""The Scrapy side of a run, and the helper processes that it calls."""
