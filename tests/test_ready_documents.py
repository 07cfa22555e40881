"""Text that is whole, Markdown, provenance, and the pages that a guess could lose."""

import gzip
import io
import json
import random
import re
import zipfile

import pytest

from benchmarks.reading import modern_pages
from demo.files import pdf_bytes, wav_bytes
from focuscrawl.core.records import Reply, SiteTemplate
from focuscrawl.focus.text.language import Language
from focuscrawl.store import Store
from focuscrawl.web.conversion import as_markdown
from focuscrawl.web.dates import iso_date
from focuscrawl.web.pdf import _with_whole_words
from focuscrawl.web.reading import read_document
from focuscrawl.web.sitemaps import is_listing, read_listing
from tests.conftest import SHARED, needs
from tests.sites import Answer, page, prose

HTML = "text/html; charset=utf-8"


def read(markup, content_type=HTML, url="http://a.test/dir/x"):
    return read_document(url, markup.encode(), content_type)


def converted(markup, url="http://a.test/dir/x"):
    reply = Reply(200, (("Content-Type", HTML),), markup.encode())
    return as_markdown(read(markup, url=url), reply, SiteTemplate())


@pytest.mark.parametrize("seed", range(20))
def test_every_character_that_a_reader_sees_is_kept(seed):
    chance, alphabet = random.Random(seed), "a7é€车海うगไ한😀—&<>\"'*_"
    seen, markup = "", ""
    for _ in range(40):
        piece, tag = (
            "".join(chance.choices(alphabet, k=chance.choice((1, 1, 3)))),
            chance.choice(("b", "i", "span", "em")),
        )
        escaped = piece.replace("&", "&amp;").replace("<", "&lt;")
        forms = ("{0}", "<{1} title='a>b'>{0}</{1}>", "<ruby>{0}<rp>(</rp><rt>gloss</rt></ruby>", "{0}<!-- <p> -->")
        seen, markup = seen + piece, markup + chance.choice(forms).format(escaped, tag)
    assert read(f"<p>{markup}</p>").text == seen


STORY, NOTICE = prose("birds", 1, 60), prose("finance", 1, 200)


@pytest.mark.parametrize(
    "markup",
    [
        f"<div><aside><a href=/>Share</a><article><p>{STORY}</p></article></div>",
        f"<div class=cookie-banner><p>{NOTICE}</p><button>OK</button></div><p>{STORY}</p>",
        f"<div id=app></div><script src=a.js></script><noscript><p>{STORY}</p></noscript>",
        f"<article class=hentry><p>{STORY}</p></article><div id=comments><p>{NOTICE}</p></div>",
        f"<h1>Nests</h1><p>{NOTICE[:9]}</p>" + f"<div class=comment><p>{STORY}</p></div>" * 4,
        f"<p>{prose('cooking', 1, 200)}</p><section id=cookies><h2>Cookies</h2><p>{STORY}</p></section>",
        f"<p>{prose('cooking', 1, 200)}</p><pre><span class=comment>{STORY}</span></pre>",
    ],
    ids=["open aside", "notice", "noscript", "blog", "thread", "manual", "code"],
)
def test_the_content_is_found(markup):
    text = read(markup).text
    assert STORY in text and NOTICE not in text


def test_an_empty_xhtml_element_swallows_nothing():
    markup = f"<html><head><title/><script src='a.js'/></head><body><p>{STORY}<![CDATA[ a<b]]></p></body></html>"
    assert read(markup, "application/xhtml+xml").text == f"{STORY} a<b"


def test_markdown_has_structure_and_keeps_text_inert():
    markup = """<nav><a href=/>Home</a></nav><main><h2>Nests</h2><ul><li>twig<li><a href="../moss">moss</a></ul>
        <p>2*3 &lt;img src=x&gt; <a href="javascript:x()">here</a></p>
        <div class=highlight-python><pre><span>a_b</span>[0] *= 2\n    c &lt; d</pre></div>
        <table><tr><th>Bird<th>Eggs<tr><td>wren<td>6</table>
        <table><tr><td><h3>Laid out</h3><p>in a table</p></table></main>"""
    assert converted(markup).split("\n\n") == [
        "## Nests",
        "- twig\n- [moss](http://a.test/moss)",
        r"2\*3 \<img src=x\> here",
        "```python\na_b[0] *= 2\n    c < d\n```",
        "| Bird | Eggs |\n| --- | --- |\n| wren | 6 |",
        "### Laid out",
        "in a table",
    ]


def test_a_comment_between_the_cells_of_a_layout_table_costs_no_markdown():
    markup = "<table><tr><td><h3>Nests</h3></td><!-- right --><td><p>Twigs and moss</p></td></table>"
    assert converted(markup) == "### Nests\n\nTwigs and moss"


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("2024-05-06T23:30:00-08:00", "2024-05-06"),
        ("Posted on March 3rd, 2019", "2019-03-03"),
        ("7 de enero de 2011", "2011-01-07"),
        ("24.12.2020", "2020-12-24"),
        ("2018年4月1日", "2018-04-01"),
        ("D:20150203120000Z", "2015-02-03"),
        ("1970-01-01, 2020-02-30", None),
    ],
)
def test_dates(text, day):
    assert iso_date(text) == day


def test_words_broken_in_a_pdf_are_joined_and_a_file_name_is_no_title():
    assert _with_whole_words("a bicy\x02cle, ﬁne sad-\r\ndles, well-\nknown and well-known, anti-\nEU") == (
        "a bicycle, fine saddles, well-known and well-known, anti-EU"
    )
    drawn = pdf_bytes("draft3.doc", "Text").replace(b"(draft3.doc)", b"(On nesting)", 1)
    swapped = pdf_bytes("On nesting", "Text").replace(b"(On nesting)", b"(draft3.doc)", 1)
    assert {read_document("http://a.test/a", pdf).title for pdf in (drawn, swapped)} == {"On nesting"}


def test_an_office_file_gives_its_date_and_author():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("word/document.xml", "<document><p><t>On nesting</t></p></document>")
        archive.writestr("docProps/core.xml", "<p><created>2020-02-03T10:00Z</created><creator>A  Desk</creator></p>")
    assert read_document("http://a.test/a.docx", file.getvalue()).provenance == ("2020-02-03", "A Desk", None)


@pytest.mark.parametrize(
    ("name", "author"), [("Field\0Desk\ud800", "Field Desk "), (f"&#{'9' * 5000};", None)], ids=["control", "entity"]
)
def test_odd_metadata_costs_no_page_and_is_safe_to_store(name, author):
    document = read(f'<script type="application/ld+json">{json.dumps({"author": name})}</script><p>{STORY}</p>')
    assert document.text == STORY and document.provenance.author == author


def test_capitals_and_scripts_follow_the_language():
    assert Language("tr").terms("İKLİM IŞIK") == Language("tr").terms("iklim ışık")
    assert Language("en").terms("İstanbul Is big") == Language("en").terms("istanbul is big")
    assert Language("zh").idf("我們") == Language("zh").idf("我们") < Language("zh").idf("鳥類")


def test_a_crawl_gives_markdown_and_provenance_and_the_export_filters_by_them(user, serve):
    schema = {"@graph": [{"@type": "Article", "datePublished": "2021-03-04", "author": {"@id": "#a"}}]}
    schema["@graph"].append({"@id": "#a", "name": "Field Desk"})
    head = f'<script type="application/ld+json">{json.dumps(schema)}</script><link rel=license href=/terms>'
    site = serve(
        {
            "/": page("birds", 0, ["/old", "/new"], extra="<h2>Canción</h2><p>A grey heron stood.</p>"),
            "/old": page("birds", 1, head=head, extra="<p>The heron was grey.</p>"),
            "/new": page("birds", 2, extra="<h1>Wrens</h1><p>By Night Desk</p><p>May 6, 2024</p>"),
        }
    )
    items = {item["url"].removeprefix(site.url): item for item in user.crawl(site, text="markdown").items}
    assert {path: (item["published"], item["author"], item["license"]) for path, item in items.items()} == {
        "/": (None, None, None),
        "/old": ("2021-03-04", "Field Desk", f"{site.url}/terms"),
        "/new": ("2024-05-06", "Night Desk", None),
    }
    assert "## Canción" in items["/"]["text"]
    ran = user.export("--text", "plain", "--published-since", "2021-03", "--deny", "old$")
    assert ran.paths == ["/new"] and "#" not in ran.items[0]["text"]
    for query, found in (("cancion", "/"), ('"grey heron"', "/"), ("wrens OR heron NOT stood", "/new /old")):
        assert sorted(re.findall(rf"{site.url}(\S+)", user.run("search", "birds", query).out)) == found.split()


def test_an_export_filters_by_the_stored_day_and_reads_no_body(user, serve, state):
    days = {"/a": "2023-12-31", "/b": "2024-01-01", "/c": "2024-03-31", "/d": "2024-04-01"}
    pages = {path: page("birds", path, head=f"<meta name=date content={day}>") for path, day in days.items()}
    user.crawl(serve({"/": page("birds", 0, days), **pages}), state=state)
    with Store.existing("birds", state) as store:
        store.db.run("UPDATE versions SET body = NULL")
    for words, paths in (
        ("--published-since 2024", "/b /c /d"),
        ("--published-until 2023", "/a"),
        ("--published-since 2024-01-01 --published-until 2024-03", "/b /c"),
    ):
        ran = user.export("--state", state, *words.split())
        assert ran.paths == paths.split() and all(item["published"] == days[item["url"][-2:]] for item in ran.items)


def test_a_recording_takes_its_title_from_its_page_and_is_fetched_once(user, serve):
    def sermon(title, name):
        player = f'<audio><source src="/{name}.wav?_=1"><a href="/{name}.wav">http://a.test/{name}.wav</a></audio>'
        player += f'<a href="/{name}.wav?_=3">Download</a>'
        return f"<title>{title} | Talks</title><h1>Talks</h1><h2>{title}</h2>{player}"

    files = {f"/{n}.wav": Answer(wav_bytes(pitch=400 + n), headers={"Content-Type": "audio/wav"}) for n in (1, 2)}
    pages = {"/a": sermon("Birds in winter", 1), "/b": sermon("Paying less tax", 2)}
    site = serve({"/": page("cooking", 0, pages), **pages, **files})
    assert [item["title"] for item in user.crawl(site, media="audio").items] == ["Birds in winter"]
    assert site.paths.count("/1.wav") == 1 and not any("?" in path for path in site.paths)


def test_no_page_is_lost_to_a_guess(user, serve):
    head = '<link rel=next href=/next><link rel=alternate hreflang=nb href=/nb><link rel=canonical href="/first">'
    as_sent = "/find?a[]=1|2&b=%7e%c3%a5"
    plain = ["/next", "/nb", "/first", "/header", "/moved", "/story?sid=20240117a", as_sent]
    links = ["/script", "/first", "/story?sid=20240117a", as_sent]
    site = serve(
        {
            "/": Answer(
                page("birds", 0, links, head), headers={"Link": '</style.css>; rel=preload, </header>; rel="next"'}
            ),
            "/script": "<script>window.location.replace('/moved');</script>",
            **{path: page("birds", path) for path in plain},
        }
    )
    assert user.crawl(site).paths == sorted(["/", *plain])


ITEM = "http://a.test/dir/post"
LISTS = {
    "guid": f"<rss><channel><item><guid>{ITEM}</guid></item><item><guid isPermaLink='false'>{ITEM}2</guid></item>",
    "base": "<feed xmlns='http://www.w3.org/2005/Atom' xml:base='/dir/'><entry><link href='post'/></entry></feed>",
    "prefix": f"<!DOCTYPE x><s:urlset xmlns:s='urn:s'><s:url><s:loc>{ITEM}</s:loc></s:url></s:urlset>",
    "json": json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": [{"id": ITEM}]}),
    "text": f"\ufeff{ITEM}\r\n",
}


@pytest.mark.parametrize("form", LISTS)
@pytest.mark.parametrize("packed", [bytes, gzip.compress])
def test_sitemaps_and_feeds_in_every_form(form, packed):
    body = packed(LISTS[form].encode())
    assert is_listing(body) and [entry.link.url for entry in read_listing("http://a.test/list", body)] == [ITEM]


def test_a_long_compressed_sitemap_works_as_a_seed(user, serve):
    site = serve({"*": lambda request: page("birds" if "birds" in request.path else "finance", request.path)})
    paths = [*(f"/n/{n}" for n in range(1500)), "/all-about-birds"]
    site.pages["/map.xml.gz"] = gzip.compress("\n".join(site.url + path for path in paths).encode())
    ran = user.crawl(f"{site.url}/map.xml.gz", budget=4)
    assert ran.paths == ["/all-about-birds"], site.paths
    assert re.search(r"1,[45]\d\d queued", ran.err)


def test_text_dates_and_authors_of_a_sample_of_modern_pages():
    needs((SHARED / "cases").is_dir(), "../shared/cases")
    right = modern_pages(every=5)
    assert right["F1"] >= 0.90 and right["day"] >= 0.83 and right["author"] >= 0.71 and right["content"] >= 0.97
