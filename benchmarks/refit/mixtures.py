"""Samples for the verdict from made-up crawls, which mix a topic's pages with others that no ranker chose.

The off-topic pages of real crawls are near misses. These add plain strays, and strays whose link names the topic.
"""

import random
from typing import Any

import numpy as np

from benchmarks.refit.crawls import BLOGS, judge_of
from benchmarks.refit.recipes import VERDICT
from benchmarks.refit.trees import Samples, stacked
from benchmarks.replay import Replay, Setup
from benchmarks.webs import ARTICLE, Task, Web
from focuscrawl.core.fitted import FittedModel, matrix_of
from focuscrawl.core.records import Document, Link, UrlRecord
from focuscrawl.focus.memory import TrainingPage
from focuscrawl.focus.text.analysis import analyse_link

# Pages on topic, strays, and strays whose link names the topic; then the mixture's weight.
MIXTURES = ((6, 2, 3, 1.5), (30, 6, 3, 1.5), (5, 6, 3, 1.5), (4, 50, 0, 0.5), (0, 50, 0, 1.0))
EXAMPLES, LEAST_PAGES, HIDDEN_SECTIONS_SHARE = 3, 9, 0.7
ON_TOPIC_POOL, STRAY_POOL, MISNAMED_POOL = 30 + EXAMPLES, 50, 8  # Pages that the mixtures are drawn from.


def mixtures(models: dict[str, Any], task: Task, web: Web) -> dict[str, Samples]:
    chance, wanted = random.Random(task["seed"]), web.wanted(task)
    if task["web"] in BLOGS and chance.random() < HIDDEN_SECTIONS_SHARE:
        web = web.without_sections(task["labels"])
    loaded = {name: FittedModel(**model) for name, model in models.items()}
    learner = Replay(task | {"examples": []}, Setup(models=loaded.__getitem__), web).learner

    def read(urls: set[str], count: int, anchor: str = "") -> list[TrainingPage]:
        """With an anchor, the pages also get it in their URLs."""
        pages = []
        for url in chance.sample(sorted(urls), min(count, len(urls))):
            if isinstance(document := web.fetch(url), Document):
                link = analyse_link(Link(f"{url}/{anchor}" if anchor else url, anchor), document.language)
                record = UrlRecord(link.id, link.link.url, link.host, depth=1, anchor_terms=link.anchor_terms)
                pages.append(learner.page_of(record, document._replace(url=record.url), np.zeros(0, int)))
        return [page for page in pages if page.teaches]

    others = {url for url, labels in web.labels.items() if labels - {ARTICLE}} - wanted
    on_topic, strays = read(wanted, ON_TOPIC_POOL), read(others, STRAY_POOL)
    pools = on_topic, strays, read(others, MISNAMED_POOL, task["topic"])
    if min(len(on_topic), len(strays)) < LEAST_PAGES:
        return {}
    examples = [on_topic.pop() for _ in range(EXAMPLES * (task["run"] % 2))]
    for page in examples:
        page.label = page.example = True
    samples = []
    for *counts, weight in MIXTURES:
        drawn = (chance.sample(pool, min(int(count), len(pool))) for pool, count in zip(pools, counts, strict=True))
        judge = judge_of(learner.context, [*examples, *(page for some in drawn for page in some)])
        kept = [page.label is None for page in judge.pages]
        targets = np.array([page in on_topic for page in judge.pages], float)[kept]
        rows = matrix_of(judge.ways[0][0].features, VERDICT.features)[kept]
        samples.append(Samples(task["web"], rows, targets, np.full(len(rows), weight / (len(rows) + 20))))
    return {"verdict": Samples(task["web"], *stacked(samples))}
