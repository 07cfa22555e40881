"""The project's Scrapy settings. docs/reference.md explains the FOCUS_ ones."""

from focuscrawl import __version__

BOT_NAME = "focuscrawl"
SPIDER_MODULES = ["focuscrawl.spiders"]
COMMANDS_MODULE = "focuscrawl.commands"

FOCUS_CONTACT = ""
FOCUS_MAX_BARREN = 6
FOCUS_MAX_PER_HOST = 0
FOCUS_PATIENCE = 0.5
FOCUS_LEARNING_SHARE = 0.2
FOCUS_OBEY_NOFOLLOW = False
FOCUS_SITEMAPS = True
FOCUS_SITE_SEARCH = True
FOCUS_STOP_WHEN_DRY = 0
FOCUS_MAX_FILE_SIZE = 50 * 2**20
FOCUS_PARSE_TIMEOUT = 15.0
FOCUS_CONNECT_TIMEOUT = 6.0
FOCUS_OUTAGE_TIMEOUT = 120.0
FOCUS_HEADERS: dict[str, dict[str, str]] = {}
FOCUS_COOKIES = ""
FOCUS_KEEP_VERSIONS = 3
FOCUS_SEMANTIC_MODEL = "Xenova/all-MiniLM-L6-v2"
FOCUS_WORDNET = ""
FOCUS_SEARCH = "wikipedia"
FOCUS_SEARCH_URL = ""
FOCUS_MAX_SEARCHES = 40
FOCUS_CHROMIUM = ""
SPLASH_URL = "http://127.0.0.1:8050"

USER_AGENT = f"focuscrawl/{__version__} (focused crawler; obeys robots.txt)"
ROBOTSTXT_OBEY = True
ROBOTSTXT_USER_AGENT = "focuscrawl"
DOWNLOAD_DELAY = 1.0
DOWNLOAD_DELAY_JITTER = 0  # Scrapy's jitter would halve some gaps.
# CONCURRENT_REQUESTS is left unset, so that a crawl opens as many requests as it can use.

CONCURRENT_REQUESTS_PER_DOMAIN = 1
DOWNLOAD_TIMEOUT = 20
DNS_TIMEOUT = 10
DOWNLOAD_MAXSIZE = 10 * 2**20
DOWNLOAD_WARNSIZE = 0
DOWNLOAD_VERIFY_CERTIFICATES = True
DEFAULT_REQUEST_HEADERS = {
    "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
    "Accept-Encoding": "gzip, deflate",  # A file's kind cannot be told from the first bytes of Brotli or Zstandard.
}
COOKIES_ENABLED = True
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
REACTOR_THREADPOOL_MAXSIZE = 64  # For looking up names.

ADDONS = {"focuscrawl.wiring.OfflineAddon": 0}
# Yours go here. Our spiders add their own components to these, in wiring.py.
DOWNLOAD_HANDLERS: dict[str, str | None] = {}
DOWNLOADER_MIDDLEWARES: dict[str, int | None] = {}
SPIDER_MIDDLEWARES: dict[str, int | None] = {}
CONCURRENT_ITEMS = 1  # Scrapy starts this many tasks for every response.

FEED_EXPORT_ENCODING = "utf-8"
FEED_EXPORTERS = {"csv": "focuscrawl.feeds.SafeCsvExporter"}
FEED_STORAGES = {"": "focuscrawl.feeds.CarefulFileStorage", "file": "focuscrawl.feeds.CarefulFileStorage"}
LOG_LEVEL = "WARNING"
