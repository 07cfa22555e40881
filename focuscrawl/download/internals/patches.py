"""Check that Scrapy and Twisted still use the private names that we assign or override.

Reading a name that has gone fails by itself. Assigning one succeeds, and does nothing.
"""

import inspect
from importlib.metadata import version
from operator import attrgetter
from pkgutil import resolve_name
from typing import NamedTuple

from focuscrawl.core.errors import FocusError


class Patch(NamedTuple):
    purpose: str
    owner: str  # A module or a class.
    name: str
    reader: str  # The owner's function through which the patch takes effect.
    on_instance: bool = False


_ADDRESS_CHECK = "connect only to checked addresses"
PATCHES = (
    Patch(_ADDRESS_CHECK, "scrapy.core.downloader.handlers.http11:_ScrapyAgent", "_get_agent", "download_request"),
    Patch(_ADDRESS_CHECK, "twisted.web.client:Agent", "_endpointFactory", "_getEndpoint", on_instance=True),
    Patch(_ADDRESS_CHECK, "twisted.internet.endpoints:HostnameEndpoint", "_getNameResolverAndMaybeWarn", "connect"),
    Patch("use the bundled suffix list", "scrapy.downloadermiddlewares.cookies:", "_split_domain", "_is_public_domain"),
    Patch("read replies leniently", "twisted.web.client:HTTPConnectionPool", "_factory", "_newConnection"),
    Patch("read padded chunks", "twisted.web._newclient:HTTPClientParser", "_transferDecoders", "allHeadersReceived"),
    Patch("keep formulas out of CSV cells", "scrapy.exporters:CsvItemExporter", "_build_row", "export_item"),
    Patch("send URLs as a browser does", "scrapy:Request", "_url", "url.fget", on_instance=True),
)


def check_patches() -> None:
    """Raise a FocusError if one of them would have no effect."""
    for patch in PATCHES:
        if not _takes_effect(patch):
            raise FocusError(
                f"cannot {patch.purpose} with Scrapy {version('scrapy')} and Twisted {version('twisted')}, where "
                f"{patch.name} is gone or unused; upgrade focuscrawl, or install Scrapy 2.19.0 and Twisted 26.10.0"
            )


def _takes_effect(patch: Patch) -> bool:
    try:
        owner = resolve_name(patch.owner)
        names_read = inspect.unwrap(attrgetter(patch.reader)(owner)).__code__.co_names
    except (ImportError, AttributeError):
        return False
    return patch.name in names_read and (patch.on_instance or hasattr(owner, patch.name))


def use_bundled_suffix_list() -> None:
    """Scrapy's cookie middleware would download one."""
    from scrapy.downloadermiddlewares import cookies
    from tldextract import TLDExtract

    cookies._split_domain = TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)
