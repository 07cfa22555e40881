import json

import pytest

from focuscrawl.api import default_options
from focuscrawl.learning.modelfile import load_model
from focuscrawl.learning.training import train
from focuscrawl.topics.topic import load_topic
from tests.sites import mixed_site, prose


@pytest.mark.parametrize("name", ["cycling", "hiv"])
def test_training_reproduces_the_shipped_model(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shipped, trained = load_model(name), train(load_topic(name), None, [], [], default_options(), print).model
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
    assert json.loads(first)["format"] == 1
    assert user.crawl(serve(mixed_site(birds=4, others=8)), topic="my study").paths == [
        f"/finance/{n}" for n in (1, 3, 5, 7)
    ]
    for number in range(6):
        user.write(f"wrong/{number}.txt", prose("birds", f"own {number}"))
    assert "4 pages joined" in user.run("train", "my study", "--on-topic", "wrong").out
    assert json.loads(path.read_text())["link_tokens"]
    assert "4 left it" in user.run("train", "my study", "--rollback").out
    assert path.read_text() == first
