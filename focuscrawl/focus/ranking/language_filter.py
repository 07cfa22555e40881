"""Spend little on the parts of sites whose pages are in languages that the user does not collect."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from focuscrawl.core.records import Floats, UrlRecord
from focuscrawl.focus.memory import TrainingPage
from focuscrawl.web.locating.urls import path_of

_LONGEST_LANGUAGE_FOLDER = len("zh-hant")


class LanguageFilter:
    def __init__(self) -> None:
        self._pages, self._foreign = Counter[tuple[str, str]](), Counter[tuple[str, str]]()

    def observe(self, pages: Sequence[TrainingPage]) -> None:
        for page in pages:
            if page.record and page.language:
                self._pages[_part_of(page.record)] += 1
                self._foreign[_part_of(page.record)] += page.foreign

    def chances(self, records: Sequence[UrlRecord]) -> Floats:
        """That each URL is in a wanted language. A part that has not been tried gets the benefit of the doubt."""
        return np.array([(1 - self._foreign[part] / (self._pages[part] + 1)) ** 2 for part in map(_part_of, records)])


def _part_of(record: UrlRecord) -> tuple[str, str]:
    """Sites keep their languages on hosts of their own, or in top folders with short names."""
    top, slash, _ = path_of(record.url)[1:].partition("/")
    return record.host, top if slash and len(top) <= _LONGEST_LANGUAGE_FOLDER else ""
