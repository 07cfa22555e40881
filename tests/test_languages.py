"""A topic as it was typed, in any language. The texts are model-written."""

import json
import random

import pytest

from benchmarks.replay import Replay, Setup
from benchmarks.webs import SHARED, load_web
from focuscrawl.core.records import Document
from focuscrawl.focus.text.language import Language
from focuscrawl.focus.text.queries import Queries
from focuscrawl.focus.text.translation import translations
from focuscrawl.focus.text.word_vectors import languages_with_vectors
from focuscrawl.seeding import find_seeds, mediawiki
from focuscrawl.topics.topic import load_topic
from focuscrawl.web.language import detect_language
from tests.conftest import needs
from tests.search_services import Wiki, article, as_json, parameters, searxng
from tests.sites import mixed_site, page, prose
from tests.test_judge import learner_of, mentions, texts, verdicts

NORWEGIAN = {
    "musikk": "Musikk er viktig for mange. Bandet spilte musikk hele kvelden, og publikum sang med på hver sang. "
    "Etter konserten snakket vi om musikk, gitarer og det nye albumet.",
    "skatt": "Kommunen sender ut skatteoppgjøret i juni, og mange får penger tilbake. Banken anbefaler at du "
    "betaler ned på lånet før renten stiger igjen til høsten.",
    "suppe": "Kok potetene og gulrøttene i en stor gryte med litt salt. Server suppen varm med brød og smør, "
    "og sett resten i kjøleskapet til middag neste dag.",
}
SPANISH = "La bicicleta es un medio de transporte barato, y cada año más personas la usan para ir al trabajo. "
SOMALI = (
    "Magaalada waxaa laga dhisay suuq cusub oo ay dadku ka iibsadaan khudaar iyo hilib subax kasta. "
    "Ardayda dugsiga waxay bartaan xisaab iyo taariikh, kadibna guriga ayay ku noqdaan galabtii."
)


def norwegian_site():
    pages = {f"/{n}": f"<title>Side {n}</title><p>{text}</p>" for n, text in enumerate(NORWEGIAN.values())}
    links = "".join(f'<a href="{path}">Les mer</a> ' for path in pages)
    return {"/": f"<p>Velkommen til sidene våre, der vi skriver om litt av hvert fra bygda.</p>{links}", **pages}


def test_the_promised_languages_have_vectors():
    promised = "id ms no sv da fr pt it nl pl ru ar hi zh ko en de es ja tr"
    assert set(promised.split()) <= set(languages_with_vectors()) and len(languages_with_vectors()) >= 25


@pytest.mark.parametrize(
    ("word", "target", "match"),
    [("milk", "id", "susu"), ("sepeda", "no", "sykkel"), ("economy", "ko", "경제"), ("音楽", "en", "music")],
)
def test_a_word_is_carried_into_another_language(word, target, match):
    assert next(found for found in translations([word], target, {})[0].phrases if found != word) == match


@pytest.mark.parametrize(("word", "target"), [("sykling", "en"), ("Python", "de"), ("HIV", "no"), ("musikk", "no")])
def test_a_doubtful_match_a_name_and_a_word_at_home_are_not_carried(word, target):
    assert not [phrase for found in translations([word], target, {}) for phrase in found.phrases]


def test_the_topic_is_carried_into_the_seeds_language_and_says_so_once(user, serve):
    site = serve(norwegian_site())
    ran = user.crawl(site, topic="music")
    assert ran.paths == ["/0"] and ran.err.count("Reading the topic in 'no' as: musikk") == 1
    assert "Reading the topic" not in user.crawl(site, topic="music").err


def test_the_users_own_words_for_a_language_replace_the_found_ones(user, serve):
    user.write("seeds/mine/topic.toml", '[words]\nen = ["music"]\nno = ["suppe", "gryte"]\n')
    ran = user.crawl(serve(norwegian_site()), topic="mine")
    assert ran.paths == ["/2"] and "Reading the topic" not in ran.err


@pytest.mark.parametrize("languages", [None, "no", "any"])
def test_other_languages_get_the_topic_only_when_they_are_named(user, serve, languages):
    other = serve(norwegian_site())
    ran = user.crawl(serve({"/": page("finance", 0, [f"{other.url}/"])}), topic="music", languages=languages)
    assert ("in 'no' as: musikk" in ran.err) == bool(languages) and (ran.paths == ["/0"] or not languages)


def test_little_is_spent_on_a_language_that_is_not_collected(user, serve):
    def in_spanish(request):
        return f"<p>{' '.join(random.Random(request.path).choices(SPANISH.split(), k=150))} Birds birds birds.</p>"

    links = [(f"/{code}/{n}", "birds") for code in ("es", "en") for n in range(25)]
    english = {f"/en/{n}": page("birds", n) for n in range(25)}
    site = serve({"/": page("finance", 0, links), **english, "*": in_spanish})
    assert len(user.crawl(site, languages="en", budget=33, settings={"CONCURRENT_REQUESTS": 1}).items) == 25


def test_a_crawl_that_finds_nothing_names_the_pages_language(user, serve):
    assert "The pages' languages: no 4." in user.crawl(serve(norwegian_site()), topic="dosimetry").err


@pytest.mark.parametrize(
    ("topic", "text", "counts"),
    [
        ("vitamin A", "Carrots have vitamin A in them", True),
        ("vitamin A", "Take a vitamin a day", False),
        ("vitamin D", "Oranges have vitamin C", False),
        ("C++", "Written in C", False),
        ("C++", "Written in C++", True),
        ("type 2 diabetes", "She has type 1 diabetes", False),
        ("AIDS", "Hearing aids are small", False),
        ("AIDS", "The AIDS epidemic", True),
        ("IT", "Call the IT desk about it", True),
        ("HIV", "Tests for hiv", True),
        ("plumless", "A buckeroo", False),  # These two share a CRC-32.
    ],
)
def test_letters_numbers_symbols_and_acronyms_count_as_typed(topic, text, counts):
    assert mentions(topic, text) == counts


def test_pages_on_a_sibling_of_the_topic_are_left_out():
    pages = [f"{prose('cooking', n)} {f'Take vitamin {letter} daily. ' * 4}" for n, letter in enumerate("DDDDCCCC")]
    found = verdicts(learner_of(load_topic("vitamin D")), pages + texts("finance", 10))
    assert found == [True] * 4 + [False] * 14


def test_not_and_and_only_ever_take_pages_away():
    web, topic, narrower = "gimp", "farger", ["farger NOT lag", "farger AND filter", "farger AND filter NOT kurver"]
    needs((SHARED / "webs").is_dir(), "../shared/webs")
    stored = load_web(web)

    def collection(words):
        crawl = Replay({"web": web, "topic": words, "labels": [], "examples": []}, Setup("bfs"), stored)
        crawl.learner.sources = None  # So that every topic meets the same pages.
        for _ in range(150):
            crawl.fetch(crawl.pop())
        crawl.relearn()
        return {identity for identity, score in crawl.scores.items() if score >= 0.5}

    whole, parts = collection(topic), list(map(collection, narrower))
    assert all(part <= whole for part in parts) and any(set() < part < whole for part in parts)


def test_changed_words_judge_the_collection_again_and_leave_labels_and_no_old_model(user, serve, state):
    site = serve(mixed_site(birds=4, others=8))
    user.write("seeds/mine/topic.toml", 'words = ["birds"]')
    user.crawl(site, topic="mine", state=state)
    user.run("label", "mine", f"{site.url}/birds/0", "--off-topic", "--state", state)
    user.run("train", "mine", "--state", state)
    user.write("seeds/mine/topic.toml", 'words = ["bank", "loan"]')
    site.hits.clear()
    ran = user.crawl(topic="mine", state=state)
    assert ran.paths == [f"/finance/{n}" for n in (1, 3, 5, 7)] and not site.paths
    assert [item["score"] for item in user.stored(state, "mine", True).items if "birds/0" in item["url"]] == [0]
    assert "words have changed: 4 stored pages joined the collection, 3 left it" in ran.err
    assert "trained for other words" in ran.err and "have changed" not in user.crawl(topic="mine", state=state).err


def test_topics_of_different_meanings_get_folders_of_their_own(user, serve):
    site = serve({"/": page("birds", 0)})
    for topic in ("birds not banks", "Birds  not banks", "birds NOT banks", "Birds NOT banks"):
        user.crawl(site, topic=topic)
    assert len(list((user.folder / "crawls").iterdir())) == 2 == site.paths.count("/")
    states = [json.loads(user.run("status", t, "--json").out)["state"] for t in ("birds NOT banks", "birds-not-banks")]
    assert states[0] != states[1]


@pytest.mark.parametrize(
    ("text", "declared", "language"),
    [
        ("This paper is about the bicycles of the city and who rides them. " * 6 + SPANISH * 14, "", "es"),
        (SPANISH * 3, "en-US", "es"),
        (SOMALI, "so", "so"),
        (" ".join(NORWEGIAN.values()), "se", "no"),
    ],
    ids=["abstract", "template", "unknown to the detector", "a country's code"],
)
def test_a_pages_language_comes_from_enough_of_it(text, declared, language):
    assert detect_language(text, declared) == language


def test_a_language_with_no_word_list_borrows_none():
    swahili = Language("sw")
    assert swahili.terms("the na baiskeli") == ["the", "na", "baiskeli"] and not swahili.frequency("music")
    assert learner_of().unfetched(Document("", text="na baiskeli", language="sw")).vector.weights.all()


@pytest.mark.parametrize(
    ("word", "editions", "language"),
    [
        ("Sauerteig", {"de": ("Sauerteig", "Sourdough"), "en": ("Sourdough", "")}, "de"),
        ("birøkt", {"no": ("Birøkt", "Beekeeping")}, "no"),
        ("padel", {"sl": ("Padel", "Padel"), "en": ("Padel", "")}, "en"),
    ],
)
def test_a_word_is_searched_in_the_wikipedia_that_has_its_article(serve, monkeypatch, word, editions, language):
    def answer(request):
        if "titles" not in parameters(request.path):
            return Wiki([article("A", "http://wiki.test/A")])(request)
        title, english = editions.get(request.path.split("/")[1], ("", ""))
        found = {"pageid": 1, "title": title, "langlinks": [{"title": english}]} if title else {"missing": True}
        return as_json({"query": {"pages": [found]}})

    wiki = serve({"*": answer})
    monkeypatch.setattr(mediawiki.MediaWiki, "address", lambda self, _: f"{wiki.url}/{self.language}/api.php")
    assert find_seeds(load_topic(word), "wikipedia", "", "test", print).language == language


def test_searxng_gets_its_own_code_for_norwegian(serve):
    service = serve({"*": searxng(["http://a.test/"])})
    find_seeds(load_topic("sykling"), "searxng", service.url, "test", print)
    assert parameters(service.paths[0])["language"] == "nb"


def test_a_topics_own_indonesian_words_are_not_carried_into_malay():
    queries = Queries(topic := load_topic("cycling"), topic.phrases, {"ms", "sv"})
    assert queries.of("ms").phrases == topic.phrases and len(queries.of("sv").phrases) > len(topic.phrases)
