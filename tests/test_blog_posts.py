"""A post comes out without its site's furniture, and with its own date and author."""

import pytest

from focuscrawl.output.markdown_folder import _under_its_title
from tests.sites import prose
from tests.test_ready_documents import converted, read

SHORT, CHATTER = "A wren has nested in the shed.", prose("finance", 1, 300)


def blog_page(post, after="", side=""):
    return (
        '<title>Field Notes » Wrens</title><div><h1><a href="/">Field Notes</a></h1><p>Birds, mostly</p></div>'
        f"<div id=sidebar>{side}</div>"
        f'<div class=post><h2><a href="/dir/x" rel=bookmark>Wrens</a></h2>{post}</div>{after}'
    )


def test_a_short_post_outweighs_its_comments_and_its_side_bar():
    filed = '<p class=postmetadata>Filed under <a rel="category tag" href="/category/a">a</a>.</p>'
    comments = f"<h3 id=comments>2 Responses</h3><ol class=commentlist><li><p>{CHATTER}</p></ol>"
    markup = blog_page(f"<p>{SHORT}</p>{filed}", comments, f"<p>{CHATTER}</p>")
    assert read(markup).text == f"Wrens\n\n{SHORT}"
    assert converted(markup) == f"## Wrens\n\n{SHORT}"


@pytest.mark.parametrize(
    ("markup", "day", "author"),
    [
        (blog_page(f"<p>May 6, 2024</p><p>By Night Desk</p><p>{CHATTER}</p>"), "2024-05-06", "Night Desk"),
        (blog_page(f"<p><a href=/b>Nests</a> by Other Desk</p><p>{CHATTER}</p>", side="By Side Desk"), None, None),
        (blog_page(f"<p>Author: Other Desk</p><p>ISBN: 1</p><p>{CHATTER}</p>"), None, None),
        (
            "<header><span class=date>June 1, 2025</span></header><article><h1>Wrens</h1>"
            "<div class=dateline>4 June 2021</div><article class=comment><time>2022-01-01</time></article></article>",
            "2021-06-04",
            None,
        ),
    ],
    ids=["byline", "other works", "review", "masthead and comment"],
)
def test_the_date_and_the_author_are_the_posts_own(markup, day, author):
    assert read(markup).provenance[:2] == (day, author)


@pytest.mark.parametrize(
    ("markup", "plain", "markdown"),
    [
        ("<p>10<sup>6</sup> m<sup>2</sup></p>", "10⁶ m²", "10⁶ m²"),
        ('<p>rare<sup id=n><a href="#fn">1</a></sup></p>', "rare¹", "rare¹"),
        ("<p>per\u00adfor\u00admance in 3.5 s (since 2008)</p>", *["performance in 3.5 s (since 2008)"] * 2),
        ("<pre><span class=ln>1</span>a\n<span class=ln>2</span>b</pre>", "a\nb", "```\na\nb\n```"),
        ("<table><tr><td><pre>1\n2</pre><td><pre>a\nb</pre></table>", "a\nb", "```\na\nb\n```"),
        (
            "<p>a</p><aside class=footnote><p>b</p></aside><aside><p>c</p></aside><p>d e f g</p>",
            *["a\n\nb\n\nd e f g"] * 2,
        ),
    ],
    ids=["exponents", "footnote mark", "hyphens and stops", "line numbers", "gutter", "note"],
)
def test_figures_and_code_read_as_on_the_page(markup, plain, markdown):
    assert (read(markup).text, converted(markup)) == (plain, markdown)


@pytest.mark.parametrize(
    ("text", "titled"),
    [
        ("May 6\n\n## Wrens\n\nText", "# Wrens\n\nMay 6\n\nText"),
        ("## Nests\n\nText", "# Wrens\n\n## Nests\n\nText"),
        ("# The wren\n\nText", "# The wren\n\nText"),
    ],
)
def test_a_markdown_file_has_its_title_first_and_once(text, titled):
    assert _under_its_title(text, "Wrens") == titled


@pytest.mark.parametrize("path", ["/c/help/5", "/viewforum.php?f=2", "/forums/help.5/"])
def test_a_forums_list_of_threads_is_a_listing(path):
    threads = "".join(f'<tr><td><a href="/t/wrens/{n}">Wrens in my shed, part {n}</a>' for n in range(9))
    assert read(f"<table>{threads}</table>", url=f"http://a.test{path}").role == "listing"
