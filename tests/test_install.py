"""The product as it is delivered: a wheel, the demo, and an egg on Scrapyd."""

import re
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest
import urllib3

from demo.server import PracticeWeb
from tests.conftest import ROOT, needs, read_items
from tests.servers import free_port, wait_for_port
from tests.sites import wait_until


@pytest.fixture
def source(tmp_path):
    """A copy, so that building leaves the checkout alone. Most word vectors are left out, as they are slow to pack."""
    skipped = shutil.ignore_patterns(".*", "crawls", "build", "dist", "*.egg-info", "__pycache__", "tests")
    copy = shutil.copytree(ROOT, tmp_path / "source", ignore=skipped)
    for vectors in copy.rglob("*.npz"):
        if vectors.stem not in ("en", "no"):
            vectors.unlink()
    return copy


def python(*words, **options):
    return subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True, text=True, **options)


def files_in(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path for path in paths if path.suffix != ".pyc" and not path.name.startswith(".")}


def test_a_wheel_gives_a_command_that_works_in_an_empty_folder_with_the_shipped_topics(user, source, tmp_path):
    python("-m", "build", "--wheel", "--no-isolation", source)
    target, empty = tmp_path / "installed", tmp_path / "empty"
    python(
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-compile",
        "--target",
        target,
        *(source / "dist").glob("*.whl"),
    )
    packaged = files_in(source / "focuscrawl")
    shutil.rmtree(source)
    empty.mkdir()
    assert (target / "focuscrawl/shipped/models/hiv/model.json").is_file()
    assert files_in(target / "focuscrawl/shipped/seeds") == files_in(ROOT / "seeds")
    assert packaged <= files_in(target / "focuscrawl") and not list(target.rglob("demo"))
    env = user.env | {"PYTHONPATH": str(target), "SCRAPY_SETTINGS_MODULE": ""}
    with PracticeWeb() as web:
        python(target / "bin/focuscrawl", *user.command(web.home, topic="cycling"), cwd=empty, env=env)
        urls = {item["url"] for item in read_items(empty / "items.jsonl")}
        assert len(urls & web.on_topic) >= 25 and len(urls - web.on_topic) <= 3


def test_the_demo_beats_breadth_first_and_ends_by_naming_its_report(user):
    out = python("-m", "demo", cwd=user.folder, env=user.env).stdout
    learned, blind = map(int, re.search(r"On-topic pages.*\) +(\d+) +(\d+)", out).groups())
    assert learned > blind and "report.html" in out.splitlines()[-1]
    assert (user.folder / "crawls/demo/report.html").exists() and not (user.folder / "models").exists()


def test_a_crawl_runs_on_scrapyd_through_its_api(user, source):
    needs(find_spec("scrapyd"), "the dev extra, for Scrapyd")
    python("-c", "import setuptools; setuptools.setup()", "bdist_egg", cwd=source)
    port = free_port()
    user.write("scrapyd.conf", f"[scrapyd]\nbind_address = 127.0.0.1\nhttp_port = {port}\npoll_interval = 0.1\n")
    env = {name: value for name, value in user.env.items() if name not in ("PYTHONPATH", "SCRAPY_SETTINGS_MODULE")}
    server = subprocess.Popen([sys.executable, "-m", "scrapyd"], cwd=user.folder, env=env, stdout=subprocess.DEVNULL)

    def api(name, **fields):
        parts = [(key, one) for key, given in fields.items() for one in (given if type(given) is list else [given])]
        return urllib3.request(
            "POST" if parts else "GET", f"http://127.0.0.1:{port}/{name}", fields=parts, timeout=100
        ).json()

    try:
        wait_for_port(port)
        egg = ("project.egg", next((source / "dist").glob("*.egg")).read_bytes())
        assert api("addversion.json", project="focuscrawl", version="1", egg=egg).get("spiders") == 2
        with PracticeWeb() as web:
            settings = ["DOWNLOAD_DELAY=0", "CONCURRENT_REQUESTS=1"]  # One at a time, so that timing plays no part.
            arguments = {"topic": "cycling", "seeds": web.home, "budget": "30", "setting": settings}
            api("schedule.json", project="focuscrawl", spider="topic", **arguments)
            wait_until(lambda: api("daemonstatus.json")["finished"], interval=0.3)
    finally:
        server.terminate()
        server.wait()
    assert "Fetched 30" in next((user.folder / "logs").rglob("*.log")).read_text()
    assert len(user.stored(topic="cycling").items) >= 10
