"""Turn terms back into words that people and search engines know."""

from collections.abc import Iterable, Sequence

import numpy as np

from focuscrawl.focus.classifiers import contrast, term_matrix
from focuscrawl.focus.memory import ON_TOPIC, TrainingPage
from focuscrawl.focus.text.language import language_of
from focuscrawl.focus.text.lexicon import term_of
from focuscrawl.focus.text.queries import Queries
from focuscrawl.focus.text.word_vectors import word_vectors

_LEAST_FINDS = 3  # A term must be in this many on-topic pages to mark them.
_CANDIDATES = 30


def spellings(texts: Iterable[str], code: str) -> dict[str, str]:
    """For each stem in these texts, the shortest word that has it."""
    language = language_of(code)
    words = sorted({word for text in texts for word in language.words(text)}, key=lambda word: (-len(word), word))
    return {language.stem(word): word for word in words}


def word_for(term: str, code: str, known: dict[str, str]) -> str:
    vectors = word_vectors(language_of(code).code)
    return known.get(term) or vectors.words[vectors.row_of_term.get(term, 0)] or term


def marking_words(pages: Sequence[TrainingPage], queries: Queries) -> list[str]:
    """The words that best set apart the on-topic ones of these pages, which share a language. None is the topic's."""
    rewards = np.array([page.reward for page in pages])
    finds = rewards >= ON_TOPIC
    if finds.sum() < _LEAST_FINDS:
        return []
    (rows, ids), code = term_matrix([page.vector for page in pages]), pages[0].language
    in_finds, anywhere = finds @ rows.sign(), rows.sign().sum(axis=0)
    merit = contrast(rewards**2, (1 - rewards) ** 2) @ rows * (in_finds >= _LEAST_FINDS) * in_finds / anywhere
    merit[queries.of(code).shares_of(ids) > 0] = 0
    terms = [term_of(int(ids[n])) for n in np.argsort(-merit, kind="stable")[:_CANDIDATES] if merit[n] > 0]
    known = spellings((page.opening for page, found in zip(pages, finds, strict=True) if found), code)
    return list(dict.fromkeys(word_for(term, code, known) for term in terms if term.isalpha() and len(term) > 1))
