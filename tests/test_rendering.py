"""Against a real Splash and a real Chromium."""

import json
import os
import shutil
from importlib.util import find_spec

import pytest

from tests.conftest import NO_GUESSES, needs
from tests.servers import free_port
from tests.sites import page, prose


def shell(html="", script=""):
    fill = f'document.getElementById("app").innerHTML = {json.dumps(html)};'
    return f'<title>App</title><div id="app"></div><script>{fill}{script}</script>'


def app_site(serve, script=""):
    built = shell(f"<p>{prose('birds', 'app')}</p><a href='/inner'>birds</a>", script)
    return serve({"/": page("birds", 0, ["/app"]), "/app": built, "/inner": page("birds", 1)})


@pytest.fixture(params=["splash", "browser"])
def renderer(request):
    if request.param == "browser":
        needs(find_spec("scrapy_playwright") and shutil.which("chromium"), "the browser extra and Chromium")
        return {"render": "browser", "settings": {}}
    needs(os.environ.get("FOCUSCRAWL_TEST_SPLASH"), "a Splash server's URL in FOCUSCRAWL_TEST_SPLASH")
    return {"render": "splash", "settings": {"SPLASH_URL": os.environ["FOCUSCRAWL_TEST_SPLASH"]}}


def test_only_shells_are_rendered_within_the_delay_and_the_budget(user, serve, renderer):
    site = app_site(serve)
    renderer["settings"] |= NO_GUESSES | {"DOWNLOAD_DELAY": 0.3}
    ran = user.crawl(site, budget=4, **renderer)
    assert ran.paths == ["/", "/app", "/inner"] and "Fetched 4" in ran.err
    hits = [hit for hit in site.hits if hit.path not in ("/robots.txt", "/favicon.ico")]
    assert [hit.path for hit in hits] == ["/", "/app", "/app", "/inner"]
    assert hits[2].time - hits[1].time >= 0.3 and hits[2].headers["User-Agent"].startswith("focuscrawl/")


@pytest.mark.parametrize("renderer", ["browser"], indirect=True)
def test_the_browser_obeys_robots_txt_and_gives_up_on_a_site_that_gains_nothing(user, serve, renderer):
    site = app_site(serve, "fetch('/allowed'); fetch('/secret');")
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /secret\n"
    futile = serve({"/": page("birds", 2, [f"/{n}" for n in range(8)]), "*": shell()})
    user.crawl(f"{site.url},{futile.url}", **renderer)
    assert "/allowed" in site.paths and "/secret" not in site.paths
    assert len([path for path in futile.paths if path[1:].isdigit()]) == 8 + 3


def test_without_a_renderer_the_plain_page_is_kept_and_the_summary_says_so(user, serve):
    site = app_site(serve)
    assert "1 page seemed to need JavaScript" in user.crawl(site).err
    ran = user.crawl(site, state="down", render="splash", settings={"SPLASH_URL": f"http://127.0.0.1:{free_port()}"})
    assert ran.err.count("warning:") == 1 and "no Splash answers" in ran.err and ran.paths == ["/"]
