"""All that relies on private names of Scrapy and Twisted. Review it whenever either is upgraded."""
