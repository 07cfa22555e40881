"""What a refresh takes for an edit: another target under the same words, but no relative time in any language."""

from datetime import date, timedelta

import pytest

from focuscrawl.focus.freshness.changes import difference
from focuscrawl.web.html.references import relinked


@pytest.mark.parametrize(
    ("language", "old", "new"),
    [("pl", "2 godziny temu", "5 dni temu"), ("ja", "3時間前", "2日前"), ("tr", "5 dakika önce", "2 gün önce")],
)
def test_a_relative_time_is_no_edit(language, old, new):
    assert not difference(f"Ola · {old}", f"Ola · {new}", language)
    assert difference(f"Ola · {old}", f"Eva · {new}", language)


def test_a_day_to_come_is_no_clock():
    assert difference(*(f"{date.today() + timedelta(days)} 18:30" for days in (20, 27)))
    assert not difference(*(f"{date.today() - timedelta(days)} 18:30" for days in (7, 0)))


@pytest.mark.parametrize(
    ("old", "new", "is_edit"),
    [
        ("/map-2020.pdf", "/map-2021.pdf", True),
        ("/get?id=3", "/get?id=4", True),
        ("/map.pdf?v=3", "/map.pdf?v=4", False),
        ("/get?id=3&key=9f8e7d6c5b4a", "/get?id=3&key=0a1b2c3d4e5f", False),
    ],
)
def test_another_target_is_an_edit(old, new, is_edit):
    def page(href):
        text = f"<p>The hides open at dawn, and the paths to them are on <a href='{href}'>the map</a> of the marsh.</p>"
        return f"<article>{text}</article>".encode(), "text/html"

    assert bool(relinked("http://a.test/hides", page(old), page(new))) == is_edit
