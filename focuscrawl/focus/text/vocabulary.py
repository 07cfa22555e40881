"""Find words for hashed terms, in the texts that they came from."""

from collections import Counter

from focuscrawl.core.records import Document
from focuscrawl.focus.text.features import JUDGED_CHARS, FeatureExtractor
from focuscrawl.focus.text.language import term_id


class Vocabulary:
    def __init__(self, extractor: FeatureExtractor) -> None:
        self._extractor = extractor
        self._words: Counter[tuple[str, str]] = Counter()

    def add(self, document: Document) -> None:
        words = self._extractor.query(document.language).language.words(
            f"{document.title} {document.text[:JUDGED_CHARS]}"
        )
        self._words.update((word, document.language) for word in set(words))

    def entries(self) -> dict[int, tuple[str, str]]:
        """For each term id, the term and its commonest spelling."""
        entries: dict[int, tuple[str, str]] = {}
        parts: dict[int, tuple[str, str]] = {}
        for word, language in sorted(self._words, key=lambda key: (-self._words[key], key)):
            for position, term in enumerate(self._extractor.terms(word, language)):
                whole = position == 0 and (word.isascii() or len(term) > 2)
                (entries if whole else parts).setdefault(term_id(term), (term, word if whole else term))
        return parts | entries
