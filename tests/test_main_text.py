"""What belongs to a page's main text, and what does not."""

import pytest

from focuscrawl.web.reading import read_document
from focuscrawl.web.template import for_reading, sample_of, template_of
from tests.sites import prose


def paragraphs(seed, count=3):
    return "".join(f"<p>{prose('birds', f'{seed}{n}', 70)}</p>" for n in range(count))


def read(body, path="x"):
    markup = f"<title>Herons</title><nav><a href=/>Home</a></nav>{body}<footer>Small print</footer>"
    return read_document(f"http://a.test/{path}", markup.encode(), "text/html; charset=utf-8")


def story(inside, seed="a"):
    return f"<main><article><h1>Herons</h1>{paragraphs(seed)}{inside}{paragraphs(seed + 'end', 1)}</article></main>"


KEPT = "Is the hide open in winter?"
BODY = f"<div class=entry-content>{paragraphs('body', 6)}</div>"
PAGES = {
    "standfirst": f"<article><h1>Herons</h1><div class=dek>{KEPT}</div>{BODY}</article>",
    "standfirst in a header": f"<article><h1>Herons</h1><header><p>{KEPT}</p></header>{BODY}</article>",
    "after an advert": f"<article>{BODY}<div class=ad>Buy</div><div class=entry-content><p>{KEPT}</p></div></article>",
    "product": f"<main><div><h1>Scope</h1><div><div>{KEPT}</div></div></div><div>{paragraphs('p', 6)}</div></main>",
    "question": story(f"<div><button aria-expanded=false>{KEPT}</button><div>Yes.</div></div>"),
    "answer": story(f"<h3><button aria-expanded=false>Hours</button></h3> <div style='display:none'>{KEPT}</div>"),
    "tab": story(f"<div role=tabpanel hidden><p>{KEPT}</p></div>"),
    "slug": story(f"<div id=social-life-of-herons><h2>Social life of herons</h2><p>{KEPT}</p></div>"),
    "table caption": story(f"<table><caption><span class=caption-text>{KEPT}</span></caption><tr><td>1</table>"),
    "code caption": story(f"<figure><figcaption>{KEPT}</figcaption><pre>open = True</pre></figure>"),
    "around a subsection": f"<div><div><h1>Herons</h1></div><p>{KEPT}</p><div>{paragraphs('s')}</div></div>",
    "last list": f"<article><h1>Herons</h1>{paragraphs('l')}<ul><li>{KEPT}</li></ul></article>",
}


@pytest.mark.parametrize("name", PAGES)
def test_main_text_is_kept(name):
    text = read(PAGES[name]).text
    assert KEPT in text and "Small print" not in text


@pytest.mark.parametrize(
    "furniture",
    [
        "<table class='box-Unreferenced ambox'><tr><td>Stray words</td></tr></table>",
        "<table class='infobox biota'><tr><th>Order</th><td>Stray words</td></tr></table>",
        "<div role=note class=hatnote>Stray words</div>",
        "<figure><img src=a.jpg><figcaption>Stray words</figcaption></figure>",
        "<button>Stray words</button>",
        "<div hidden><p>Stray words</p></div>",
        "<button aria-expanded=false>More</button><div class=share-menu hidden>Stray words</div>",
        "<div id=related-posts><h3>Related posts</h3><p>Stray words</p></div>",
    ],
)
def test_furniture_is_left_out(furniture):
    text = read(story(furniture)).text
    assert "Stray" not in text and prose("birds", "aend0", 70) in text


def test_a_line_that_recurs_inside_articles_goes_and_a_heading_stays():
    def article(n):
        middle = f"<div><span>Story goes on below</span></div>{paragraphs(f'm{n}', 1)}<h2>Diet</h2>"
        return read(story(middle, str(n)), n)

    documents = [article(n) for n in range(5)]
    text = for_reading(documents[0], template_of(list(map(sample_of, documents)))).text
    assert "Story goes on" in documents[0].text and "Story goes on" not in text and "\nDiet\n" in text
