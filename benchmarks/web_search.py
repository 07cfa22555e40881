"""Crawl `community` from a word and no seeds, through a stand-in SearXNG that ranks its pages by BM25, ten a page.

python -m benchmarks.web_search

Each topic runs with one search, and then with the further searches that a crawl makes by default.
"""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from statistics import mean
from typing import Any
from urllib.parse import parse_qs, urlsplit

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.webs import load_tasks, load_web

K1, B, PER_PAGE, SNIPPET_CHARS = 1.2, 0.75, 10, 200
CRAWL = "scrapy crawl topic -a topic={topic} -a budget={budget} -a state={dir} -s DOWNLOAD_DELAY=0 -O {out}"


class Engine:
    def __init__(self, port: int) -> None:
        self._pages, self._port = list(load_web("community").documents.values()), port
        self._words = CountVectorizer()
        counts = self._words.fit_transform(f"{page.title} {page.text}" for page in self._pages).astype(float)
        lengths, spread = np.asarray(counts.sum(axis=1)).ravel(), np.bincount(counts.indices)
        slack = np.repeat(K1 * (1 - B + B * lengths / lengths.mean()), np.diff(counts.indptr))
        idf = np.log1p((len(lengths) - spread + 0.5) / (spread + 0.5))
        counts.data = idf[counts.indices] * counts.data * (K1 + 1) / (counts.data + slack)
        self._weights = counts

    def results(self, query: str, number: int) -> list[dict[str, str]]:
        scores = (self._weights @ self._words.transform([query]).T).toarray().ravel()
        best = np.argsort(-scores, kind="stable")[PER_PAGE * (number - 1) : PER_PAGE * number]
        return [
            {
                "url": re.sub(r"^http://[^/]+", rf"\g<0>:{self._port}", page.url),
                "title": page.title,
                "content": page.text[:SNIPPET_CHARS],
            }
            for page in (self._pages[n] for n in best if scores[n] > 0)
        ]


def serve(engine: Engine) -> str:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            asked = parse_qs(urlsplit(self.path).query)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"results": engine.results(asked["q"][0], int(asked["pageno"][0]))}).encode())

        def log_message(self, *_: Any) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def main() -> None:
    from harvest import score
    from replay import Replay

    web = Replay("community")
    command = f"{CRAWL} -s FOCUS_SEARCH=searxng -s FOCUS_SEARCH_URL={serve(Engine(web.port))}"
    for name, more in (("one search", " -s FOCUS_MAX_SEARCHES=0"), ("further searches", "")):
        runs = [score(web, task, "word", (command + more).split()) for task in load_tasks("community")]
        figures = ", ".join(f"{run['topic']} {run['found']:.2f}" for run in runs)
        print(f"{name}: found {mean(r['found'] for r in runs):.3f}, F1 {mean(r['f1'] for r in runs):.3f} ({figures})")


if __name__ == "__main__":
    main()
