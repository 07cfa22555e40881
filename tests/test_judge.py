"""The judge's scale and its languages, on model-written texts."""

import os
from importlib.util import find_spec

import numpy as np
import pytest

from focuscrawl.api import default_options
from focuscrawl.config.arguments import STORED_DEFAULTS
from focuscrawl.core.records import Document, Link, UrlRecord
from focuscrawl.focus import evidence
from focuscrawl.focus.judging.sections import mentions_of
from focuscrawl.focus.learner import PARKED
from focuscrawl.focus.text.analysis import analyse_link
from focuscrawl.learning.restoring import build_learner
from focuscrawl.topics.topic import Topic
from tests.conftest import needs
from tests.sites import page, prose

BIRDS = Topic("birds", {"": ("birds",)})


def learner_of(topic=BIRDS, **choices):
    return build_learner(topic, STORED_DEFAULTS | choices, default_options(), None, print)


def verdicts(learner, texts, tags=None):
    pages = []
    for number, text in enumerate(texts, 1):
        document = Document(f"http://a.test/{number}", text=text, language="en")
        document = document._replace(sections=tags[number - 1]) if tags else document
        pages.append(learner.page_of(UrlRecord(number, document.url, "a.test"), document, np.zeros(0, int)))
    learner.observe(pages)
    learner.learn_now()
    return [page.score >= 0.5 for page in pages]


def mentions(topic, text, language="en"):
    learner = learner_of(Topic(topic, {"": (topic,)}))
    return mentions_of(learner.unfetched(Document("", text=text, language=language)), learner.context.queries).mentions


def texts(subject, count):
    return [prose(subject, number) for number in range(count)]


def unnamed(text):
    return " ".join(word for word in text.split() if not word.lower().startswith("bird"))


@pytest.mark.parametrize("size", [1, 5, 60])
def test_the_scale_is_absolute(size):
    assert all(verdicts(learner_of(), texts("birds", size)))
    assert not any(verdicts(learner_of(), texts("cooking", size) + texts("finance", size)))


def test_a_stray_mention_or_a_stray_page_changes_nothing():
    assert not any(
        verdicts(learner_of(), [*texts("finance", 30), *texts("cooking", 30), prose("cooking", "x", 900) + " bird"])
    )
    assert verdicts(learner_of(), [*texts("birds", 40), prose("finance", 1)]) == [True] * 40 + [False]


def test_meaning_finds_pages_that_never_use_the_topics_word():
    quiet = [unnamed(prose("birds", f"q{n}")) for n in range(5)]
    assert verdicts(learner_of(), quiet + texts("cooking", 20)) == [True] * 5 + [False] * 20


def test_examples_alone_can_define_a_topic():
    learner = learner_of(Topic("my project", {"": ("my project",)}))
    learner.add_examples([Document("", text=prose("finance", f"e{n}"), language="en") for n in range(3)], on_topic=True)
    assert verdicts(learner, texts("finance", 10) + texts("cooking", 20)) == [True] * 10 + [False] * 20


def test_words_to_avoid_and_off_topic_examples_count():
    roasts = [f"Roast the bird. {prose('cooking', n)} {'Roast birds. ' * 6}" for n in range(9)]
    crawl, expected = texts("birds", 8) + roasts[:6], [True] * 8 + [False] * 6
    assert any(verdicts(learner_of(), crawl)[8:])
    assert verdicts(learner_of(Topic("birds", BIRDS.words, avoid={"": ("roast",)})), crawl) == expected
    learner = learner_of()
    learner.add_examples([Document("", text=text, language="en") for text in roasts[6:]], on_topic=False)
    assert verdicts(learner, crawl) == expected


def test_a_barren_path_is_parked_until_a_good_page_links_to_it():
    learner = learner_of()
    analysed = analyse_link(Link("http://a.test/x", "birds"))
    barren = evidence.with_link(None, analysed, 0, evidence.Referrer(UrlRecord(1, "", "", barren=6), 0.1, 1, 5))
    revived = evidence.with_link(barren, analysed, 0, evidence.Referrer(UrlRecord(2, "", "", barren=6), 0.9, 2, 5))
    parked, queued = learner.priorities([barren, revived])
    assert 0 < parked < PARKED < queued


@pytest.mark.parametrize(
    ("word", "language", "text"),
    [
        ("cycling", "en", "She cycled home"),
        ("bersepeda", "id", "Sepedanya rusak di jalan"),
        ("sykkel", "no", "Årets sykkelritt starter i morgen"),
        ("sykkel", "no", "Han kjøpte en terrengsykkel"),
        ("Fahrrad", "de", "Der Fahrradweg ist neu"),
        ("велосипед", "ru", "Мы катались на велосипедах"),
        ("自行车", "zh", "他每天骑自行车上班"),
        ("自転車", "ja", "毎日自転車で通勤します"),
        ("จักรยาน", "th", "ฉันขี่จักรยานไปทำงาน"),
        ("साइकिल", "hi", "मेरी साइकिल नई है"),
    ],
)
def test_the_topics_word_is_found_in_any_language(word, language, text):
    assert mentions(word, text, language) >= 1 and mentions(word, text[:2], language) == 0


def test_a_topic_can_keep_only_some_languages(user, serve):
    norwegian = "<p>Sykling er en fin måte å komme seg til jobben på, og mange velger sykkel selv om det er vinter.</p>"
    english = "<p>Cycling is a fine way of getting to work, and many people keep cycling even in the winter.</p>"
    user.write("seeds/mine/topic.toml", 'words = ["sykling", "sykkel", "cycling"]\nlanguages = ["nb"]\n')
    ran = user.crawl(serve({"/": page("finance", 0, ["/no", "/en"]), "/no": norwegian, "/en": english}), topic="mine")
    assert [(item["url"][-3:], item["language"]) for item in ran.items] == [("/no", "no")]


def test_embeddings_reach_a_topic_whose_word_never_appears(user, serve):
    needs(find_spec("onnxruntime") and find_spec("huggingface_hub"), "the semantic extra")
    from huggingface_hub import try_to_load_from_cache

    tokenizer = try_to_load_from_cache(default_options().focus_semantic_model, "tokenizer.json")
    needs(tokenizer, "the embedding model in the local cache")
    bird_pages = {
        "Owls": "Owls hunt at night. Their soft feathers let them fly without a sound, and they nest in hollow trees.",
        "Swallows": "Swallows migrate south each autumn, and return in spring to build nests of mud under the eaves.",
        "Herons": "Herons are wading birds. They stand still in shallow water and strike at fish with a long beak.",
    }
    pages = {f"/{name}": f"<title>{name}</title><p>{text}</p>" for name, text in bird_pages.items()}
    others = ("Taxes", "Concrete", "Jazz", "Algebra", "Insurance", "Trains", "Soup", "Chess", "Plumbing", "Elections")
    links = [(f"/{name}", name) for name in (*others, *bird_pages)]
    site = serve({"/": page("cooking", 0, links), "*": lambda request: page("finance", request.path), **pages})
    settings = {"FOCUS_SEMANTIC_MODEL": os.path.dirname(tokenizer)}
    ran = user.crawl(site, topic="songbird, seabird", semantic=1, budget=5, settings=settings)
    assert set(pages) <= set(site.paths) and set(ran.paths) <= set(pages)


def test_one_good_page_does_not_vouch_for_a_tiny_site():
    others = [
        "Simmer the lentils for half an hour in spring water, and keep the soup warm.",
        "The council tax is due in spring, and the office will keep a record for the village.",
        "The village hall is warm again after a year of repairs to its water pipes.",
        "Our choir meets for an hour each week in the hall, and will record a concert this year.",
    ]
    good = "Birds return to the village in spring. Keep water out for the birds, and count each bird that you see."
    assert verdicts(learner_of(), [good, *others, "Soup, tax, hall, choir"]) == [True] + [False] * 5


@pytest.mark.parametrize(("wanted", "avoided"), [("cycling", "cycle"), ("organ", "organic"), ("organic", "organ")])
def test_a_word_to_avoid_is_kept_apart_from_a_topic_word_with_its_stem(wanted, avoided):
    learner = learner_of(Topic("t", {"": (wanted,)}, {"": (avoided,)}))
    pages = [learner.unfetched(Document("", text=f"{word} " * 3, language="en")) for word in (wanted, avoided)]
    assert [bool(page.ruled_out) for page in pages] == [False, True]


@pytest.mark.parametrize(("word", "is_cooking"), [("cuisine", True), ("music", False)])
def test_a_subject_is_known_by_its_words_where_no_page_names_it(word, is_cooking):
    pages = texts("cooking", 12) + texts("finance", 30)
    assert verdicts(learner_of(Topic(word, {"": (word,)})), pages) == [is_cooking] * 12 + [False] * 30


@pytest.mark.parametrize(
    ("topic", "word", "counts"),
    [("astronomy", "astronomers", True), ("cryptography", "cryptographic", True), ("pottery", "Potter", False)],
)
def test_words_derived_from_the_topics_count(topic, word, counts):
    assert bool(mentions(topic, word)) == counts


def test_a_tag_with_one_word_of_the_topic_is_not_enough_if_its_pages_lack_the_others():
    learner = learner_of(Topic("bird migration", {"": ("bird migration",)}))
    crawl = texts("birds", 6) + texts("finance", 20) + texts("cooking", 20)
    tags = [("nature",)] * 6 + [("migration",)] * 20 + [("food",)] * 20
    assert verdicts(learner, crawl, tags) == [True] * 6 + [False] * 40
