"""Listings, templates and a site's own filing."""

import random

import pytest

from focuscrawl.core.records import Document
from focuscrawl.topics.topic import load_topic
from focuscrawl.web.locating.listing_urls import Shape, listing_url
from focuscrawl.web.template import for_judging, for_reading, sample_of, template_of
from tests.blog import TAGLINE, blog
from tests.sites import page, prose
from tests.test_judge import learner_of, verdicts

SUBJECTS = ["cooking", "finance", "finance", "cooking", "birds"] * 12
BIRD_POSTS = sorted(f"/post/{n}" for n, subject in enumerate(SUBJECTS) if subject == "birds")


def test_a_section_is_followed_to_its_end_and_neither_listings_nor_the_template_are_exported(user, serve, state):
    site = serve(blog(SUBJECTS, teasers=False))
    ran = user.crawl(site, budget=22, state=state)
    assert ran.paths == BIRD_POSTS and "12 on topic" in ran.err
    assert all(
        item["role"] == "content" and item["title"] == f"Day {item['url'].rpartition('/')[2]}" for item in ran.items
    )
    assert not any(TAGLINE in item["text"] for item in ran.items)
    roles = {item["url"].removeprefix(site.url): item["role"] for item in user.stored(state, off_topic=True).items}
    assert roles["/"] == roles["/tag/birds/page/3/"] == "listing"
    assert "/tag/" not in user.run("search", "birds", "nest", "--limit", 50, "--state", state).out
    widened = set(user.crawl(site, budget=1, listings=1, state=state).paths)
    assert {"/tag/birds/", "/tag/birds/page/3/"} <= widened and "/tag/finance/" not in widened


def test_without_a_section_teasers_choose_the_posts_and_the_tagline_makes_none_on_topic(user, serve):
    site = serve(blog(SUBJECTS, lambda *_: []))
    early = user.crawl(site, budget=30).paths  # For 60 posts, of which 12 are on birds.
    assert len(early) >= 9 and set(early) <= set(BIRD_POSTS)
    assert user.crawl(site).paths == BIRD_POSTS and len(site.paths) == len(site.pages)


def test_tag_pages_that_show_the_same_posts_are_soon_dropped(user, serve):
    site = serve(
        blog(
            SUBJECTS,
            lambda number, _: [f"word{chr(97 + n % 26)}{chr(97 + n // 26)}" for n in range(200)] if number < 3 else [],
        )
    )
    assert user.crawl(site, budget=45).paths == BIRD_POSTS
    assert sum(path.startswith("/tag/") for path in site.paths[: max(map(site.paths.index, BIRD_POSTS))]) <= 15


def test_an_example_that_is_a_listing_asks_for_listings(user, serve):
    site = serve(blog(SUBJECTS))
    assert {"/tag/birds/", "/tag/birds/page/2/"} <= set(
        user.crawl(site, examples=f"{site.url}/tag/birds/", budget=25).paths
    )


def test_short_posts_under_a_long_template_are_no_duplicates(user, serve):
    notice = f"<p>{prose('finance', 'notice', 1500)}</p>"
    pages = {f"/{n}": f"<title>Post {n}</title><p>{prose('birds', n, 30)}</p>{notice}" for n in range(6)}
    items = user.crawl(serve({"/": page("cooking", 0, list(pages)), **pages})).items
    assert sorted(item["text"] for item in items) == sorted(prose("birds", n, 30) for n in range(6))


def test_word_vectors_lead_to_a_topic_before_its_first_page(user, serve):
    anchors = ("mortgage", "plumbing", "chess", "soup", "elections", "algebra", "concrete", "jazz", "parrots", "owls")
    site = serve(
        {
            "/": page("cooking", 0, [(f"/{n}", anchor) for n, anchor in enumerate(anchors)]),
            "*": lambda r: page("finance", r.path),
        }
    )
    user.crawl(site, budget=3)
    assert sorted(site.paths) == ["/", "/8", "/9"]


def test_a_crawl_that_finds_nothing_on_one_host_moves_to_another(user, serve):
    barren, rich = serve(blog(["cooking", "finance"] * 100, lambda *_: [])), serve(blog(SUBJECTS))
    hub = serve({"/": page("finance", 0, [(f"{barren.url}/", "birds"), (f"{rich.url}/", "a site")])})
    assert user.crawl(hub, budget=40, settings={"CONCURRENT_REQUESTS": 1}).paths == BIRD_POSTS


@pytest.mark.parametrize(
    ("path", "shape", "series", "number"),
    [
        ("/tag/jazz/3/", Shape.SECTION, "/tag/jazz", 3),
        ("/category/a/b/page/2.html", Shape.SECTION, "/category/a/b", 2),
        ("/?cat=7&paged=2", Shape.SECTION, "?cat=7", 2),
        ("/search/label/Jazz?updated-max=2020-01-01&max-results=7", Shape.SECTION, "/search/label/jazz", 2020),
        ("/wiki/Category:Birds", Shape.SECTION, "/wiki/category:birds", 0),
        ("/2019/05/", Shape.ARCHIVE, "/2019/05", 0),
        ("/page/4/", Shape.ARCHIVE, "", 4),
        ("/tags/", Shape.INDEX, "/tags", 0),
        ("/2019/05/a-post/", Shape.OTHER, "/2019/05/a-post", 0),
        ("/2019/05/42/", Shape.OTHER, "/2019/05/42", 0),
        ("/2019/05/1984/", Shape.OTHER, "/2019/05/1984", 0),
        ("/archives/a-post.html", Shape.OTHER, "/archives/a-post", 0),
    ],
)
def test_url_conventions(path, shape, series, number):
    assert listing_url(f"http://a.test{path}")[:3] == (shape, f"a.test{series}", number)


@pytest.mark.parametrize("seed", range(20))
def test_a_template_never_takes_a_pages_own_lines_or_a_lone_heading(seed):
    chance, header = random.Random(seed), prose("finance", "header", 20)
    owns = [[prose("birds", (seed, n, k), 20) for k in range(2)] for n in range(chance.randint(3, 30))]
    documents = [
        Document("", title=f"Part {n} - Site", text=f"{header}\n{a}\nExamples\n{b}\nHome\nAbout")
        for n, (a, b) in enumerate(owns)
    ]
    template = template_of([sample_of(document) for document in documents])
    for n, (document, (a, b)) in enumerate(zip(documents, owns, strict=True)):
        assert for_judging(document, template)[3:5] == (f"Part {n}", f"{a}\n{b}")
        assert for_reading(document, template).text == f"{a}\nExamples\n{b}"


def test_a_pair_of_words_does_not_drift_to_one_of_them():
    def manual(subject, words, count):
        return [f"{prose(subject, n)} {words} {prose(subject, -n - 1)} {words} {words}" for n in range(count)]

    pages = (
        manual("finance", "expression", 25) + manual("cooking", "table", 25) + manual("birds", "regular expression", 4)
    )
    assert verdicts(learner_of(load_topic("regular expressions")), pages) == [False] * 50 + [True] * 4
