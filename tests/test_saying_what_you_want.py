"""AND, NOT, sentences, URL patterns and paths."""

import pytest

from focuscrawl.core.errors import FocusError
from focuscrawl.seeding import find_seeds
from focuscrawl.topics.topic import load_topic
from tests.search_services import Wiki, article
from tests.sites import page, prose
from tests.test_judge import learner_of, texts, verdicts


@pytest.mark.parametrize(
    ("name", "words", "avoid", "groups"),
    [
        (
            "protest, rally AND social media",
            "protest|rally|social media",
            "",
            [("protest", "rally"), ("social media",)],
        ),
        ("python NOT snake, Monty", "python", "snake|Monty", []),
        ("(tea OR mate) AND NOT coffee", "tea|mate", "coffee", []),
        ("health and medicine, NOTATION", "health and medicine|NOTATION", "", []),
        (
            "I want articles about the repair of old bikes, but not event announcements",
            "repair old bikes",
            "event announcements",
            [],
        ),
    ],
)
def test_how_a_topic_is_read(name, words, avoid, groups):
    topic = load_topic(name)
    assert ("|".join(topic.phrases), "|".join(topic.avoid.get("", ()))) == (words, avoid)
    assert [group for way in topic.conjunctions for group in way] == groups
    assert topic.reading.startswith("Reading the topic as") == name.startswith("I want")


@pytest.mark.parametrize(
    ("name", "advice"), [("tea and milk", "AND"), ("tea not milk", "NOT"), ("pages about tea without milk", "NOT")]
)
def test_a_word_that_looks_like_an_operator_gets_advice(name, advice):
    assert f"write {advice} in capitals" in load_topic(name).reading


@pytest.mark.parametrize("name", ["NOT snake", "tea AND", "tea AND , AND milk"])
def test_an_operator_needs_words_on_both_sides(name):
    with pytest.raises(FocusError, match="both sides"):
        load_topic(name)


@pytest.mark.parametrize("source", ["argument", "topic.toml"])
def test_each_group_must_be_present(user, monkeypatch, source):
    monkeypatch.chdir(user.folder)
    user.write("seeds/fees/topic.toml", 'words = ["bird, heron AND bank"]')
    learner = learner_of(load_topic("bird, heron AND bank" if source == "argument" else "fees"))
    both = [f"{prose('birds', f'b{n}')} {prose('finance', f'b{n}')}" for n in range(6)]
    assert (
        verdicts(learner, texts("birds", 4) + texts("finance", 4) + texts("cooking", 20) + both)
        == [False] * 28 + [True] * 6
    )


def test_a_tag_stands_for_the_group_that_it_names():
    tags = [("birds", "banks")] * 4 + [("birds", "travel")] * 12 + [("banks",)] * 12
    found = verdicts(learner_of(load_topic("bird AND bank")), texts("birds", 16) + texts("finance", 12), tags)
    assert found == [True] * 4 + [False] * 24


def test_not_leaves_out_the_other_sense():
    roasts = [f"{prose('birds', f'r{n}')} {prose('cooking', n)}" for n in range(6)]
    found = verdicts(
        learner_of(load_topic("birds NOT recipe, oven")), texts("birds", 10) + roasts + texts("finance", 9)
    )
    assert found == [True] * 10 + [False] * 15


def test_allow_deny_and_a_path_in_scope_are_stored_and_explained(user, serve):
    paths = ["/docs/a1", "/docs/a2", "/docs/b1", "/docs-old/a3", "/a4"]
    site = serve({"/": page("birds", 0, paths), **{path: page("birds", path) for path in paths}})
    assert user.crawl(site, scope=f"{site.url}/docs/", allow=r"/a\d", deny="2$").paths == ["/", "/docs/a1"]
    assert "matched by deny=2$" in user.run("explain", "birds", f"{site.url}/docs/a2").out
    assert user.crawl(deny="").paths == ["/", "/docs/a1", "/docs/a2"]
    user.crawl(allow="(", check=False).assert_refused("allow is not a regular expression")


def test_the_search_asks_for_the_whole_topic_and_takes_no_example_of_a_part_or_another_sense(serve):
    titles = {"Bird": "birds", "Bird bank": "finance", "Bird bank (dish)": "cooking"}
    wiki = serve({"*": Wiki([article(t, f"http://wiki.test/{s}", prose(s, 1)) for t, s in titles.items()])})
    found = find_seeds(load_topic("bird, heron AND bank NOT recipe"), "wikipedia", wiki.url, "test", print)
    assert [example.title for example in found.articles] == ["Bird bank"]
    assert "srsearch=bird+bank" in wiki.paths[0]
