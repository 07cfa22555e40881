import csv
import io
import json

import pytest

import focuscrawl
from focuscrawl.api import default_options
from focuscrawl.core.errors import FocusError
from focuscrawl.learning.modelfile import load_model
from focuscrawl.topics.tables import read_table
from focuscrawl.topics.topic import load_topic
from tests.sites import mixed_site, prose


@pytest.mark.parametrize("name", ["cycling", "hiv"])
def test_training_reproduces_the_shipped_model(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    from focuscrawl.learning.training import Documents, train  # Slow to import, and every worker loads this file.

    shipped, trained = load_model(name), train(load_topic(name), None, Documents(), default_options(), print).model
    assert trained.page_terms == pytest.approx(shipped.page_terms, abs=0.003)
    assert trained.manifest["precision"] >= 0.8 and trained.manifest["recall"] >= 0.8


def test_the_users_documents_train_a_model_that_the_next_crawl_uses_and_that_can_be_rolled_back(user, serve):
    for number in range(5):
        user.write(f"yes/{number}.txt", prose("finance", f"own {number}"))
        user.write(f"no/{number}.txt", prose("cooking", f"own {number}"))
    out = user.run("train", "my study", "--on-topic", "yes", "--off-topic", "no").out
    assert "precision 1.00, recall 1.00" in out and "bank" in out.partition("Strongest terms:")[2].splitlines()[0]
    path = user.folder / "models/my-study/model.json"
    first = path.read_text()
    assert json.loads(first)["format"] == 2
    assert user.crawl(serve(mixed_site(birds=4, others=8)), topic="my study").paths == [
        f"/finance/{n}" for n in (1, 3, 5, 7)
    ]
    for number in range(6):
        user.write(f"wrong/{number}.txt", prose("birds", f"own {number}"))
    assert "4 pages joined" in user.run("train", "my study", "--on-topic", "wrong").out
    assert json.loads(path.read_text())["link_terms"]
    assert "4 left it" in user.run("train", "my study", "--rollback").out
    assert path.read_text() == first


def rows(seeds):
    return [(prose(("finance", "birds")[n % 2], f"row {n}"), ("no", "yes")[n % 2]) for n in seeds]


def table(name, pairs):
    if name.endswith(".jsonl"):
        return "".join(json.dumps({"text": text, "label": label == "yes"}) + "\n" for text, label in pairs)
    text = io.StringIO()
    csv.writer(text, delimiter="\t" if name.endswith(".tsv") else ";").writerows([("Text", "Label"), *pairs])
    return f"\ufeffMy texts\r\n{text.getvalue()}"


@pytest.mark.parametrize("name", ["rows.csv", "rows.tsv", "rows.jsonl"])
def test_a_table_keeps_its_texts_whole(name):
    pairs = [('# "Wrens", he said;\nand left', "yes"), ("a,b,c;d", "no")]
    read = read_table(table(name, pairs).encode(), name)
    assert [(row.document.text, row.on_topic) for row in read] == [(text, label == "yes") for text, label in pairs]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("text,label\nWrens,perhaps\n", "line 2: 'perhaps' is no label"),
        ("text,label\nWrens, owls,yes\n", "line 2: more cells than the header"),
        ("Wrens,yes\nTax,no\n", "needs a header"),
        ('{"text": "Wrens", "label": 1}\n{"text": \n', "line 2: not a JSON object"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(content, cause):
    with pytest.raises(FocusError, match=cause):
        read_table(content.encode(), "rows")


def test_labelled_texts_train_a_model_and_a_test_leaves_out_what_it_was_trained_on(user, monkeypatch):
    user.write("train.csv", table("train.csv", rows(range(20))))
    user.write("test.jsonl", table("test.jsonl", rows(range(16, 40))))
    ran = user.run("train", "my study", "--examples", "train.csv", "--test", "test.jsonl")
    assert "On 20 test texts: precision 1.00, recall 1.00, F1 1.00." in ran.out and "leaves out 4 texts" in ran.err
    monkeypatch.chdir(user.folder)
    scorer, (texts, labels) = focuscrawl.load_topic("my study"), zip(*rows(range(50, 70)), strict=True)
    wanted = [label == "yes" for label in labels]
    assert scorer.classifier.predict(texts).tolist() == [scorer.score_text(text) >= 0.5 for text in texts] == wanted
    from sklearn.model_selection import cross_val_score

    assert cross_val_score(scorer.classifier, texts, labels).mean() == 1


def test_a_topic_with_no_model_has_a_classifier_too():
    chances = focuscrawl.load_topic("birds").classifier.predict_proba([prose("finance", 1), prose("birds", 1)])
    assert chances[0, 1] < 0.5 < chances[1, 1]


def test_labelled_urls_become_labels_of_the_stored_crawl(user, serve):
    site = serve(mixed_site(birds=4, others=4))
    user.crawl(site)
    user.write("urls.tsv", f"url\tlabel\n{site.url}/birds/0\tno\n{site.url}/cooking/0\tyes\n{site.url}/new\tyes\n")
    assert "has not fetched 1 URL" in user.run("train", "birds", "--examples", "urls.tsv").err
    assert "/birds/0" not in user.stored().paths and "/cooking/0" in user.stored().paths


def test_a_table_in_a_folder_of_examples_is_one_example_a_row(user):
    user.write("yes/texts.jsonl", table("texts.jsonl", rows(range(1, 14, 2))))
    assert "7 examples on topic" in user.run("train", "birds", "--on-topic", "yes").out
