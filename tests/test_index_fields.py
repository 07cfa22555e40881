"""The fields that an index needs: `id`, `text_hash`, `words` and `tags`."""

from hashlib import sha256

import pytest

from focuscrawl.core.word_count import count_words
from focuscrawl.web.reading import read_declarations, read_document
from tests.sites import page

URL = "http://a.test/post"


@pytest.mark.parametrize(("text", "words"), [("", 0), ("It's a tern - well-known.", 4), ("鳥が好き。 PDF", 5)])
def test_words_are_counted_in_any_script(text, words):
    assert count_words(text) == words


@pytest.mark.parametrize(
    ("head", "extra", "tags"),
    [
        ("", "", ()),
        ("<meta property=article:tag content=Terns><meta name=keywords content=news>", "", ("Terns",)),
        ("<meta name=keywords content='terns, sea birds,'>", "", ("terns", "sea birds")),
        ("", "<p class='hentry tag-c-sharp tag-owls'><a rel=tag href=/tag/c-sharp>C#</a></p>", ("C#", "owls")),
    ],
)
def test_each_tag_is_given_once_as_the_site_writes_it(head, extra, tags):
    body = page("birds", 1, head=head, extra=extra).encode()
    assert read_document(URL, body, "text/html").tags == read_declarations(URL, body, "text/html").tags == tags


def test_an_edit_changes_the_hash_and_not_the_id(user, serve):
    site = serve({"/": page("birds", 1, head="<meta property=article:tag content=Terns>")})
    (before,) = user.crawl(f"{site.url}/").items
    site.pages["/"] = page("birds", 1, extra="<p>A heron has come to nest here.</p>")
    (after,) = user.crawl(spider="refresh").items
    assert before["id"] == after["id"] and (before["tags"], after["tags"]) == (["Terns"], [])
    assert before["text_hash"] != after["text_hash"] == sha256(after["text"].encode()).hexdigest()
    assert after["words"] == before["words"] + 7
