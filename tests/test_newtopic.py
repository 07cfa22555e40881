import tomllib

import pytest

from focuscrawl.focus.text.wordnet import SYSTEM_FOLDER
from focuscrawl.seeding.folder import TopicDraft, write_folder
from focuscrawl.topics.topic import load_topic
from tests.conftest import needs
from tests.search_services import Wiki, article
from tests.sites import Answer, page


@pytest.fixture
def wiki(serve):
    site = serve({f"/{name}": page("birds", name) for name in ("Bird", "Heron")})
    site.pages["*"] = Wiki(
        [
            article("Bird", f"{site.url}/Bird", "Birds have plumage and lay eggs.", [f"{site.url}/own"]),
            article("Larry\x1b[2J Bell", f"{site.url}/Larry", "A basketball player.\x07", ["http://nba.test/"]),
            article("Heron", f"{site.url}/Heron", "A wader with grey plumage."),
        ]
    )
    return site


@pytest.fixture
def newtopic(user, wiki, monkeypatch):
    monkeypatch.chdir(user.folder)
    return lambda *words, **options: user.run("newtopic", "-s", f"FOCUS_SEARCH_URL={wiki.url}", *words, **options)


def test_ticked_results_and_keywords_make_a_topic_that_crawls(user, wiki, newtopic):
    needs(SYSTEM_FOLDER.is_dir(), "WordNet (wordnet-base)")
    ran = newtopic("Birds", stdin="1,9\n1 3\n1\n")
    assert "'9' is not a number or a range between 1 and 3" in ran.out
    assert "passerine" in ran.out and "basketball" not in ran.out.partition("on topic?")[2]
    assert "\x1b" not in ran.out and "\x07" not in ran.out
    topic = load_topic("birds")
    assert topic.words == {"en": ("Birds", "plumage")}
    assert topic.seeds == topic.example_urls == (f"{wiki.url}/Bird", f"{wiki.url}/Heron")
    assert user.crawl(budget=2, settings={"FOCUS_SITEMAPS": False}).paths == ["/Bird", "/Heron"]


def test_without_prompts_only_a_title_that_names_the_topic_is_an_example(user, wiki, newtopic):
    ran = newtopic("birds", "--yes", "-s", "FOCUS_CONTACT=me@birds.test", "-s", "FOCUS_WORDNET=missing", stdin="all\n")
    assert "?" not in ran.out and "wordnet-base" in ran.err
    topic = load_topic("birds")
    assert topic.example_urls == (f"{wiki.url}/Bird",)
    assert topic.seeds == (f"{wiki.url}/Bird", f"{wiki.url}/Larry", f"{wiki.url}/Heron", "http://nba.test/")
    assert tomllib.loads((user.folder / "seeds/birds/topic.toml").read_text()) == {
        "format": 1,
        "words": {"en": ["birds"]},
    }
    assert wiki.hits[0].headers["User-Agent"].endswith("(+me@birds.test)")


def test_options_answer_the_prompts(wiki, newtopic):
    newtopic("fugler", "--words", "fugl, hegre", "--language", "nb-NO", "--pick", "3", "--keywords", "none")
    topic = load_topic("fugler")
    assert (topic.words, topic.example_urls) == ({"no": ("fugl", "hegre")}, (f"{wiki.url}/Heron",))


def test_no_search_contacts_nothing_and_a_name_stays_inside_seeds(user, wiki, newtopic):
    newtopic("../sourdough baking", "--no-search")
    assert not wiki.hits
    assert [path.name for path in user.folder.iterdir()] == ["seeds"]
    assert load_topic("sourdough baking").phrases == ("../sourdough baking", "sourdough")


def test_an_existing_folder_is_left_alone(user, wiki, newtopic):
    mine = user.write("seeds/Sea_birds/topic.toml", "mine")
    newtopic("sea_BIRDS", "--yes", check=False).assert_refused("seeds/Sea_birds already exists")
    assert mine.read_text() == "mine" and not wiki.hits


def test_a_failed_search_writes_nothing(user, wiki, newtopic):
    wiki.pages["*"] = Answer(status=500)
    newtopic("birds", check=False).assert_refused("HTTP 500", "--no-search", "-a seeds=")
    assert not (user.folder / "seeds").exists()


@pytest.mark.parametrize(
    ("words", "complaint"),
    [(["!!"], "at least one word"), (["birds", "--language=english"], "language"), (["birds", "--pick=3-1"], "range")],
)
def test_bad_input_gets_one_line(user, newtopic, words, complaint):
    newtopic(*words, check=False).assert_refused(complaint)
    assert not (user.folder / "seeds").exists()


def test_any_text_stays_a_word_in_the_topic_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = ['a"]', "back\\slash", "the \u201cbest\u201d bird 🐦"]
    write_folder(tmp_path / "seeds" / "odd", TopicDraft(words, "en", suggestions=['x\nlanguages = ["de"]']))
    topic = load_topic("odd")
    assert (list(topic.phrases), topic.languages) == (words, ())
