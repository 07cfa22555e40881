"""The `scrapy` commands of this project. Each imports its work only when it runs, to start quickly."""
