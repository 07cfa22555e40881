"""Crawl the practice web with two strategies and compare them."""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

from demo.pages import read_site
from demo.server import PracticeWeb
from focuscrawl.core.cells import counted

_BUDGET = 45
_FOLDER = "crawls/demo"
_ITEMS = f"{_FOLDER}/items.jsonl"
_REPORT = f"{_FOLDER}/report.html"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m demo", description=__doc__)
    parser.add_argument("--serve", action="store_true", help="only serve the practice web and print its home URL")
    options = parser.parse_args()
    try:
        with PracticeWeb() as web:
            if options.serve:
                _serve(web)
            else:
                _compare(web)
    except KeyboardInterrupt:
        sys.exit(0 if options.serve else 130)
    except OSError as error:
        sys.exit(f"The demo stopped: {error}")


def _serve(web: PracticeWeb) -> None:
    print(web.home, flush=True)
    while True:
        time.sleep(3600)


def _compare(web: PracticeWeb) -> None:
    if Path(_FOLDER).exists():  # Otherwise the crawls would resume.
        shutil.rmtree(_FOLDER)
    Path(_FOLDER).mkdir(parents=True)
    print(f"Serving a practice web at {web.home}")
    learned = _crawl(web, f"{_FOLDER}/learned", _ITEMS)
    bfs = _crawl(web, f"{_FOLDER}/bfs", f"{_FOLDER}/items-bfs.jsonl", "-a", "strategy=bfs")
    print()
    _print_row("", "learned", "bfs")
    _print_row("Requests", len(learned), len(bfs))
    _print_row(f"On-topic pages (of {len(web.on_topic)})", *(len(web.on_topic & set(log)) for log in (learned, bfs)))
    pages = [json.loads(line) for line in Path(_ITEMS).read_bytes().splitlines()]
    listings = sum("/tag/" in url for url in learned)
    exported = sum("/tag/" in page["url"] for page in pages)
    print(f"It read {counted(listings, 'tag page')} for their links, and exported {exported}.")
    mottos = sum(read_site("portal").motto in page["text"] for page in pages)
    print(f"The portal's motto says 'cycling' on each of its pages; {mottos} of the {len(pages)} items contain it.")
    print("These figures are an illustration on a made-up web, not a benchmark.")
    _run("report", "cycling", "--state", f"{_FOLDER}/learned", "-O", _REPORT)
    print(f"\nItems:  {_ITEMS}\nReport: {_REPORT}")


def _crawl(web: PracticeWeb, state: str, output: str, *extra: str) -> list[str]:
    """Run one crawl and return what the server was asked for; robots.txt is outside the budget."""
    web.requests.clear()
    scope = ",".join(web.addresses)
    pairs = ("topic=cycling", f"seeds={web.home}", f"scope={scope}", f"budget={_BUDGET}", f"state={state}")
    arguments = [word for pair in pairs for word in ("-a", pair)]
    _run("crawl", "topic", *arguments, *extra, "-s", "DOWNLOAD_DELAY=0.1", "-O", output)
    return [url for url in web.requests if not url.endswith("/robots.txt")]


def _run(*arguments: str) -> None:
    print(f"\n$ scrapy {shlex.join(arguments)}", flush=True)
    # A proxy cannot reach this machine's loopback addresses.
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    status = subprocess.run([sys.executable, "-m", "focuscrawl", *arguments], env=environment, check=False).returncode
    if status:
        sys.exit(f"The demo stopped: scrapy {arguments[0]} ended with status {status}.")


def _print_row(label: str, *cells: object) -> None:
    print(f"{label:<24}" + "".join(f"{cell:>9}" for cell in cells))


if __name__ == "__main__":
    main()
