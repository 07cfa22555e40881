"""A Scrapy or Twisted that has dropped a name we patch must stop a run, not weaken it."""

import subprocess
import sys
from pkgutil import resolve_name

import pytest
from scrapy.settings import Settings

from focuscrawl.core.errors import FocusError
from focuscrawl.download.internals.patches import PATCHES
from focuscrawl.wiring import OfflineAddon
from tests.sites import mixed_site


@pytest.mark.parametrize("patch", PATCHES, ids=lambda patch: patch.name)
def test_a_name_that_is_no_longer_read_is_noticed(patch, monkeypatch):
    OfflineAddon().update_settings(Settings())
    reader, _, of_property = patch.reader.partition(".")
    monkeypatch.setattr(resolve_name(patch.owner), reader, property(lambda _: "") if of_property else lambda _: "")
    with pytest.raises(FocusError, match=patch.name):
        OfflineAddon().update_settings(Settings())


@pytest.mark.parametrize(
    ("module", "name", "words"),
    [
        ("twisted.internet.endpoints", "HostnameEndpoint._getNameResolverAndMaybeWarn", "checked addresses"),
        ("scrapy.downloadermiddlewares.cookies", "_split_domain", "suffix list"),
        ("twisted.web.client", "HTTPConnectionPool._factory", "replies"),
    ],
)
def test_a_crawl_stops_before_its_first_request(user, serve, module, name, words):
    site = serve(mixed_site(birds=1, others=1))
    program = f"import {module}; del {module}.{name}; from scrapy.cmdline import execute; execute()"
    command = [sys.executable, "-c", program, *user.command(site)]
    ran = subprocess.run(command, cwd=user.folder, env=user.env, capture_output=True, text=True, timeout=100)
    (line,) = ran.stderr.splitlines()
    assert ran.returncode == 1 and line.startswith("error: cannot") and words in line
    assert not site.hits and not (user.folder / "crawls").exists()


def test_a_script_of_the_users_own_stops_too(user, serve):
    site = serve(mixed_site(birds=1, others=1))
    program = f"""
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.downloadermiddlewares import cookies
from focuscrawl.spiders.topic import TopicSpider
del cookies._split_domain
process = AsyncCrawlerProcess({{"LOG_LEVEL": "ERROR"}})
process.crawl(TopicSpider, topic="birds", seeds="{site.url}")
process.start()
"""
    command = [sys.executable, "-c", program]
    ran = subprocess.run(command, cwd=user.folder, env=user.env, capture_output=True, text=True, timeout=100)
    assert "cannot use the bundled suffix list" in ran.stderr and not site.hits
