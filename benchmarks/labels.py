"""How much do 20 answers to `scrapy label` and a `scrapy train` lift the export's F1?

python -m benchmarks.labels [--tasks open]

Each crawl is the real command. The answers come from the stored webs' labels.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import mean
from urllib.parse import unquote

from benchmarks.generated import finish, start_crawl
from benchmarks.webs import SHARED, Task, load_tasks
from focuscrawl.api import default_options
from focuscrawl.learning import labelling
from focuscrawl.learning.training import rejudge, train
from focuscrawl.store import Store
from focuscrawl.topics.topic import load_topic

ANSWERS = 20


def f1(store: Store, wanted: set[str], given: set[str]) -> float:
    pages = [(unquote(page.url), page.collected) for page in store.pages.overview() if unquote(page.url) not in given]
    exported, met = {url for url, collected in pages if collected}, wanted & {url for url, _ in pages}
    return 2 * len(exported & met) / (len(exported) + len(met) or 1)


def measure(task: Task, home: str, examples: list[str], labels: dict[str, set[str]]) -> tuple[float, float, float]:
    """F1 after the crawl, after the labels, and after training."""
    given = set(map(unquote, (home, *examples)))
    wanted = {url for url, names in labels.items() if names & set(task["labels"])}
    with tempfile.TemporaryDirectory() as state:
        arguments = {"topic": task["topic"], "seeds": home, "examples": ",".join(examples), "state": state}
        finish(start_crawl({"DOWNLOAD_DELAY": 0}, Path(state, "items.jsonl"), budget=2 * len(wanted), **arguments))
        with Store.existing(task["topic"], state) as store:
            before = f1(store, wanted, given)
            for page in labelling.doubtful(store, ANSWERS):
                store.pages.label(page.record.id, unquote(page.record.url) in wanted)
            labelled, topic, options = f1(store, wanted, given), load_topic(task["topic"]), default_options()
            if store.pages.count_collected():
                rejudge(topic, store, train(topic, store, [], [], options, print).model, [], [], options)
            return before, labelled, f1(store, wanted, given)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tasks", default="open")
    tasks = load_tasks(parser.parse_args().tasks)
    sys.path.insert(0, str(SHARED))
    from replay import Replay

    webs = {name: Replay(name) for name in {task["web"] for task in tasks}}
    rows = []
    for task in tasks:
        web = webs[task["web"]]
        for examples in ([web.live(url) for url in task["examples"]], []):
            rows.append(measure(task, web.home, examples, web.labels))
            print(
                f"{task['topic']:24} {len(examples)} examples: F1", *(f"{value:.2f}" for value in rows[-1]), flush=True
            )
    print("mean F1: crawl {:.3f}, labelled {:.3f}, trained {:.3f}".format(*map(mean, zip(*rows, strict=True))))


if __name__ == "__main__":
    main()
