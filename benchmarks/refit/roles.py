"""Samples for the role model: pages of the stored webs and of cases/page-types, with their features."""

import json
import lzma
import random
from collections.abc import Iterator
from typing import Any
from unittest.mock import Mock, patch

import numpy as np

from benchmarks.refit.recipes import ROLE
from benchmarks.refit.trees import Samples
from benchmarks.webs import ARTICLE, SHARED, live, records
from focuscrawl.core.fitted import matrix_of
from focuscrawl.core.records import Document, Floats
from focuscrawl.web.html import roles
from focuscrawl.web.locating.urls import host_of, normalise
from focuscrawl.web.reading import read_document

PAGE_TYPES = "page-types"
PAGES_A_WEB = {"community": 1800, "wiki": 200, "arch": 400}
USUAL_PAGES = 300
MODERN_WEIGHT = 3  # Of cases/page-types, which is most like the web at large.
CONTENT_WEIGHT = 2  # A page that is taken for a listing is lost to the collection.


def role_samples(web: str) -> Samples:
    """Half of the pages are also given without their URL's shape, as other site software would serve them."""
    rows, targets = [], []
    for number, (row, is_listing) in enumerate(_page_types() if web == PAGE_TYPES else _stored_pages(web)):
        plain = row * [not name.endswith("_url") and name != "listing_class" for name in ROLE.features]
        rows += [row, plain][: 1 + number % 2]
        targets += [float(is_listing)] * (1 + number % 2)
    weights = np.where(targets, 1, CONTENT_WEIGHT) * (MODERN_WEIGHT if web == PAGE_TYPES else 1)
    return Samples(web, np.array(rows), np.array(targets), weights)


def _read(url: str, body: str) -> tuple[Floats, Document]:
    model = Mock(**{"chances.return_value": [0]})
    with patch.object(roles, "fitted", lambda _: model):
        document = read_document(
            normalise(url) or "http://unknown.test/page", body.encode("utf-8", "replace"), "text/html; charset=utf-8"
        )
    return matrix_of(model.chances.call_args[0][0], ROLE.features)[0], document


def _page_types() -> Iterator[tuple[Floats, bool]]:
    with lzma.open(SHARED / "cases/page-types/pages.jsonl.xz", "rt") as lines:
        for page in map(json.loads, lines):
            yield _read(page["url"], page["html"])[0], page["page_type"] in ("listing", "collection")


def _stored_pages(web: str) -> Iterator[tuple[Floats, bool]]:
    """A page that is no article is a listing if it links to articles. Any other says nothing."""
    pages: list[dict[str, Any]] = [page for page in records(web) if "html" in page["type"]]
    articles = {normalise(live(page["url"])) for page in pages if ARTICLE in page["labels"]}
    hosts_with_articles = {host_of(url or "") for url in articles}
    for page in random.Random(0).sample(pages, min(len(pages), PAGES_A_WEB.get(web, USUAL_PAGES))):
        row, document = _read(live(page["url"]), live(page["body"]))
        if not articles:
            if page["labels"]:
                yield row, False
        elif ARTICLE in page["labels"]:
            yield row, False
        elif any(link.url in articles and not link.menu for link in document.links):
            yield row, True
        elif host_of(document.url) not in hosts_with_articles and "/reference/" in document.url:
            yield row, False
