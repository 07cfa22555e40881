"""Everything that reads or steers a stored crawl."""

import csv
import gzip
import json
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest

import focuscrawl
from focuscrawl.api import default_options
from focuscrawl.collection.selection import Selection
from focuscrawl.learning import labelling
from focuscrawl.output.explain import Explainer
from focuscrawl.output.export import export, format_of
from focuscrawl.store import Store
from focuscrawl.topics.topic import load_topic
from tests.conftest import NO_GUESSES, User, needs
from tests.sites import Site, mixed_site, page, redirect, wait_until

HOSTILE = "=cmd|'/c calc'!A1 </script><img src=x onerror=alert(1)> ../../x \x1b[31m birds"


def crawl_once(user, site, **arguments):
    site.pages |= mixed_site(birds=8, others=10)
    site.pages["/"] = site.pages["/"].replace("<ul>", "<ul><a href='/private'>birds</a><a href='/old'>birds</a>")
    site.pages["/birds/1"] = page("birds", 1, extra="<p>Kingfishers were diving by the weir.</p>")
    site.pages["/birds/2"] = page("birds", 2).replace("Birds 2", HOSTILE.replace("<", "&lt;"))
    site.pages |= {"/robots.txt": "User-agent: *\nDisallow: /private", "/old": redirect("/birds/3")}
    user.crawl(site, budget=17, settings=NO_GUESSES, **arguments)


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    """A crawl that the tests only read."""
    user, site = User(tmp_path_factory.mktemp("crawled")), Site()
    crawl_once(user, site)
    site.close()
    return user, site


@pytest.fixture
def store(crawled):
    with Store.existing("birds", str(crawled[0].folder / "crawls/birds")) as store:
        yield store


def write(store, path, **filters):
    return export(store, Selection(**filters), str(path), format_of(str(path)))


def test_the_whole_path_works_on_either_store(user, serve, state):
    site = serve()
    crawl_once(user, site, state=state)

    def run(command, *words, **options):
        return user.run(command, "birds", *words, "--state", state, **options).out

    found = run("search", "kingfisher", "dives")
    assert found.startswith(" 1. Birds 1") and "Kingfishers were diving" in found and " 2. " not in found
    explained = run("explain", site.url + "/birds/1")
    assert f'-> "birds 1" {site.url}/birds/1' in explained and "(seed)" in explained
    assert "on topic, score" in explained and "bird +" in explained.replace("birds", "bird")
    run("label", site.url + "/old", "--off-topic")
    assert "precision was 100% (95% confidence interval 44% to 100%, n=3)" in run(
        "label", "--sample", "3", stdin="y\ny\ny\n"
    )
    asked = len(site.hits)
    assert "Judged the stored pages again" in run("train")
    assert len(site.hits) == asked
    with Store.existing("birds", state) as store:
        assert bool(store.get("model")) == store.db.shared
    assert user.export("--state", state).paths == [f"/birds/{n}" for n in range(8) if n != 3]
    assert "7 on topic" in run("status") and "Wrote" in run("report")


def test_explain_says_why_a_url_was_not_fetched_and_how_a_file_would_be_judged(crawled, store):
    user, site = crawled
    explainer = Explainer(load_topic("birds"), store, default_options())
    queued = next(path for path in site.pages if path.count("/") == 2 and path not in site.paths)
    for path, reason in {"/private": "refused: robots.txt", queued: "still queued at rank", "/x": "never seen"}.items():
        assert any(reason in text for _, text in explainer.url(site.url + path))
    assert "would be on topic" in user.run("explain", "birds", user.write("new.html", page("birds", "new"))).out
    assert "\x1b" not in user.run("explain", "birds", site.url + "/birds/2").out


def test_export_formats_keep_page_text_inert(store, tmp_path):
    for name in ("a.jsonl.gz", "a.json", "a.csv", "notes", "a.warc.gz"):
        assert write(store, tmp_path / name) == 8
    items = [json.loads(line) for line in gzip.decompress((tmp_path / "a.jsonl.gz").read_bytes()).splitlines()]
    assert items == json.loads((tmp_path / "a.json").read_text())
    with (tmp_path / "a.csv").open(newline="") as file:
        assert sum(row["title"].startswith("'=cmd") for row in csv.DictReader(file)) == 1
    notes = list((tmp_path / "notes").iterdir())
    assert len(notes) == 8 and not any("<img" in note.read_text().replace("\\<", "") for note in notes)
    check = subprocess.run(
        [sys.executable, "-m", "warcio.cli", "check", "-v", tmp_path / "a.warc.gz"], capture_output=True
    )
    assert check.returncode == 0 and check.stdout.count(b"digest pass") == 9


def test_export_filters(store, tmp_path):
    def count(**filters):
        return write(store, tmp_path / "out.jsonl", **filters)

    assert count(off_topic_too=True) == 16 and count(off_topic_too=True, min_score=0.5) == 8
    assert count(languages=("en",), hosts=("127.0.0.1",), media=("html",)) == 8
    assert [
        count(**f) for f in ({"languages": ("no",)}, {"hosts": ("x.test",)}, {"media": ("pdf",)}, {"until": 1})
    ] == [0] * 4


def test_parquet(store, tmp_path):
    needs(find_spec("pyarrow"), "the parquet extra")
    import pyarrow.parquet

    write(store, tmp_path / "a.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "a.parquet").to_pylist() == list(
        focuscrawl.iter_items("birds", store.db.location)
    )


def test_a_label_sheet_survives_a_spreadsheet(store, tmp_path):
    sheet = tmp_path / "sheet.csv"
    labelling.write_sheet(store, sheet, labelling.doubtful(store, 3), sampled=False)
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    with sheet.open("w", encoding="utf-16", newline="") as file:
        edited = [[answer, *row[1:]] for answer, row in zip(("Yes", "", "FALSE"), rows, strict=True)]
        csv.writer(file, delimiter=";").writerows([["My labels"], [], header, *edited])
    assert [(a.url, a.on_topic) for a in labelling.read_sheet(sheet)] == [(rows[0][1], True), (rows[2][1], False)]
    sheet.write_text("url,label\nhttp://a.test/,maybe\n")
    with pytest.raises(focuscrawl.FocusError, match="line 2: 'maybe'"):
        labelling.read_sheet(sheet)


def test_a_label_reaches_a_running_crawl(user, serve):
    site = serve(mixed_site(birds=12, others=4))
    process = user.start(*user.command(site, settings={"DOWNLOAD_DELAY": 0.3}))
    wait_until(lambda: len(site.paths) > 3)
    with Store.existing("birds", str(user.folder / "crawls/birds")) as store:
        store.verdicts.label(labelling.page_at(store, site.url + site.paths[1]).record.id, False)
    process.communicate(timeout=60)
    assert site.paths[1].startswith("/birds") and f'{site.paths[1]}"' not in (user.folder / "items.jsonl").read_text()


def test_the_report_works_offline_in_chromium(crawled):
    needs(find_spec("playwright") and shutil.which("chromium"), "the browser extra and Chromium")
    from playwright.sync_api import sync_playwright

    user, _ = crawled
    user.run("report", "birds", "-O", "report.html")
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        events = []
        for name in ("request", "pageerror", "dialog"):
            tab.on(name, lambda event: events.append(event))
        tab.goto((user.folder / "report.html").as_uri())
        assert tab.locator("#pages tr").count() == 8 and tab.locator("circle").count() == 16
        tab.select_option("#verdict", "")
        tab.click("th button[data-column='7']")
        assert tab.locator("#pages a").first.inner_text() == "Cooking home"
        tab.fill("#query", "calc")
        assert "</script><img" in tab.locator("#pages a").inner_text()
        assert tab.locator("img").count() == 0 and len(events) == 1


def test_the_python_api_scores_texts_and_links(store):
    cycling = focuscrawl.load_topic("cycling")
    assert (
        cycling.score_text("The peloton climbed in the rain, and one cyclist changed bicycles twice before the sprint.")
        > 0.5
    )
    assert cycling.score_text("Nitrogen cycling in soil depends on bacteria that turn ammonium into nitrate.") < 0.5
    assert cycling.score_link("https://a.test/1", "bicycle touring") > cycling.score_link(
        "https://a.test/2", "tax forms"
    )
    learned = focuscrawl.load_topic("birds", store.db.location)
    assert learned.score_link("https://a.test/1", "heron plumage") > learned.score_link(
        "https://a.test/2", "garlic sauce"
    )


def test_the_add_on_steers_somebody_elses_spider(user, serve):
    site = serve(mixed_site(birds=6, others=30))
    paths = [*(f"/finance/{n}" for n in range(1, 30, 2)), *(f"/birds/{n}" for n in range(6))]
    site.pages["/"] = page("cooking", 0, [(path, path.split("/")[1]) for path in paths])
    user.write(
        "own.py",
        f"""import scrapy
class Own(scrapy.Spider):
    name, start_urls = "own", ["{site.url}/"]
    custom_settings = {{"ADDONS": {{"focuscrawl.addon.FocusAddon": 0}}, "FOCUSCRAWL_TOPIC": "birds",
        "CONCURRENT_REQUESTS": 1, "DOWNLOAD_DELAY": 0.1, "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",
        "TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False}}
    def parse(self, response):
        yield from response.follow_all(css="a")
""",
    )
    del user.env["SCRAPY_SETTINGS_MODULE"]
    user.run("runspider", "own.py")
    assert len(site.paths) == 22 and sum(path.startswith("/birds") for path in site.paths[:9]) == 6


def test_a_sheet_with_unread_answers_is_not_overwritten(crawled, tmp_path):
    user, site = crawled
    sheet = tmp_path / "sheet.csv"
    sheet.write_text(answers := f"label,url\nno,{site.url}/birds/1\n")
    user.run("label", "birds", "-O", sheet, check=False).assert_refused("not stored yet")
    assert sheet.read_text() == answers


def test_appending_to_a_json_array_is_refused(user):
    user.write("items.json", "[]")
    user.crawl("http://127.0.0.1:9/", "-o", "items.json", check=False).assert_refused("items.json", ".jsonl")
