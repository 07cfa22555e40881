"""Fit the model that chooses a page's main text, on cases/page-types and cases/articles.

python -m benchmarks.refit.main_text [--folds N]

With --folds, nothing is written. Each page is scored by a model that saw no page of its site.
"""

import argparse
import gzip
import json
import lzma
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple
from unittest.mock import patch
from zlib import crc32

import numpy as np
from selectolax.lexbor import LexborNode

from benchmarks.refit.trees import Recipe, Samples, fit, save
from benchmarks.webs import SHARED
from focuscrawl import core
from focuscrawl.core.fitted import FittedModel, matrix_of
from focuscrawl.web.html import choice, content
from focuscrawl.web.html.blocks import Blocks
from focuscrawl.web.html.markup import parse
from focuscrawl.web.html.roles import markers_of
from focuscrawl.web.html.text import text_of
from focuscrawl.web.locating.urls import host_of

NEWS = "news"
TREES, DEPTH, LEAST_LEAF = 100, 5, 30
HEAVIEST_BLOCK = 0.3  # Every page weighs about 1.
CREDIT_OF_A_REPEAT = 0.3


class Page(NamedTuple):
    url: str
    body: bytes
    truth: str
    kind: str

    def text(self) -> str:
        markup = parse(self.body, "text/html; charset=utf-8")
        return markup.content(markers_of(markup.tree, self.url).thread)[1]


def refit() -> None:
    names, samples = _samples(list(_pages()))
    rows = sum(len(sample.rows) for sample in samples)
    save(_fit(names, samples), Path(core.__file__).with_name("main_text.json"), rows)


def cross_validate(folds: int) -> None:
    pages = list(_pages())
    names, samples = _samples(pages)
    texts: dict[Page, str] = {}
    for fold in range(folds):
        held_out = [page for page in pages if crc32(host_of(page.url).encode()) % folds == fold]
        urls = {page.url for page in held_out}
        model = FittedModel(**_fit(names, [sample for sample in samples if sample.web not in urls]))
        with patch.object(choice, "fitted", return_value=model):
            texts |= {page: page.text() for page in held_out}
    scores: defaultdict[str, list[float]] = defaultdict(list)
    shingles = []
    for page, text in texts.items():
        ours, theirs = (Counter(_runs(_words(one), 4 if page.kind == NEWS else 1)) for one in (text, page.truth))
        shared = (ours & theirs).total()
        if page.kind == NEWS:
            shingles.append((shared / (ours.total() or 1), shared / (theirs.total() or 1)))
        else:
            for group in ("all types", page.kind):
                scores[group].append(2 * shared / (ours.total() + theirs.total() or 1))
    for group, values in scores.items():
        print(f"{group}: word F1 {mean(values):.3f} on {len(values)} pages")
    precision, recall = np.mean(shingles, axis=0)
    print(f"{NEWS}: shingle F1 {2 * precision * recall / (precision + recall):.3f} on {len(shingles)} pages")


def _pages() -> Iterator[Page]:
    with lzma.open(SHARED / "cases/page-types/pages.jsonl.xz", "rt") as lines:
        for case in map(json.loads, lines):
            url = case["url"] or "http://unknown.test/"
            yield Page(url, case["html"].encode(), case["main_content"] or "", case["page_type"])
    for name, case in json.loads((SHARED / "cases/articles/ground-truth.json").read_text()).items():
        body = gzip.decompress((SHARED / f"cases/articles/html/{name}.html.gz").read_bytes())
        yield Page(case["url"], body, case["articleBody"], NEWS)


def _fit(names: list[str], samples: list[Samples]) -> dict[str, Any]:
    return fit(Recipe("", "", " ".join(names), TREES, DEPTH, LEAST_LEAF, LEAST_LEAF / 4), samples)


def _samples(pages: list[Page]) -> tuple[list[str], list[Samples]]:
    """The features' names, and the blocks of each page that reaches the model."""
    names: list[str] = []
    samples: list[Samples] = []

    def record(blocks: Blocks, declared: LexborNode, is_post: bool, is_thread: bool) -> tuple[LexborNode, int, int]:
        truth = _words(page.truth)
        features = blocks.features(blocks.around(declared), is_post, is_thread)
        names[:] = features
        own = [_take_words(node) for node in reversed(blocks.nodes)][::-1]
        known = {run for length in (1, 2, 3) for run in _runs(truth, length)}
        found = [mean(run in known for run in _runs(words, min(len(words), 3))) if words else 0 for words in own]
        targets = np.where(features["repeated"], CREDIT_OF_A_REPEAT, 1) * found
        weights = np.minimum(np.array(list(map(len, own))) / (len(truth) + 100), HEAVIEST_BLOCK)
        if truth:
            samples.append(
                Samples(page.url, *(of[weights > 0] for of in (matrix_of(features, names), targets, weights)))
            )
        return blocks.nodes[0], 0, 0

    with patch.object(content, "keep_main_blocks", record):
        for page in pages:
            page.text()
    return names, samples


def _take_words(node: LexborNode) -> list[str]:
    """This empties the node, so that the block around it has only its own words."""
    words = _words(text_of(node))
    for child in list(node.iter(include_text=True)):
        child.decompose(recursive=False)
    return words


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _runs(words: list[str], length: int) -> Iterator[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(length)), strict=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--folds", type=int)
    if folds := parser.parse_args().folds:
        cross_validate(folds)
    else:
        refit()


if __name__ == "__main__":
    main()
