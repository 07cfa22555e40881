"""How well the main text, the day, the author and the role are read, on public pages that people have labelled.

python -m benchmarks.reading
"""

import gzip
import json
import lzma
import re
from collections import Counter
from itertools import islice
from statistics import mean

from benchmarks.webs import SHARED
from focuscrawl.web.locating.urls import normalise
from focuscrawl.web.reading import read_document

HTML = "text/html; charset=utf-8"
ANY_URL = "http://a.test/x"


def modern_pages(every: int = 1) -> dict[str, float]:
    """The text's word F1, and the shares that are right of the rest. `every` takes a sample."""
    f1, days, authors, roles = [], list[bool](), list[bool](), []
    with lzma.open(SHARED / "cases/page-types/pages.jsonl.xz") as lines:
        for case in map(json.loads, islice(lines, 0, None, every)):
            document = read_document(normalise(case["url"] or "") or ANY_URL, case["html"].encode(), HTML)
            (published, author, _), text = document.provenance, document.text
            ours, theirs = (Counter(re.findall(r"\w+", (t or "").lower())) for t in (text, case["main_content"]))
            f1.append(2 * (ours & theirs).total() / (ours.total() + theirs.total() or 1))
            days += [published == case["publish_date"][:10]] if case["publish_date"] else []
            authors += [(author or "").lower().replace(";", ",") == case["author"].lower()] if case["author"] else []
            roles += [document.role == "content"] * (case["page_type"] in ("article", "forum", "documentation"))
    return {"F1": mean(f1), "day": mean(days), "author": mean(authors), "content": mean(roles)}


def articles(every: int = 1) -> float:
    """F1 over runs of four words."""
    precisions, recalls = [], []
    for name, truth in list(json.loads((SHARED / "cases/articles/ground-truth.json").read_text()).items())[::every]:
        body = gzip.decompress((SHARED / f"cases/articles/html/{name}.html.gz").read_bytes())
        ours, theirs = _shingles(read_document(ANY_URL, body, HTML).text), _shingles(truth["articleBody"])
        precisions.append((ours & theirs).total() / ours.total())
        recalls.append((ours & theirs).total() / theirs.total())
    return 2 / (1 / mean(precisions) + 1 / mean(recalls))


def _shingles(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[n : n + 4]) for n in range(max(1, len(words) - 3)))


if __name__ == "__main__":
    print("modern pages:", ", ".join(f"{name} {value:.3f}" for name, value in modern_pages().items()))
    print(f"news articles: F1 {articles():.3f}")
