"""Cutting a text into rows for an index."""

import pytest

from focuscrawl.core.word_count import count_words
from focuscrawl.output.chunks import chunks_of
from tests.sites import prose

PAGE = {"id": "1", "url": "http://a.test/", "title": "", "language": "en", "license": None, "restrictions": []}


def cut(text, most_words, markdown=None):
    return list(chunks_of(PAGE | {"text": text}, markdown or text, most_words))


def test_plain_text_is_cut_at_the_headings_that_its_markdown_shows():
    markdown = "- Nests\n- Eggs\n\n# Guide\n\n## [Nests](http://a.test/n)\n\nTwigs.\n\n### 1\\. Mud\n\nWet.\n\n## Eggs"
    rows = cut("Nests\nEggs\nGuide\nNests\nTwigs.\n1. Mud\nWet.\nEggs", 50, markdown)
    assert [(row["headings"], row["text"]) for row in rows] == [
        ([], "Nests\nEggs"),
        (["Guide", "Nests"], "Twigs."),
        (["Guide", "Nests", "1. Mud"], "Wet."),
        (["Guide", "Eggs"], "Eggs"),
    ]


def test_code_stays_whole_and_its_comments_are_no_headings():
    code = "```sh\n# one\n\ntwo\n\nthree\n```"
    rows = cut(f"# Use\n\nSome words before it.\n\n{code}\n\nSome words after it.", 7)
    assert [row["text"] for row in rows] == ["Some words before it.", code, "Some words after it."]
    assert all(row["headings"] == ["Use"] for row in rows)


@pytest.mark.parametrize("most_words", [1, 7, 60])
@pytest.mark.parametrize(
    "text",
    [prose("birds", 1, 400), "鳥は空を飛ぶ。" * 60, "鳥" * 300, "นกบินอยู่บนท้องฟ้า" * 60, "a - " * 200],
    ids=["English", "Japanese", "no stops", "Thai", "dashes"],
)
def test_no_row_is_too_long_and_nothing_is_lost(text, most_words):
    rows = cut(text, most_words)
    assert all(max(count_words(row["text"]), len(row["text"].split())) <= most_words for row in rows)
    assert "".join("".join(row["text"] for row in rows).split()) == "".join(text.split())
    assert len({row["id"] for row in rows}) == len(rows) > 3


def test_a_new_paragraph_leaves_most_ids_of_a_long_section():
    paragraphs = [prose("birds", n, 40) for n in range(60)]
    before, after = (cut("\n\n".join(each), 200) for each in (paragraphs, [prose("birds", "new", 40), *paragraphs]))
    assert all(set(row["text"].split("\n\n")) <= set(paragraphs) for row in before)
    assert len({row["id"] for row in before} - {row["id"] for row in after}) <= 3 < len(before)
