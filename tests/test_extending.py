"""What a Scrapy developer does to any project."""

import json
import re
import signal
import subprocess
import sys

import pytest

from tests.conftest import NO_GUESSES, ROOT, read_items
from tests.sites import Answer, mixed_site, page, redirect, wait_until

MINE = """
import asyncio, scrapy
from itemadapter import ItemAdapter
from scrapy.exceptions import CloseSpider, DropItem
from focuscrawl.middlewares.priority import PriorityMiddleware
from focuscrawl.spiders.topic import TopicSpider

class Reporting(PriorityMiddleware):
    async def process_spider_output(self, response, result):
        async for output in super().process_spider_output(response, result):
            yield output
        if (score := response.meta["focus_score"]) is not None:
            print(response.url, response.flags, len(response.body), score >= 0.5)

class Skipping(PriorityMiddleware):
    def process_spider_input(self, response):
        pass

class Slow:
    def open_spider(self):
        self.open = True
    def close_spider(self):
        self.open = False
    async def process_item(self, item):
        await asyncio.sleep(0.01)
        if item.url.endswith("/3"):
            raise DropItem("three")
        ItemAdapter(item)["while_open"] = self.open
        return item

class Meddling:
    def process_request(self, request):
        print("priority", request.priority)
        if request.url.endswith("/birds/0"):
            raise ValueError("in a downloader middleware")
        if request.url.endswith("/birds/1"):
            return scrapy.Request("http://[bad")
    async def process_spider_output(self, response, result):
        if response.url.endswith("/birds/2"):
            raise ValueError("in a spider middleware")
        async for output in result:
            output["seen_by_middleware"] = True
            yield output

class Swallowing:
    def process_request(self, request):
        if request.url.endswith("/birds/1"):
            return scrapy.Request("ftp://nowhere.invalid/")

class Asking(TopicSpider):
    name, topic = "asking", "birds"
    def parse(self, response):
        if response.url.endswith("/birds/0"):
            raise ValueError("in parse")
        if response.url.endswith("/"):
            yield response.follow("/old", self.got, cb_kwargs={"tag": "moved"}, meta={"mine": 1})
            yield response.follow("/birds/1", self.got, cb_kwargs={"tag": "linked"})
            yield response.follow("/api", self.got, method="POST", cb_kwargs={"tag": "posted"})
            yield response.follow("/missing", self.got, errback=self.lost)
            for url in self.elsewhere.split():
                yield scrapy.Request(url, self.got, cb_kwargs={"tag": "elsewhere"})
    async def got(self, response, tag):
        return [{"tag": tag, "path": response.url.split("/", 3)[3], "mine": response.meta.get("mine")}]
    def lost(self, failure):
        yield {"tag": "lost", "path": str(failure.value.response.status), "mine": None}

class Endless(TopicSpider):
    name = "endless"
    def parse(self, response, number=0):
        yield response.follow(f"/next/{number}", self.parse, cb_kwargs={"number": number + 1})

class Lingering(TopicSpider):
    name, others = "lingering", 0
    async def parse(self, response):
        self.others += 1
        if response.url.endswith("/large"):
            self.others = 0
            for _ in range(1000):
                await asyncio.sleep(0.01 * (self.others < 10))
            yield {"others": self.others}
            raise CloseSpider

class Plain(scrapy.Spider):
    name = "plain"
    async def start(self):
        yield scrapy.Request(self.seeds)
    def parse(self, response):
        yield from response.follow_all(css="a")
"""
RELEASED_SETTINGS = {
    "SCHEDULER": "focuscrawl.scheduler.FrontierScheduler",
    "DOWNLOAD_HANDLERS": json.dumps({"http": "focuscrawl.middlewares.handler.CountedHandler"}),
    "DOWNLOADER_MIDDLEWARES": json.dumps(
        {
            "focuscrawl.middlewares.robots.PoliteRobotsMiddleware": 100,
            "focuscrawl.middlewares.sniffing.SniffingMiddleware": 595,
            "focuscrawl.middlewares.addresses.AddressMiddleware": 760,
        }
    ),
    "SPIDER_MIDDLEWARES": json.dumps({"focuscrawl.middlewares.priority.PriorityMiddleware": 950}),
    "FEED_EXPORTERS": json.dumps({"csv": "focuscrawl.feeds.SafeCsvExporter"}),
    "FEED_STORAGES": json.dumps({"": "focuscrawl.feeds.CarefulFileStorage"}),
}
WITHOUT_PRIORITIES = {"focuscrawl.middlewares.priority.PriorityMiddleware": None}
OWN_SPIDERS = {"SPIDER_MODULES": "focuscrawl.spiders,mine"}
PIPELINE = {"ITEM_PIPELINES": '{"mine.Slow": 1}'}


@pytest.fixture(autouse=True)
def _own_module(user):
    user.write("mine.py", MINE)


def endless(request):
    number = int(request.path.rpartition("/")[2] or 0)
    return Answer(page("birds", number, [f"/{3 * number + n}" for n in (1, 2, 3)]), delay=0.02)


def run_with_tracebacks(user, *words, **arguments):
    process = user.start(*user.command(*words, **arguments))
    out, err = process.communicate(timeout=120)
    assert process.returncode == 0, err
    return out, err, read_items(user.folder / "items.jsonl")


@pytest.mark.parametrize(
    "limit",
    [
        {"items": 12},
        {"settings": {"CLOSESPIDER_ITEMCOUNT": 12} | PIPELINE},
        {"settings": {"CLOSESPIDER_PAGECOUNT": 14} | NO_GUESSES},
    ],
    ids=["items", "itemcount", "pagecount"],
)
def test_limits_stop_promptly_and_deliver_what_was_found(user, serve, limit):
    ran = user.crawl(site := serve({"*": endless}), **limit)
    assert 12 <= len(ran.items) <= len(site.paths) <= 20


def test_an_interrupted_run_sends_its_held_pages_through_async_pipelines(user, serve):
    site = serve({"*": endless})
    process = user.start(*user.command(site, settings=PIPELINE))
    wait_until(lambda: len(site.paths) > 15)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    items, stored = read_items(user.folder / "items.jsonl"), user.stored().items
    assert len(items) >= 14 and all(item["while_open"] for item in items)
    assert {item["url"] for item in items} == {item["url"] for item in stored} - {f"{site.url}/3"}


def test_own_middlewares_join_ours_and_their_exceptions_cost_one_page_each(user, serve):
    site = serve(mixed_site(birds=7, others=4) | {"/robots.txt": "User-agent: *\nDisallow: /birds/3"})
    settings = {"DOWNLOADER_MIDDLEWARES": '{"mine.Meddling": 500}', "SPIDER_MIDDLEWARES": '{"mine.Meddling": 10}'}
    out, err, items = run_with_tracebacks(user, site, settings=settings)
    assert sorted(item["url"][-1] for item in items if item["seen_by_middleware"]) == ["4", "5", "6"]
    assert "in a downloader middleware" in err and "in a spider middleware" in err and "/birds/3" not in site.paths
    priorities = {int(line.split()[1]) for line in out.splitlines()}
    assert len(priorities) > 3 and all(0 <= priority <= 1000 for priority in priorities)


def test_our_spiders_refuse_to_start_without_the_priority_middleware(user, serve):
    site, feed = serve(mixed_site(2, 0)), user.write("items.jsonl", "{}\n")
    ran = user.crawl(site, settings={"SPIDER_MIDDLEWARES": json.dumps(WITHOUT_PRIORITIES)}, check=False)
    ran.assert_refused("PriorityMiddleware", "SPIDER_MIDDLEWARES")
    assert not site.hits and not (user.folder / "crawls").exists() and feed.read_text() == "{}\n"


@pytest.mark.parametrize("others", [{}, WITHOUT_PRIORITIES], ids=["added", "in its place"])
def test_a_subclass_of_the_priority_middleware_sees_each_page_and_then_its_held_item(user, serve, others):
    site = serve({"/": (body := page("birds", 0))})
    ran = user.crawl(site, settings=NO_GUESSES | {"SPIDER_MIDDLEWARES": json.dumps(others | {"mine.Reporting": 950})})
    assert ran.out.splitlines() == [f"{site.url}/ [] {len(body)} True", f"{site.url}/ ['stored'] 0 True"]


def test_a_subclass_of_the_priority_middleware_that_scores_nothing_stops_the_run(user, serve):
    site = serve(mixed_site(2, 0))
    ran = user.crawl(site, settings={"SPIDER_MIDDLEWARES": '{"mine.Skipping": 950}'}, check=False)
    assert ran.code == 1 and "process_spider_input" in ran.err.splitlines()[-1] and site.paths == ["/"]
    assert user.crawl(site).paths == ["/birds/0", "/birds/1"]


def test_another_spider_with_the_middleware_and_no_topic_says_that_it_is_unfocused(user, serve):
    settings = OWN_SPIDERS | {"SPIDER_MIDDLEWARES": RELEASED_SETTINGS["SPIDER_MIDDLEWARES"]}
    assert "unfocused" in user.crawl(serve({"/": "<p>End</p>"}), spider="plain", settings=settings).err


def test_a_request_that_a_middleware_swallows_does_not_hang_the_run(user, serve):
    ran = user.crawl(serve(mixed_site(3, 0)), settings={"DOWNLOADER_MIDDLEWARES": '{"mine.Swallowing": 500}'})
    assert ran.paths == ["/birds/0", "/birds/2"]


def test_a_subclass_keeps_its_callbacks_and_obeys_scope_and_pace(user, serve, state):
    extra = {
        "/old": redirect("/new"),
        "/new": page("finance", "new"),
        "/api": Answer("{}", headers={"Content-Type": "application/json"}),
    }
    site, outside = serve(mixed_site(birds=3, others=0) | extra), serve({"/": page("birds", "far")})
    arguments = {"topic": None, "scope": "seeds", "state": state, "elsewhere": f"{outside.url}/"}
    _, err, items = run_with_tracebacks(
        user, site, spider="asking", settings=OWN_SPIDERS | {"DOWNLOAD_DELAY": 0.1}, **arguments
    )
    own = sorted((item["tag"], item["path"], item["mine"]) for item in items if "tag" in item)
    assert own == [("linked", "birds/1", None), ("lost", "404", None), ("moved", "new", 1), ("posted", "api", None)]
    assert "in parse" in err and sum("score" in item for item in items) == 3
    assert not outside.hits and min(site.gaps) >= 0.1
    assert "postgresql" in state or len(site.paths) == len(set(site.paths))


def test_a_subclass_cannot_reach_a_private_address_from_a_page(user, serve):
    user.env["http_proxy"] = (proxy := serve({"http://public.test/": page("birds", 1)})).url
    arguments = {"spider": "asking", "elsewhere": "http://127.0.0.1:9/ http://other.test/", "settings": OWN_SPIDERS}
    user.crawl("http://public.test/", **arguments)
    assert "http://other.test/" in proxy.paths and not any("127.0.0.1" in hit.path for hit in proxy.hits)


def test_a_subclasses_requests_spend_the_budget(user, serve):
    site = serve({"*": lambda request: page("birds", request.path)})
    user.crawl(site, spider="endless", budget=6, settings=OWN_SPIDERS | NO_GUESSES)
    assert site.paths == ["/", *(f"/next/{n}" for n in range(5))]


@pytest.mark.parametrize("settings", [{}, RELEASED_SETTINGS], ids=["now", "with the dotted paths of 0.1.0"])
def test_other_spiders_keep_scrapys_redirects_and_duplicate_filter(user, serve, settings):
    site = serve({"/": page("birds", 0, ["/a", "/a", "/old"]), "/old": redirect("/new"), "*": "<p>End</p>"})
    user.crawl(site, spider="plain", settings=OWN_SPIDERS | settings)
    assert sorted(site.paths) == ["/", "/a", "/new", "/old"]


def test_the_dotted_paths_of_the_released_settings_still_crawl(user, serve):
    ran = user.crawl(serve(mixed_site(2, 2)), settings=RELEASED_SETTINGS | {"FOCUS_MINE": 1, "FOCUS_CONTCT": "x"})
    assert ran.paths == ["/birds/0", "/birds/1"]
    assert "did you mean FOCUS_CONTACT" in ran.err and "FOCUS_MINE" not in ran.err


def test_the_http_cache_never_keeps_a_body_that_was_cut_short(user, serve):
    text = Answer("Birds nest. " * 60_000, headers={"Content-Type": "text/plain"})
    site, cached = (
        serve({"/": page("birds", 0, ["/notes"]), "/notes": text}),
        {"HTTPCACHE_ENABLED": 1, "HTTPCACHE_DIR": user.folder / "cache"},
    )
    user.crawl(site, settings=cached)
    items = user.crawl(site, media="html,doc", state="second", settings=cached).items
    assert site.paths == ["/", "/notes", "/notes"] and items[-1]["size"] == len(text.body)


@pytest.fixture
def examples(user):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.S)
    for name, code in zip(("headings.py", "wordcount.py", "script.py"), blocks, strict=False):
        user.write(name, code)


@pytest.mark.usefixtures("examples")
def test_the_manuals_subclass(user, serve):
    extra = '<h1>Herons</h1><a class="data" href="/counts">counts</a>'
    counts = Answer("[3, 5]", headers={"Content-Type": "application/json"})
    site = serve(
        {
            "/": page("birds", 0, ["/tax"], extra=extra),
            "/counts": counts,
            "/tax": page("finance", 0, extra="<h1>Tax</h1>"),
        }
    )
    ran = user.run("runspider", "headings.py", *user.command(site)[2:])
    assert [item.get("heading") or item["data"] for item in ran.items if "source" in item] == ["Herons", [3, 5]]


@pytest.mark.usefixtures("examples")
def test_the_manuals_script_and_pipeline(user, serve):
    def script(seed):
        env = {name: value for name, value in user.env.items() if name != "SCRAPY_SETTINGS_MODULE"}
        return subprocess.run(
            [sys.executable, "script.py", seed], cwd=user.folder, env=env, text=True, capture_output=True
        )

    site = serve(
        {"/": page("birds", 0, ["/short"]), "/short": "<title>Birds</title><p>Birds, birds and more birds.</p>"}
    )
    assert "too short" in script(site.url).stderr
    assert [item["words"] for item in read_items(user.folder / "items.jsonl")] == [90] and min(site.gaps) >= 1
    assert re.search("ERROR.*'no such file' is neither", script("no such file").stderr)


def test_a_large_reply_that_is_being_read_holds_up_no_request(user, serve):
    large = serve({"/large": page("birds", 5000) + f"<!--{'x' * 6_000_000}-->"})
    many = serve({"*": endless})
    seeds, settings = f"{large.url}/large,{many.url}/", OWN_SPIDERS | {"DOWNLOAD_DELAY": 0.05}
    items = user.crawl(seeds, spider="lingering", budget=200, settings=settings).items
    assert [item["others"] >= 10 for item in items if "others" in item] == [True]
