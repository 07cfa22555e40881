"""A crawl without its network: read replies, judge, rank, gate and commit. No Scrapy here."""
