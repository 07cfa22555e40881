"""Check how a run will connect before it starts, and make room for its open requests."""

import resource
from contextlib import suppress

from scrapy.settings import BaseSettings

from focuscrawl.config.options import MAX_OPEN_REQUESTS, Options
from focuscrawl.topics.secrets import Secrets, secrets_sent_everywhere
from focuscrawl.web.locating.trust import check_own_authorities

_FILES_A_REQUEST = 4


def signed_in_domains(settings: BaseSettings) -> tuple[str, ...]:
    domains = Secrets(settings.get("FOCUS_HEADERS"), settings.get("FOCUS_COOKIES")).domains
    return (*domains, "") if secrets_sent_everywhere(settings.getdict("DEFAULT_REQUEST_HEADERS")) else domains


def prepare_connections(settings: BaseSettings, options: Options) -> list[str]:
    """Returns warnings."""
    check_own_authorities()
    # The frontier counts the open requests. Scrapy would count one that waits for its robots.txt twice.
    most = 2 * (options.concurrent_requests or MAX_OPEN_REQUESTS)
    settings.set("CONCURRENT_REQUESTS", most, "cmdline")
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 < soft < _FILES_A_REQUEST * most:
        with suppress(ValueError, OSError):
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (min(_FILES_A_REQUEST * most, hard if hard > 0 else 2**20), hard)
            )
    return secrets_sent_everywhere(settings.getdict("DEFAULT_REQUEST_HEADERS"))
