"""The focus as a whole: it finds a topic with few requests, and the same way each time."""

import os
import random
import subprocess
import sys
from unittest.mock import Mock

import numpy as np
import pytest

from benchmarks.replay import Replay, Setup
from benchmarks.webs import SHARED, Web, load_tasks
from focuscrawl.core.fitted import FittedModel, probability
from focuscrawl.core.records import Document, Link
from focuscrawl.crawl.refitting import RefitScheduler
from tests.blog import blog
from tests.conftest import needs
from tests.sites import VOCABULARY, page, prose

SUBJECTS = ["cooking", "finance"] * 4 + ["birds"]


def wiki(size=270):
    """Pages link mostly to their own subject, by words of the target's subject that are never the topic's name."""
    chance, subjects = random.Random(0), [SUBJECTS[n % len(SUBJECTS)] for n in range(size)]
    documents = {}
    for number, subject in enumerate(subjects):
        kin = [n for n in range(size) if subjects[n] == subject]
        targets = [*chance.sample(kin, 3), *chance.sample(range(size), 9)]
        links = [Link(f"http://a.test/{n}", chance.choice(VOCABULARY[subjects[n]].split()[2:])) for n in targets]
        url = f"http://a.test/{number}"
        documents[url] = Document(url, text=prose(subject, number), language="en", links=tuple(links))
    return Web("http://a.test/0", documents, {url: {subject} for url, subject in zip(documents, subjects, strict=True)})


def test_the_shipped_models_find_a_topic_that_breadth_first_misses():
    task = {"web": "wiki", "topic": "birds", "labels": ["birds"], "examples": []}
    focused, blind = (Replay(task, Setup(strategy), wiki()).run() for strategy in ("learned", "bfs"))
    assert focused.found >= 0.9 and focused.f1 >= 0.9 and blind.found < 0.4


def test_one_request_at_a_time_asks_for_the_same_urls_in_the_same_order_on_a_busy_machine(user, serve):
    sites = [serve(blog(SUBJECTS[n:] * 4, lambda *_: [])) for n in range(2)]
    hub = serve({"/": page("finance", 0, [f"{site.url}/" for site in sites])})

    def crawl(state, delay):
        ran = user.crawl(hub, state=state, budget=40, settings={"CONCURRENT_REQUESTS": 1, "DOWNLOAD_DELAY": delay})
        hits = sorted((hit.time, site.url + hit.path) for site in sites for hit in site.hits)
        for site in sites:
            site.hits.clear()
        return [url for _, url in hits], {item["url"]: item["score"] for item in ran.items}

    calm = crawl("calm", 0)
    spin = [sys.executable, "-c", "import time\nend = time.time() + 60\nwhile time.time() < end: pass"]
    with subprocess.Popen(spin, env=os.environ) as load:
        try:
            busy = crawl("busy", 0.02)
        finally:
            load.kill()
    assert busy == calm and len(calm[0]) > 30 and calm[1]


def test_a_stored_model_predicts_as_scikit_learn_does_and_its_terms_add_up(monkeypatch):
    from sklearn.ensemble import HistGradientBoostingClassifier  # Slow to import, and every worker loads this file.

    from benchmarks.refit import trees

    chance, fitted = np.random.default_rng(0), []
    rows = chance.integers(0, 9, (600, 3)).astype(np.float32)
    targets = (rows[:, 0] - rows[:, 1] * (rows[:, 2] > 4) + chance.normal(size=600) > 2) * 1.0
    fit = HistGradientBoostingClassifier.fit
    monkeypatch.setattr(HistGradientBoostingClassifier, "fit", lambda *given: fitted.append(fit(*given)))
    recipe = trees.Recipe("a", "b", "c", trees=30, depth=3, least_leaf=40)
    model = FittedModel(**trees.fit(recipe, [trees.Samples("", rows, targets, np.ones(600))]))
    features = dict(zip("abc", rows.T, strict=True))
    assert model.chances(features) == pytest.approx(fitted[0].predict_proba(rows)[:, 1], abs=1e-3)
    assert probability(sum(model.terms(features).values())) == pytest.approx(model.chances(features)[0], abs=1e-4)


def test_no_topic_of_the_task_files_is_trained_on():
    from benchmarks.refit.crawls import training_tasks

    needs((SHARED / "webs").is_dir(), "../shared/webs")

    def labels(tasks):
        webs = [(part, task) for task in tasks for part in task["web"].split("+")]
        return {(web.removesuffix("-bare").removesuffix("-live"), name) for web, t in webs for name in t["labels"]}

    measured = [task for path in [*(SHARED / "webs").glob("*.json"), "held-out"] for task in load_tasks(str(path))]
    assert not labels(measured) & labels(training_tasks(0))


@pytest.mark.parametrize(("open_requests", "growth"), [(8, 1 / 12), (16, 5 / 12)])
def test_refits_are_rarer_with_many_requests_open_even_if_all_their_results_come_at_once(open_requests, growth):
    learner = Mock(unlearned=100, **{"memory.seen": 1000, "is_due.return_value": False})
    refits = RefitScheduler(Mock(), learner, 0.2, print)
    refits.note_open(open_requests)
    refits.note_open(0)
    refits.advance()
    learner.is_due.assert_called_once_with(pytest.approx(growth))
