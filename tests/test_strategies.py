import zipfile
from itertools import combinations

import numpy as np
import pytest

from focuscrawl.core.errors import FocusError
from focuscrawl.core.records import Tier
from focuscrawl.focus.context import FocusContext
from focuscrawl.focus.learner import Learner
from focuscrawl.focus.memory_crawl import MemoryCrawl
from focuscrawl.focus.strategies import STRATEGIES, ranker_class
from focuscrawl.focus.strategies.support.lattice import concept_lattice
from focuscrawl.focus.strategies.support.layers import OTHER, layers_of
from focuscrawl.focus.text import wordnet
from focuscrawl.topics.topic import load_topic
from tests.conftest import needs
from tests.sites import page, prose
from tests.tiny_web import SITE, TinyCrawl, document

CLASSIC = [name for name in STRATEGIES if name not in ("learned", "bfs", "dfs")]
FOCUSED = [name for name in CLASSIC if ranker_class(name).focused]
BIRDS, COOKING, FINANCE = (prose(subject, 0) for subject in ("birds", "cooking", "finance"))


def needs_wordnet(strategy="sccg"):
    needs(strategy not in ("sccg", "ontology") or wordnet.SYSTEM_FOLDER.is_dir(), "WordNet (wordnet-base)")


class Scene:
    """Pages that are already fetched and judged, and the order in which a strategy would follow their links."""

    def __init__(self, strategy, topic="birds", wordnet_folder=""):
        context = FocusContext(load_topic(topic), wordnet_folder=wordnet_folder)
        self.memory, self.ranker = context.memory, ranker_class(strategy)(context)
        self.crawl = MemoryCrawl(Learner(context, self.ranker))

    @property
    def records(self):
        return {record.url.removeprefix(SITE): record for record in self.crawl.waiting.values()}

    def fetch(self, name, text, hrefs="", on_topic=False, example=False, language="en"):
        fetched = document(name, text, hrefs)._replace(language=language)
        self.crawl.learner.judge.scores = lambda pages: [float(on_topic or example)]  # The test is the judge.
        self.crawl.read(self.crawl.add(fetched.url, Tier.EXAMPLE if example else Tier.SEED), fetched)
        return self

    def scores(self, learn=True):
        if learn:
            list(self.ranker.learn())
        return dict(zip(self.records, self.ranker.score(list(self.records.values())).tolist(), strict=True))

    def order(self, among, learn=True):
        scores = self.scores(learn)
        return " ".join(sorted(among.split(), key=lambda name: -scores[name]))


def test_backlink_takes_the_most_cited_and_breaks_ties_in_discovery_order():
    pages = {"home": (COOKING, "a b c d e"), "a": (FINANCE, "e d"), "e": (BIRDS, ""), "d": (COOKING, "c")}
    assert TinyCrawl("backlink", pages).order("a b c d e") == "a d c e b"


def test_pagerank_prefers_one_link_from_a_central_page_to_two_from_obscure_ones():
    def scene(strategy):
        scene = Scene(strategy).fetch("a", BIRDS, "central twice x").fetch("b", BIRDS, "central twice y")
        return scene.fetch("central", COOKING, "once")

    assert scene("pagerank").order("x y twice once") == "once twice x y"
    assert scene("backlink").order("x y twice once") == "twice x y once"


def test_pagerank_equals_the_textbook_solution():
    graph = {"a": "b c x", "b": "c y", "c": "a x z", "x": "", "y": "", "z": ""}
    scene = Scene("pagerank")
    for name in "abc":
        scene.fetch(name, COOKING, graph[name])
    steps = np.array([[target in (links or "abcxyz") for target in graph] for links in graph.values()], float)
    ranks = np.linalg.matrix_power(0.85 * steps / steps.sum(axis=1, keepdims=True) + 0.15 / 6, 200)[0, 3:]
    scores = np.array([scene.scores()[name] for name in "xyz"])
    ours = 1 + 0.85 * scores / (1 - scores)
    assert ours / ours.sum() == pytest.approx(ranks / ranks.sum(), abs=1e-4)


def test_best_first_goes_by_the_linking_page_and_ignores_anchors():
    scene = Scene("best-first").fetch("off", COOKING, "c=birds").fetch("some", f"{FINANCE} bird", "b")
    assert scene.fetch("on", BIRDS, "a1 a2=birds").order("c b a2 a1") == "a1 a2 b c"


def test_best_first_takes_examples_as_part_of_the_topic():
    scene = Scene("best-first").fetch("p", FINANCE, "b").fetch("q", "heron plumage nest", "a")
    assert scene.order("a b") == "b a"
    assert scene.fetch("example", BIRDS, example=True).order("a b") == "a b"


def path_to_a_target(strategy):
    """Finance leads to cooking and cooking to birds. Four new pages then resemble one layer each."""
    scene = Scene(strategy).fetch("two", FINANCE, "one").fetch("one", COOKING, "target")
    scene.fetch("target", BIRDS, on_topic=True).fetch("nowhere", "granite basalt quartz lava magma")
    list(scene.ranker.learn())
    scene.fetch("like-none", "quartz granite magma basalt", "d").fetch("like-two", prose("finance", 1), "c")
    return scene.fetch("like-one", prose("cooking", 1), "b").fetch("like-target", prose("birds", 1), "a")


def test_layers_count_the_links_before_a_target():
    assert layers_of(list(path_to_a_target("rcg").memory.pages.values())[:4]).tolist() == [2, 1, 0, OTHER]


@pytest.mark.parametrize("strategy", ["context-graph", "rcg"])
def test_context_graphs_follow_off_topic_pages_that_resemble_a_near_layer(strategy):
    assert path_to_a_target(strategy).order("d c b a", learn=False) == "a b c d"
    assert path_to_a_target("best-first").order("d c b a", learn=False) == "a d c b"


def test_autocrawler_learns_which_anchors_pay():
    scene = Scene("autocrawler")
    lessons = " ".join(f"good{n}=gallery bad{n}=archive" for n in range(4))
    scene.fetch("home", COOKING, f"{lessons} b=archive a=gallery c=birds")
    assert scene.order("a b c") == "c b a"
    for n in range(4):
        scene.fetch(f"good{n}", prose("birds", n), on_topic=True).fetch(f"bad{n}", prose("finance", n))
    assert scene.order("a b") == "a b"


def test_autocrawler_gains_keywords_by_feedback():
    scene = Scene("autocrawler").fetch("home", COOKING, "b=ledger a=plumage")
    assert scene.order("a b") == "b a"
    assert scene.fetch("found", BIRDS, on_topic=True).order("a b") == "a b"


def test_autocrawler_tunnels_but_prefers_the_shorter_tunnel():
    scene = Scene("autocrawler").fetch("t1", COOKING, "t2").fetch("t2", COOKING, "deep=birds")
    assert scene.fetch("other", COOKING, "shallow=birds").order("deep shallow") == "shallow deep"
    pages = {"home": (COOKING, "t1 dull"), "t1": (FINANCE, "t2=birds"), "t2": (COOKING, "goal=birds")}
    pages |= {"goal": (BIRDS, ""), "dull": (FINANCE, "")}
    assert TinyCrawl("autocrawler", pages).order("t2 goal dull") == "t2 goal dull"


def test_tic_follows_hubs_of_the_seeds_whose_topic_is_like_theirs():
    scene = Scene("tic").fetch("seed", BIRDS, example=True).fetch("unlike-hub", COOKING, "seed c")
    scene.fetch("no-hub", BIRDS, "b").fetch("like-hub", prose("birds", 1), "seed a")
    assert scene.order("c b a") == "a b c"


def test_tic_makes_found_pages_the_seeds_of_its_next_cycle():
    scene = Scene("tic").fetch("seed", BIRDS, example=True).fetch("no-hub", BIRDS, "b")
    assert scene.fetch("hub", prose("birds", 1), "new a").order("a b") == "b a"
    assert scene.fetch("new", prose("birds", 2), on_topic=True).order("a b") == "a b"


SKOS = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix : <urn:test:> .
:tea a skos:Concept ; skos:prefLabel "tea"@en, "teh"@id ; skos:narrower :oolong .
:oolong skos:prefLabel "oolong"@en . :grey skos:prefLabel "earl grey"@en, "teh bergamot"@id ; skos:broader :tea ."""
OWL = """<?xml version="1.0"?><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
xmlns:owl="http://www.w3.org/2002/07/owl#" xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#">
<owl:Class rdf:about="urn:t#Tea"/><owl:Class rdf:about="urn:t#Oolong"><rdfs:subClassOf rdf:resource="urn:t#Tea"/>
</owl:Class><owl:Class rdf:about="urn:t#EarlGrey"><rdfs:subClassOf rdf:resource="urn:t#Tea"/></owl:Class></rdf:RDF>"""


@pytest.fixture
def tea(user, monkeypatch):
    """tea(file name, content) gives a scene whose topic has that ontology, and no WordNet to fall back on."""
    monkeypatch.chdir(user.folder)

    def scene(name, content):
        user.write(f"seeds/tea/{name}", content)
        return Scene("ontology", "tea", wordnet_folder="missing")

    return scene


@pytest.mark.parametrize(("name", "content"), [("ontology.ttl", SKOS), ("ontology.owl", OWL)], ids=["skos", "owl"])
def test_ontology_finds_pages_by_narrower_concepts_of_the_users_file(tea, name, content):
    scene = tea(name, content).fetch("half-a-label", "the earl of the castle", "d").fetch("none", FINANCE, "e")
    scores = scene.fetch("p", "oolong leaves", "b").fetch("q", "earl grey", "c").fetch("r", "tea pot", "a").scores()
    assert scores["a"] > max(scores["b"], scores["c"])
    assert min(scores["b"], scores["c"]) > 0.1
    assert max(scores["d"], scores["e"]) < 0.001


def test_ontology_uses_the_labels_of_a_pages_language(tea):
    scene = tea("ontology.ttl", SKOS).fetch("p", "secangkir kopi", "b", language="id")
    assert scene.fetch("q", "secangkir teh", "a", language="id").order("b a") == "a b"


def test_ontology_counts_the_source_page_and_the_level(tea):
    scene = tea("ontology.ttl", SKOS).fetch("plain", FINANCE, "p").fetch("leafy", "oolong", "q")
    assert scene.fetch("p", "oolong.", "b").fetch("q", "oolong!", "a").order("b a") == "a b"
    scene = tea("ontology.ttl", SKOS).fetch("top", FINANCE, "p middle").fetch("middle", FINANCE, "q peer")
    assert scene.fetch("p", "oolong", "b").fetch("q", "oolong.", "a").fetch("peer", "oolong!").order("b a") == "a b"


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("ontology.ttl", SKOS[:-30], "not valid"),
        ("ontology.rdf", OWL[:-9], "not valid"),
        ("ontology.ttl", "", "no SKOS concept"),
        ("ontology.jsonld", "{}", "save it as Turtle"),
    ],
    ids=["turtle", "xml", "empty", "json-ld"],
)
def test_a_bad_ontology_is_refused_in_one_line(tea, name, content, complaint):
    with pytest.raises(FocusError, match=f"^.*{name}.*{complaint}.*$"):
        tea(name, content)


@pytest.mark.parametrize(("topic", "text"), [("cycling", "peloton velodrome"), ("hiv", "antiretroviral therapy")])
def test_the_shipped_ontologies_work_without_wordnet(topic, text):
    scene = Scene("ontology", topic, wordnet_folder="missing").fetch("p", COOKING, "b")
    assert scene.fetch("q", text, "a").order("b a") == "a b"


def test_ontology_is_derived_from_wordnet_and_the_seed_documents():
    needs_wordnet()
    scene = Scene("ontology").fetch("p", FINANCE, "c").fetch("q", "zorblax", "b").fetch("r", "parrot cockatoo", "a")
    assert scene.order("a b c") == "a c b"
    assert scene.fetch("example", "bird zorblax", example=True).order("b c") == "b c"


def test_sccg_places_pages_by_wordnet_similarity_to_the_core_concepts():
    needs_wordnet()
    scene = Scene("sccg", "automobile")
    for n, own in enumerate(("magnet copper", "magnet copper", "violin", "tulip")):
        scene.fetch(f"found{n}", f"automobile highway gasoline {own}", on_topic=True)
    scene.fetch("unrelated", COOKING, "c").fetch("synonyms", "motorcar freeway petrol", "b")
    scores = scene.fetch("same", "automobile highway gasoline", "a2 a1=automobile").scores()
    assert scene.order("c b a2 a1") == "a1 a2 b c"
    assert scores["b"] > 0.5 > 0.1 > scores["c"]


def test_the_lattice_holds_exactly_the_closed_sets_up_to_its_bound():
    pages = [frozenset(range(6)) - {n} for n in range(6)]
    closed = {frozenset.intersection(*group) for size in range(1, 6) for group in combinations(pages, size)}
    concepts = concept_lattice(pages, 100)
    assert {concept.intent for concept in concepts} == closed
    assert all(concept.extent == frozenset(range(6)) - concept.intent for concept in concepts)
    assert len(concept_lattice([frozenset(range(40)) - {n} for n in range(40)], 50)) == 50


@pytest.mark.parametrize("strategy", FOCUSED)
def test_a_bare_word_leads_from_an_off_topic_seed_to_the_topic(strategy):
    needs_wordnet(strategy)
    pages = {"home": (COOKING, "off on"), "off": (FINANCE, "on x1 x2"), "on": (BIRDS, "y1 y2")}
    pages |= {"y1": (prose("birds", 1), "y3"), "y2": ("", ""), "x1": (prose("finance", 1), "")}
    order = TinyCrawl(strategy, pages, on_topic="on y1", off_topic="home off x1 y2").order("x1 x2 y1 y2 y3").split()
    assert order[3:] == ["x1", "x2"]


@pytest.mark.parametrize("strategy", FOCUSED)
def test_links_keep_their_order_when_their_pages_leave_the_memory(strategy):
    needs_wordnet(strategy)
    scene = Scene(strategy).fetch("old-off", FINANCE, "b").fetch("old-on", BIRDS, "a", on_topic=True)
    scene.memory.pages.clear()
    assert all(0 <= score <= 1 for score in scene.scores().values())
    scene.fetch("off", prose("finance", 1)).fetch("on", prose("birds", 1), on_topic=True)
    assert scene.order("b a") == "a b"


def test_wordnet_is_found_in_nltks_archive(tmp_path, monkeypatch):
    needs_wordnet()
    (tmp_path / "corpora").mkdir()
    with zipfile.ZipFile(tmp_path / "corpora" / "wordnet.zip", "w") as archive:
        for name in ("index.noun", "data.noun", "noun.exc"):
            archive.write(wordnet.SYSTEM_FOLDER / name, f"wordnet/{name}")
    monkeypatch.setattr(wordnet, "SYSTEM_FOLDER", tmp_path / "missing")
    monkeypatch.setenv("NLTK_DATA", str(tmp_path))
    nouns = wordnet.open_wordnet()
    assert nouns.synset(nouns.senses("Geese")[0]).lemmas == ("goose",)


def test_a_damaged_wordnet_is_refused(tmp_path):
    for name in ("index.noun", "data.noun", "noun.exc"):
        (tmp_path / name).write_text("entity n 1 1 ~ 1 1 00001740")
    with pytest.raises(FocusError, match=r"damaged.*wordnet-base"):
        wordnet.open_wordnet(str(tmp_path))


def test_a_crawl_without_wordnet_says_how_to_get_it(user, serve):
    site = serve()
    ran = user.crawl(site, strategy="sccg", settings={"FOCUS_WORDNET": "missing"}, check=False)
    ran.assert_refused("wordnet-base", "FOCUS_WORDNET")
    assert not site.hits


def test_a_crawl_resumes_under_another_strategy(user, serve):
    needs_wordnet()
    pages = {"/": page("cooking", 0, ["/off", "/on"]), "/off": page("finance", 0, [f"/f{n}" for n in range(6)])}
    pages["/on"] = page("birds", 0, [f"/b{n}" for n in range(3)])
    site = serve(pages | {f"/b{n}": page("birds", n + 1) for n in range(3)})
    settings = {"CONCURRENT_REQUESTS": 1, "FOCUS_SITEMAPS": False}
    user.crawl(site, strategy="backlink", budget=3, settings=settings)
    ran = user.crawl(site, strategy="sccg", budget=3, settings=settings)
    assert site.paths == ["/", "/off", "/on", "/b0", "/b1", "/b2"]
    assert ran.paths == ["/b0", "/b1", "/b2", "/on"]
