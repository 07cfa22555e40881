"""Read a proxy's address as curl does: a bare host:port is an HTTP proxy, also in https_proxy."""

from urllib.request import getproxies

from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware


class ProxyMiddleware(HttpProxyMiddleware):
    def __init__(self, auth_encoding: str | None = "latin-1") -> None:
        super().__init__(auth_encoding)
        if "https" in self.proxies and "://" not in getproxies()["https"]:
            credentials, address = self.proxies["https"]
            self.proxies["https"] = credentials, address.replace("https://", "http://", 1)
