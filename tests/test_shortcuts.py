"""Each quick way on the hot path gives what the plain way gives."""

import random
import re
from collections import Counter

import numpy as np
import pytest
from scipy import sparse
from selectolax.lexbor import LexborHTMLParser

from focuscrawl.core.word_count import count_words
from focuscrawl.focus.classifiers import Space
from focuscrawl.focus.memory import vector_of
from focuscrawl.focus.ragged import term_groups
from focuscrawl.focus.text.language import language_of
from focuscrawl.focus.text.lexicon import TermTable, ids_of, term_id, term_of, token_id
from focuscrawl.focus.text.word_table import WordTable
from focuscrawl.web import language
from focuscrawl.web.html.tree import Tree
from tests.sites import prose

PIECES = ["a", "B", "é", "ж", "語", "7", "-", "x" * 7, "y" * 30]


def words(chance, count):
    return ["".join(chance.choices(PIECES, k=chance.randint(1, 5))) for _ in range(count)]


@pytest.mark.parametrize("seed", range(3))
def test_a_word_table_gives_each_words_own_value_whatever_its_length_and_whatever_came_before(seed):
    chance, table = random.Random(seed), WordTable(bytes.decode, object)
    for count in (0, 3, 20_000, 500, 20_000):
        given = words(chance, count)
        text = "".join(word + " " * chance.randint(1, 3) for word in given).rstrip()
        assert table[text.encode()].tolist() == given


def test_a_word_table_works_a_word_out_once():
    asked = []
    table = WordTable(lambda word: asked.append(word) or len(word), np.int32)
    assert table[b"tern gull " * 100].tolist() == table[b"gull tern " * 100].tolist() == [4] * 200
    assert asked == [b"tern", b"gull"]


def test_texts_keep_their_own_terms_when_they_are_analysed_together():
    texts, english = [prose("birds", 0), "", "a | b", "Terns|gulls", "the", prose("finance", 1)], language_of("en")
    together = english.terms_of_each(texts)
    assert [terms.split() for terms in together] == list(map(english.terms, texts))
    ids, groups = term_groups(together)
    assert groups.counts.tolist() == [len(terms.split()) for terms in together]
    assert list(map(term_of, ids)) == " ".join(together).split()


def test_a_term_table_follows_a_growing_lexicon_and_gives_tokens_the_value_of_no_term():
    table, chance = TermTable(lambda term: len(term) or -1, np.int32), random.Random(0)
    for count in (2, 3000, 30_000):
        terms = words(chance, count)
        ids = np.array([token_id("at:a"), *map(term_id, terms), token_id("at:b")])
        assert table[ids].tolist() == [-1, *map(len, terms), -1]


@pytest.mark.parametrize("count", [0, 5, 2000])
def test_a_vector_keeps_the_weightiest_terms_and_of_equals_the_earliest(count):
    terms, idf = random.Random(count).choices([f"w{n}" for n in range(900)], k=count), language_of("en").idf
    weights = {term: (1 + np.log(times)) * idf(term) for term, times in Counter(terms).items()}
    kept = sorted(weights, key=lambda term: -weights[term])[:300]
    assert list(map(term_of, vector_of(ids_of(" ".join(terms)), "en").ids)) == kept


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_ridge_is_scikit_learns(form):
    from sklearn.linear_model import RidgeCV

    chance = np.random.default_rng(0)
    rows = (chance.random((60, 200)) * (chance.random((60, 200)) < np.geomspace(0.01, 0.5, 200))).astype(np.float32)
    targets, trust = chance.random(60), chance.choice([1, 4], 60)
    ridge = RidgeCV([1.0], fit_intercept=False, scoring="r2", store_cv_results=True)
    ridge.fit(rows.astype(float), targets - targets.mean(), trust)
    ours = Space(form(rows)).classifier(targets, trust)
    assert ours.weights == pytest.approx(ridge.coef_, abs=1e-4)
    assert ours.held_out == pytest.approx(ridge.cv_results_[:, 0], abs=1e-4)


@pytest.mark.parametrize("text", [prose("birds", 0), "Vi syklet over fjellet", "Es un buen dia", "鳥は空を飛ぶ"])
def test_a_language_is_classified_as_the_detector_would(text):
    code, score = language._identifier().classify(text)
    scores = np.array([other for _, other in language._identifier().rank(text)])
    assert language._classify(text) == (code, pytest.approx(1 / np.exp(scores - score).sum(), abs=1e-3))


def test_words_are_counted_as_the_pattern_alone_would():
    text = " ".join(words(random.Random(0), 3000))
    assert count_words(text) == len(re.findall(r"語|[^\W語][^\s語]*", text))


SELECTORS = [
    *("p", "div.note", "#Top", "a[href]", "[rel~=next i]", "meta[property='og:type']", "[class*=not i] > a"),
    *("#top a[href*='b.org/']", "p:not(.note, div p)", "div:has(> p, > a)", "li > a:only-child", "[role=main]"),
    *(":is(p, li) a", "a[href]:not([href*='#'])", ".note > *", "[hidden]"),
]
ATTRIBUTES = ["", "class=note", "class='big Note'", "id=top", "id=Top", "href=//b.org/x", "href=#", "rel='me NEXT'"]
ATTRIBUTES += ["property=og:type", "role=main", "hidden"]


@pytest.mark.parametrize("seed", range(5))
def test_a_tree_finds_what_a_plain_search_finds(seed):
    chance = random.Random(seed)
    for _ in range(150):
        tags = chance.choices(["p", "div", "a", "li", "meta", "/p", "/div"], k=chance.randint(0, 8))
        source = chance.choice(["", "<!doctype html>"]) + "".join(
            f"<{tag} {' '.join(chance.sample(ATTRIBUTES, 2))}>{number}" for number, tag in enumerate(tags)
        )
        selector = ", ".join(chance.sample(SELECTORS, chance.randint(1, 4)))
        plain = [node.html for node in LexborHTMLParser(source).css(f":is({selector})")]
        assert [node.html for node in Tree(source).css(selector)] == plain, (source, selector)
