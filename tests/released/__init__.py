"""What release 0.1.0 (commit 6a20e8f) wrote, and the site that it crawled.

`0.1.0.tar.xz` holds a topic folder, its trained model, and one interrupted crawl in SQLite and as a PostgreSQL dump.
To write it again, run this file with a checkout of that commit first on PYTHONPATH and a server's URL as its argument.
"""

import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.conftest import User
from tests.sites import Answer, Site, page

ARCHIVE = Path(__file__).with_name("0.1.0.tar.xz")
HOME = "http://birds.test/"
TOPIC_FILE = 'format = 1\nlanguages = ["en"]\navoid = ["roast"]\n\n[words]\nen = ["birds", "songbird"]\n'
_BYLINE = '<meta name="author" content="Field Desk"><meta property="article:published_time" content="2024-05-06">'


def old_web():
    """By absolute URL, as a proxy is asked."""
    subjects = [(subject, n) for subject, count in (("birds", 8), ("finance", 12)) for n in range(count)]
    pages = {f"{HOME}{s}/{n}": page(s, n, head=_BYLINE, extra="<h2>Notes</h2>") for s, n in subjects}
    links = [("/birds/flaky", "birds"), *((f"/{s}/{n}", f"{s} {n}") for s, n in subjects)]
    return {HOME: page("cooking", "home", links), f"{HOME}birds/flaky": page("birds", "flaky"), **pages}


def _write(server):
    with tempfile.TemporaryDirectory() as scratch:
        user, proxy = User(Path(scratch)), Site(old_web() | {f"{HOME}birds/flaky": Answer(status=503)})
        user.env["http_proxy"] = proxy.url
        user.write("seeds/birds/topic.toml", TOPIC_FILE)
        user.write("seeds/birds/seeds.txt", HOME)
        user.crawl(budget=16, settings={"RETRY_TIMES": 0})
        user.run("label", "birds", f"{HOME}birds/0", "--off-topic")
        user.run("train", "birds")
        user.export("--all")
        user.run("move", "birds", server)
        dump = ["pg_dump", "--no-owner", "--inserts", "--no-comments", "-n", "focuscrawl_birds", server]
        user.write("postgres.sql", subprocess.run(dump, check=True, capture_output=True).stdout)
        with tarfile.open(ARCHIVE, "w:xz") as archive:
            for name in ("seeds", "models", "crawls", "export.jsonl", "postgres.sql"):
                archive.add(user.folder / name, name)


if __name__ == "__main__":
    _write(sys.argv[1])
