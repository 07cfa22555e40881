"""Compare a topic's classifier with a plain TF-IDF logistic regression, on a user's own labelled texts.

python -m benchmarks.classifier

Each task of the bare blogs gives 191 random articles to train on, and 500 others to test on.
"""

import random
from statistics import mean

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline

from benchmarks.replay import each_run
from benchmarks.webs import ARTICLE, Task, Web, load_tasks
from focuscrawl.learning.classifier import TopicClassifier

TRAINED_ON, TESTED_ON, LEAST_ON_TOPIC = 191, 500, 5


def compare(task: Task, web: Web) -> tuple[float, ...]:
    """The F1 of ours and of the baseline, or nothing where the sample has too few texts on the topic."""
    articles, wanted = sorted(url for url, labels in web.labels.items() if ARTICLE in labels), web.wanted(task)
    urls = random.Random(0).sample(articles, min(len(articles), TRAINED_ON + TESTED_ON))
    texts = [f"{web.documents[url].title}\n{web.documents[url].text}" for url in urls]
    truth = [url in wanted for url in urls]
    if sum(truth[:TRAINED_ON]) < LEAST_ON_TOPIC:
        return ()
    baseline = make_pipeline(TfidfVectorizer(sublinear_tf=True), LogisticRegression(class_weight="balanced"))
    return tuple(
        f1_score(truth[TRAINED_ON:], model.fit(texts[:TRAINED_ON], truth[:TRAINED_ON]).predict(texts[TRAINED_ON:]))
        for model in (TopicClassifier(), baseline)
    )


if __name__ == "__main__":
    scores = [pair for pair in each_run(compare, [t for t in load_tasks("sites") if "bare" in t["web"]]) if pair]
    ours, baseline = map(mean, zip(*scores, strict=True))
    print(f"{len(scores)} topics: F1 {ours:.3f}, and {baseline:.3f} for the baseline")
