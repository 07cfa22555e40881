"""Read a proxy's address as curl does."""

from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware


class ProxyMiddleware(HttpProxyMiddleware):
    def _get_proxy(self, url: str, orig_type: str) -> tuple[bytes | None, str]:
        """A bare host:port is an HTTP proxy, also in https_proxy."""
        return super()._get_proxy(url, "http")
