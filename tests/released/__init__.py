"""What earlier releases wrote, and the sites that they crawled.

Each archive holds a topic folder, its trained model, one interrupted crawl in SQLite and as a PostgreSQL dump, and the
release's own export of that crawl.

| Archive | Written by commit | State format | Site |
|---|---|---|---|
| `0.1.0.tar.xz` | 6a20e8f | 1 | `old_web` |
| `format-2.tar.xz` | 7800695 | 2 | `old_blog` |

To write one again, run this file with a checkout of its commit first on PYTHONPATH. The arguments are the archive's
name without its extension, and the URL of an empty PostgreSQL database.
"""

import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.conftest import User
from tests.sites import Answer, Site, page, prose

HOME = "http://birds.test/"
TOPIC_FILE = 'format = 1\nlanguages = ["en"]\navoid = ["roast"]\n\n[words]\nen = ["birds", "songbird"]\n'
_BYLINE = '<meta name="author" content="Field Desk"><meta property="article:published_time" content="2024-05-06">'


def archive_of(release):
    return Path(__file__).with_name(f"{release}.tar.xz")


def old_web():
    """By absolute URL, as a proxy is asked."""
    subjects = [(subject, n) for subject, count in (("birds", 8), ("finance", 12)) for n in range(count)]
    pages = {f"{HOME}{s}/{n}": page(s, n, head=_BYLINE, extra="<h2>Notes</h2>") for s, n in subjects}
    links = [("/birds/flaky", "birds"), *((f"/{s}/{n}", f"{s} {n}") for s, n in subjects)]
    return {HOME: page("cooking", "home", links), f"{HOME}birds/flaky": page("birds", "flaky"), **pages}


def old_blog():
    """Every third post is on birds. Post n is dated in month n % 12 + 1, and the home page links to a PDF."""
    from demo.files import pdf_bytes
    from tests.blog import blog

    pages = blog(["birds", "cooking", "finance"] * 15)
    for number in range(45):
        head = _BYLINE.replace("05-06", f"{number % 12 + 1:02}-06") + '<link rel="license" href="/terms">'
        pages[f"/post/{number}"] = pages[f"/post/{number}"].replace("<body>", f"{head}<body>")
    pages["/"] += '<a href="/birds.pdf">A guide to birds</a>'
    guide = pdf_bytes("A guide to birds", prose("birds", "guide")).replace(b"/Title", b"/Author (Night Desk) /Title")
    pages["/birds.pdf"] = Answer(guide, headers={"Content-Type": "application/pdf"})
    return {HOME + path[1:]: answer for path, answer in pages.items()}


def _write(release, server):
    if release == "0.1.0":
        web, labelled = old_web() | {f"{HOME}birds/flaky": Answer(status=503)}, "birds/0"
        arguments = {"budget": 16, "settings": {"RETRY_TIMES": 0}}
    else:
        web, labelled = old_blog(), "post/0"
        arguments = {"budget": 22, "media": "html,pdf"}
    with tempfile.TemporaryDirectory() as scratch:
        user = User(Path(scratch))
        user.env["http_proxy"] = Site(web).url
        user.write("seeds/birds/topic.toml", TOPIC_FILE)
        user.write("seeds/birds/seeds.txt", HOME)
        user.crawl(**arguments)
        user.run("label", "birds", HOME + labelled, "--off-topic")
        user.run("train", "birds")
        user.export("--all")
        user.run("move", "birds", server)
        dump = ["pg_dump", "--no-owner", "--inserts", "--no-comments", "-n", "focuscrawl_birds", server]
        user.write("postgres.sql", subprocess.run(dump, check=True, capture_output=True).stdout)
        with tarfile.open(archive_of(release), "w:xz") as archive:
            for name in ("seeds", "models", "crawls", "export.jsonl", "postgres.sql"):
                archive.add(user.folder / name, name)


if __name__ == "__main__":
    _write(*sys.argv[1:])
