"""A page's own day, authors, title and licence."""

import pytest

from focuscrawl.web.dates import iso_date
from focuscrawl.web.reading import read_document

BODY = "<p>Herons stand in the shallows for hours, and strike when a fish comes near enough.</p>" * 9


def read(top="", head="", after="", url="http://a.test/herons", title="Grey herons", lang="en"):
    article = f"<article><h1>Grey herons</h1>{top}{BODY}</article>"
    source = f"<html lang={lang}><head><title>{title}</title>{head}</head><body>{article}{after}</body></html>"
    return read_document(url, source.encode(), "text/html; charset=utf-8")


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("ru", "14 августа 2020 г."),
        ("en", "14 серпня 2020"),
        ("cs", "14. 8. 2020"),
        ("hr", "14. kolovoza 2020."),
        ("hu", "2020. augusztus 14."),
        ("lt", "2020 m. rugpjūčio 14 d."),
        ("lv", "2020. gada 14. augusts"),
        ("el", "14 Αυγούστου 2020"),
        ("tr", "14 AĞUSTOS 2020"),
        ("ca", "14 d’agost del 2020"),
        ("vi", "ngày 14 tháng 8 năm 2020"),
        ("th", "14 ส.ค. 2563"),
        ("hi", "14 अगस्त 2020"),
        ("ar", "١٤ أغسطس ٢٠٢٠"),
        ("he", "14 באוגוסט 2020"),
        ("ko", "2020. 8. 14."),
        ("ja", "令和2年8月14日"),
        ("ja", "20/08/14"),
        ("id", "14 Ags 2020"),
        ("de", "14.08.20"),
        ("en-us", "8/14/20"),
    ],
)
def test_a_day_is_read_as_its_language_writes_it(language, text):
    assert iso_date(text, language) == "2020-08-14"


@pytest.mark.parametrize("text", ["3 decades 2010", "7 markets 2019", "Version 10.04.12", "2.10.24", "10.11.12.13"])
def test_other_figures_are_no_day(text):
    assert iso_date(text, "en") is None


@pytest.mark.parametrize(
    "top",
    [
        "<p>Last modified 3 May 2022, first published 4 June 2017</p>",
        "<p><b>Aktualisiert:</b> <time datetime=2022-05-03>Mai</time></p><p><time datetime=2017-06-04>Juni</time></p>",
        "<time itemprop=dateModified datetime=2022-05-03></time><time datetime=2017-06-04></time>",
        "<p>Member since <span class=date>3 May 2012</span></p><p class=date>4 June 2017</p>",
        "<div><h3><a href=/o>Egrets of the delta</a></h3><time>3 May 2012</time></div><p>4 June 2017</p>",
        "<p>Posted on <time class=updated datetime=2017-06-04>Sunday</time></p>",
    ],
)
def test_the_day_is_the_pages_own(top):
    assert read(top).provenance.published == "2017-06-04"


def test_an_update_or_a_neighbour_gives_no_day():
    card = "<ul><li><a href=/o>Egrets of the delta</a> <time>3 May 2012</time></li></ul>"
    assert read("<p>Updated 3 May 2022</p>", after=card).provenance.published is None


@pytest.mark.parametrize("path", ["2016/feb/09/x", "20160209/x", "2016/2/9/x", "2016-02-09-x"])
def test_the_urls_day_yields_only_to_a_stated_one(path):
    assert read("<time>3 May 2020</time>", url=f"http://a.test/{path}").provenance.published == "2016-02-09"
    assert read("<p>Published 1 Feb 2016</p>", url=f"http://a.test/{path}").provenance.published == "2016-02-01"


@pytest.mark.parametrize(
    ("top", "head", "author"),
    [
        ("<p>By Ann Reed, Bo van Dam and Émile Roy</p>", "", "Ann Reed; Bo van Dam; Émile Roy"),
        ("<p>By <a href=/a>Ann Reed</a>, <a href=/b>Bo Dam</a></p>", "", "Ann Reed; Bo Dam"),
        ("<p><a rel=author href=/a>ann</a> <a rel=author href=/b>bodam</a></p>", "", "ann; bodam"),
        ("<p>Von Ann Reed und Bo Dam</p>", "", "Ann Reed; Bo Dam"),
        ("<p>By Ann Reed, Marsh Gazette</p>", "", "Ann Reed"),
        ("", "<meta name=author content='Ann Reed &amp; Bo Dam'>", "Ann Reed; Bo Dam"),
        ("", "<meta name=author content='Fish and Wildlife Service'>", "Fish and Wildlife Service"),
        ("", "<meta name=citation_author content='Ruiz Soto, Ana María'>", "Ruiz Soto, Ana María"),
    ],
)
def test_every_author_is_given(top, head, author):
    assert read(top, head).provenance.author == author


@pytest.mark.parametrize(
    ("title", "head"),
    [
        ("Grey herons | Marsh Notes", "<meta property=og:site_name content='Marsh Notes'>"),
        ("Marsh Notes - Grey herons", ""),
        ("Grey herons · Fens", "<meta property=og:title content='Grey herons'>"),
        ("The Wetland Weekly", "<meta property=og:title content='Grey herons'>"),
        ("Marsh Notes", ""),
        ("Fenland", ""),
        ("", ""),
    ],
)
def test_the_title_is_the_pages_own(title, head):
    icon = "<svg><title>Close</title></svg>"
    assert read(head=head, after=icon, title=title, url="http://www.marshnotes.test/h").title == "Grey herons"


def test_terms_for_crawlers_do_not_displace_the_licence():
    licence = "https://creativecommons.org/licenses/by/4.0/"
    rsl = "<link rel=license type=application/rsl+xml href=/terms>"
    assert read(head=rsl, after=f"<footer><a href={licence}>CC</a></footer>").provenance.license == licence
    assert read(head=rsl).provenance.license == "http://a.test/terms"
