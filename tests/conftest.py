import json
import os
import subprocess
import sys
import uuid
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import pytest

from focuscrawl import iter_items
from focuscrawl.runtime.helper import TUNING
from tests.sites import Site
from tests.warm_start import WarmCommand, warm_server

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
TIMEOUT = 150
NO_REFITS = {"FOCUS_LEARNING_SHARE": 0}  # For a long crawl whose test is not about learning.
NO_GUESSES = {"FOCUS_SITEMAPS": 0}  # For a test that counts requests, as /sitemap.xml and /llms.txt would cost two.


def pytest_configure(config):
    os.environ.update(TUNING)  # Workers and forked helpers inherit it.
    if not hasattr(config, "workerinput"):
        servers = ExitStack()
        servers.enter_context(warm_server(ROOT))
        config.add_cleanup(servers.close)


def needs(available, what):
    """Skip without something optional, except in CI, which installs everything."""
    if not available:
        if os.environ.get("FOCUSCRAWL_TEST_ALL"):
            pytest.fail(f"needs {what}")
        pytest.skip(f"needs {what}")


def read_items(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []


@dataclass
class Ran:
    code: int
    out: str
    err: str
    items: list

    @property
    def paths(self):
        return sorted("/" + item["url"].split("/", 3)[3] for item in self.items)

    def assert_refused(self, *words):
        """One clear line, a non-zero exit and no traceback."""
        assert self.code != 0
        assert len(self.err.strip().splitlines()) == 1, self.err
        assert all(word in self.err for word in words), self.err


class User:
    """Runs the real commands in an empty folder."""

    def __init__(self, folder):
        self.folder = folder
        self.env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        self.env.pop("SSL_CERT_FILE", None)  # Each crawl would read the machine's own list of authorities.
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)  # Or each of a crawl's processes compiles the project anew.
        self.env |= {"PYTHONPATH": str(ROOT), "SCRAPY_SETTINGS_MODULE": "focuscrawl.settings"}

    def start(self, *words, stdin="", **options):
        """With any of Popen's options, every process starts from nothing, as a user's does."""
        if not options:
            return WarmCommand(list(map(str, words)), self.folder, self.env, stdin)
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [sys.executable, "-m", "scrapy", *map(str, words)]
        return subprocess.Popen(command, cwd=self.folder, env=self.env, text=True, **pipes | options)

    def run(self, *words, check=True, feed="items.jsonl", **options):
        process = self.start(*words, **options)
        try:
            out, err = process.communicate(timeout=TIMEOUT)
        finally:
            process.kill()
        code = process.returncode
        assert "Traceback" not in err, err
        assert not check or code == 0, err
        return Ran(code, out, err, read_items(self.folder / feed))

    def command(self, seeds=None, *words, spider="topic", topic="birds", settings=None, **arguments):
        """Keywords become -a arguments. There is no delay unless `settings` gives one."""
        arguments = {"topic": topic, "seeds": seeds.url + "/" if isinstance(seeds, Site) else seeds, **arguments}
        # Without a test's own proxy, a crawl with no seeds must not ask the real Wikipedia.
        search = {} if "https_proxy" in self.env else {"FOCUS_SEARCH_URL": "http://127.0.0.1:9/"}
        command = ["crawl", spider, *(words or ("-O", "items.jsonl"))]
        for flag, pairs in (("-a", arguments), ("-s", {"DOWNLOAD_DELAY": 0, **search, **(settings or {})})):
            command += [
                word for name, value in pairs.items() if value is not None for word in (flag, f"{name}={value}")
            ]
        return command

    def crawl(self, *words, check=True, **arguments):
        return self.run(*self.command(*words, **arguments), check=check)

    def export(self, *words, topic="birds"):
        return self.run("export", topic, "-O", "export.jsonl", *words, feed="export.jsonl")

    def stored(self, state=None, topic="birds", off_topic=False):
        """What an export would give, without the cost of a process."""
        state = state or self.folder / "crawls" / topic
        state = state if "://" in str(state) else self.folder / state
        return Ran(0, "", "", list(iter_items(topic, state, off_topic=off_topic)))

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)


@pytest.fixture
def serve():
    """serve(pages) starts a Site. Each is a host of its own: 127.0.0.1, 127.0.0.2 and so on."""
    sites = []

    def start(pages=None, **options):
        options.setdefault("address", f"127.0.0.{len(sites) + 1}")
        sites.append(Site(pages, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.close()


@pytest.fixture
def postgres():
    """The URL of a new, empty database."""
    server = os.environ.get("FOCUSCRAWL_TEST_POSTGRES")
    needs(server and find_spec("psycopg"), "the postgres extra and a server's URL in FOCUSCRAWL_TEST_POSTGRES")
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        yield f"{server.rpartition('/')[0]}/{name}"
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgres"])
def state(request, tmp_path):
    return str(tmp_path / "state") if request.param == "sqlite" else request.getfixturevalue("postgres")
