"""The one place that puts our components into Scrapy. It adds to a project's own, and only for our spiders."""

from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings
from scrapy.utils.misc import load_object

from focuscrawl import settings as project_settings
from focuscrawl.download.internals.patches import check_patches, use_bundled_suffix_list

PRIORITY_MIDDLEWARE = {"focuscrawl.middlewares.priority.PriorityMiddleware": 950}
_COOKIES = "focuscrawl.middlewares.cookies.SiteCookiesMiddleware"
_PROXIES = "focuscrawl.middlewares.proxies.ProxyMiddleware"
# Each takes the place of one of Scrapy's, unless the user has moved that or switched it off.
_STAND_INS = {
    _COOKIES: "scrapy.downloadermiddlewares.cookies.CookiesMiddleware",
    _PROXIES: "scrapy.downloadermiddlewares.httpproxy.HttpProxyMiddleware",
}
_COMPONENTS: dict[str, dict[str, Any]] = {
    "DOWNLOADER_MIDDLEWARES": {
        "focuscrawl.middlewares.robots.PoliteRobotsMiddleware": 100,
        "focuscrawl.middlewares.sniffing.SniffingMiddleware": 595,
        _COOKIES: 700,
        _PROXIES: 750,
        "focuscrawl.middlewares.addresses.AddressMiddleware": 760,
        **dict.fromkeys(_STAND_INS.values()),
        # Redirects and retries go back through the frontier, where they are checked, spaced and counted.
        "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware": None,
        "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
        "scrapy.downloadermiddlewares.retry.RetryMiddleware": None,
        "scrapy.downloadermiddlewares.redirect.MetaRefreshMiddleware": None,
        "scrapy.downloadermiddlewares.redirect.RedirectMiddleware": None,
    },
    "SPIDER_MIDDLEWARES": {
        **PRIORITY_MIDDLEWARE,
        # The frontier knows each URL's depth and length, and needs to see every status.
        "scrapy.spidermiddlewares.httperror.HttpErrorMiddleware": None,
        "scrapy.spidermiddlewares.referer.RefererMiddleware": None,
        "scrapy.spidermiddlewares.urllength.UrlLengthMiddleware": None,
        "scrapy.spidermiddlewares.depth.DepthMiddleware": None,
    },
}
_BY_KEY: dict[str, dict[str, str | None]] = {
    "DOWNLOAD_HANDLERS": {
        **dict.fromkeys(("http", "https"), "focuscrawl.middlewares.handler.CountedHandler"),
        **dict.fromkeys(("data", "file", "ftp", "s3")),
    },
    "FEED_EXPORTERS": {"csv": "focuscrawl.feeds.SafeCsvExporter"},
    "FEED_STORAGES": dict.fromkeys(("", "file"), "focuscrawl.feeds.CarefulFileStorage"),
}
# These say how a project is laid out or logs, which is not for an add-on to decide.
_PROJECT_ONLY = ("BOT_NAME", "SPIDER_MODULES", "COMMANDS_MODULE", "LOG_LEVEL", "ADDONS")
# Above this, Scrapy sends no request. With its own 5 MB, one long sitemap or PDF would stop the crawl while it is read.
_BYTES_BEING_READ = 128 * 2**20


class OfflineAddon:
    """Have Scrapy's cookie middleware use the bundled suffix list, and stop a run in which a patch would not hold."""

    def update_settings(self, settings: BaseSettings) -> None:
        check_patches()
        use_bundled_suffix_list()


class CrawlAddon(OfflineAddon):
    """Each of our spiders switches this on for itself."""

    @staticmethod
    def set_defaults(settings: BaseSettings) -> None:
        """Our settings, for a project that has others of its own."""
        for name, value in vars(project_settings).items():
            if name.isupper() and name not in (*_PROJECT_ONLY, *_COMPONENTS, *_BY_KEY):
                settings.set(name, value, "addon")

    def update_settings(self, settings: BaseSettings) -> None:
        super().update_settings(settings)
        settings.set("SCHEDULER", "focuscrawl.scheduler.FrontierScheduler", "spider")
        settings.set("ITEM_PROCESSOR", "focuscrawl.runtime.item_output.DrainingPipelineManager", "addon")
        settings.set("SCRAPER_SLOT_MAX_ACTIVE_SIZE", _BYTES_BEING_READ, "addon")
        for name, components in _COMPONENTS.items():
            add_components(settings, name, components)
        for name, entries in _BY_KEY.items():
            _replace(settings, name, entries | settings.getdict(name))
        if not settings.getbool("REMOTE_CONTROL_ENABLED"):  # Scrapy would import aiohttp only to find it switched off.
            settings["EXTENSIONS_BASE"].pop("scrapy.extensions.remote_control.RemoteControl", None)


def add_components(settings: BaseSettings, name: str, components: dict[Any, Any]) -> None:
    """What the user has said of a component stands, and a subclass of one of ours takes its place."""
    given = settings.getdict(name)
    classes = [load_object(path) for path in given]

    def is_given(path: Any) -> bool:
        ours = load_object(path)
        if path in _STAND_INS and load_object(_STAND_INS[path]) in classes:
            return True
        return ours in classes or (bool(components[path]) and any(issubclass(theirs, ours) for theirs in classes))

    _replace(settings, name, {path: order for path, order in components.items() if not is_given(path)} | given)


def _replace(settings: BaseSettings, name: str, value: dict[Any, Any]) -> None:
    settings.set(name, value, max(settings.getpriority(name) or 0, SETTINGS_PRIORITIES["spider"]))
