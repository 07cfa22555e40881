"""Every decision of a crawl. No network, SQL or Scrapy, so a crawl can be replayed in memory."""
