"""Collect on-topic PDFs from a generated site, and score the four signals that predict a link's kind.

python -m benchmarks.documents [--seed N]
"""

import argparse
import random
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.generated import Server, finish, read_items, start_crawl, text
from demo.files import pdf_bytes, wav_bytes
from focuscrawl.core.records import UrlRecord
from focuscrawl.focus.evidence import Referrer, with_link
from focuscrawl.focus.ranking.kinds import CLASSES, SIGNALS, KindPredictor
from focuscrawl.focus.text.analysis import analyse_link
from focuscrawl.web.locating.urls import path_of
from focuscrawl.web.media import sniff
from focuscrawl.web.reading import read_document

TOPIC = "malaria"
SECTIONS, PAGES_EACH = 24, 120
PAGE_STYLES = ("/{s}/article-{n}.html", "/node/{n}", "/index.php?page={n}", "/{s}/{n}/")
PDF_STYLES = ("/files/{n}.pdf", "/{s}/report-{n}.pdf", "/download?id={n}", "/bitstream/{n}/content", "/node/{n}")
PDF_TYPES = ("application/pdf",) * 4 + ("application/octet-stream", "text/html")


class Site:
    """Sections on 12 subjects. A fifth of the pages attach a file, mostly on their section's subject."""

    def __init__(self, seed: int) -> None:
        self._chance = chance = random.Random(seed)
        self._numbers = iter(chance.sample(range(10**6), 20_000))
        self.files: dict[str, tuple[str, bytes]] = {}
        self.wanted: set[str] = set()
        self.pdfs: list[str] = []
        pages = [
            (section, self._path(PAGE_STYLES[section % 4], section))
            for section in range(SECTIONS)
            for _ in range(PAGES_EACH)
        ]
        for position, (section, path) in enumerate(pages):
            first, index = section * PAGES_EACH, position % PAGES_EACH
            children = pages[first + 5 * index + 1 : min(first + 5 * index + 6, first + PAGES_EACH)]
            links = [self._link(target, other) for other, target in [*children, *chance.sample(pages, 3)]]
            self._page(path, section, links + ([self._attachment(section)] if chance.random() < 0.2 else []))
        fronts = chance.sample(pages[::PAGES_EACH], SECTIONS)
        self._page("/", 5, [self._link(path, section) for section, path in fronts])

    def _path(self, style: str, section: int) -> str:
        return style.format(s=f"part{section}", n=next(self._numbers))

    def _words(self, section: int, length: int) -> str:
        named = section % 12 == 0 and self._chance.random() < (0.9 if length > 20 else 0.25)
        return text(self._chance, section % 12 + 1, length, TOPIC if named else "")

    def _link(self, path: str, section: int) -> str:
        return f'<li><a href="{path}">{self._words(section, 3)}</a></li>'

    def _page(self, path: str, section: int, links: list[str]) -> None:
        body = f"<html lang=en><title>{self._words(section, 4)}</title><p>{self._words(section, 200)}</p>"
        body += f"<ul>{''.join(links)}</ul>"
        self.files[path] = "text/html; charset=utf-8", body.encode()

    def _attachment(self, section: int) -> str:
        chance, roll = self._chance, self._chance.random()
        if roll < 0.1:
            path = self._path(chance.choice(("/media/{n}.wav", "/listen/{n}")), section)
            self.files[path] = "audio/wav", wav_bytes(0.05)
            return f'<audio src="{path}"></audio>'
        subject = section if chance.random() < 0.85 else chance.randrange(1, 12)
        if roll < 0.17:
            path = self._path("/members/{n}.pdf", section)
            self.files[path] = "text/html", b"<html><title>Sign in</title><form>Password</form>"
        else:
            self.pdfs.append(path := self._path(chance.choice(PDF_STYLES), section))
            self.files[path] = chance.choice(PDF_TYPES), pdf_bytes(self._words(subject, 4), self._words(subject, 300))
            if subject % 12 == 0:
                self.wanted.add(path)
        anchor = chance.choice((self._words(subject, 4), "Download", "Full text (PDF)"))
        link = f'<a href="{path}">{anchor}</a>'
        return f'<div class="attachment">{link}</div>' if chance.random() < 0.7 else f"<li>{link}</li>"


def crawl(site: Site, server: Server, strategy: str, budget: int) -> int:
    server.hits.clear()
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "items.jsonl")
        arguments = {"topic": TOPIC, "seeds": server.url(0), "media": "pdf", "strategy": strategy, "state": scratch}
        finish(start_crawl({"DOWNLOAD_DELAY": 0}, out, budget=budget, **arguments))
        exported = [path_of(item["url"]) in site.wanted for item in read_items(out)]
    found = np.cumsum([path in site.wanted for _, path in server.hits])
    needed = int(np.searchsorted(found, 0.9 * len(site.wanted))) + 1
    reached = f"90% after {needed:,} requests" if needed <= len(found) else f"only {found[-1]} found"
    print(
        f"{strategy}: {reached}; export precision {np.mean(exported):.2f}, recall {sum(exported) / found[-1]:.2f}",
        flush=True,
    )
    return needed


def signal_accuracy(site: Site) -> None:
    """In breadth-first order, each link is predicted before the predictor learns what it was."""
    predictor = KindPredictor()
    queue, seen = [UrlRecord(0, "http://site.test/", "site.test")], {"/"}
    right: Counter[tuple[str, bool]] = Counter()
    totals: Counter[bool] = Counter()
    for record in queue:
        content_type, body = site.files[path_of(record.url)]
        kind = sniff(body, content_type)[0]
        opinions = predictor.opinions(record, content_type)
        guesses = {f"H{n + 1} {name}": predictor.alone(opinions[n]) for n, name in enumerate(SIGNALS)}
        guesses |= {"H1, H2, H4 (before a request)": predictor.predict(record), "all four": predictor.combine(opinions)}
        totals[kind != "html"] += 1
        for name, chances in guesses.items():
            right[name, kind != "html"] += CLASSES[chances.argmax()] == kind
        predictor.observe(record, kind, content_type)
        for link in read_document(record.url, body, content_type).links if kind == "html" else ():
            if path_of(link.url) not in seen:
                seen.add(path_of(link.url))
                queue.append(with_link(None, analyse_link(link), 0, Referrer(record, 0, 0, 0)))
    for name in guesses:
        overall = (right[name, True] + right[name, False]) / totals.total()
        print(f"{name:30} all links {overall:.3f}, links to files {right[name, True] / totals[True]:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    site = Site(parser.parse_args().seed)
    bare = sum(not path.endswith(".pdf") for path in site.pdfs) / len(site.pdfs)
    print(f"{len(site.files):,} URLs, {len(site.pdfs)} PDFs ({bare:.0%} not named .pdf), {len(site.wanted)} on topic")
    signal_accuracy(site)
    server = Server(site.files.get)
    crawl(site, server, "learned", crawl(site, server, "bfs", len(site.files)) // 3)


if __name__ == "__main__":
    main()
