"""Suggest more words for a topic, from search results and from WordNet."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from focuscrawl.focus.text.language import Language, words_of
from focuscrawl.focus.text.wordnet import WordNet
from focuscrawl.seeding.service import SearchHit

_COMMON = 1.5e-4  # A word this frequent in the language at large sets no topic apart.
_RARE = 5e-6


class Suggester:
    """Never suggests the same thing twice, nor one of the topic's phrases."""

    def __init__(self, phrases: Sequence[str], language: str) -> None:
        self._phrases, self._language = phrases, Language(language)
        self._taken = {self._stems(phrase) for phrase in phrases}

    def telling_parts(self) -> list[str]:
        """A listed phrase matches only as a whole, so its rare words deserve entries of their own."""
        words = [word for phrase in self._phrases if " " in phrase for word in words_of(phrase)]
        return self._new([word for word in words if len(word) > 3 and self._frequency(word) < _RARE], len(words))

    def from_results(self, hits: Sequence[SearchHit], limit: int) -> list[str]:
        """Rare words and pairs of words that several of the results use."""
        spelling: dict[tuple[str, ...], str] = {}
        results: Counter[tuple[str, ...]] = Counter()
        for hit in hits:
            found = {self._stems(text): text for part in (hit.title, hit.text) for text in self._candidates(part)}
            results.update(found.keys())
            spelling = found | spelling
        shared = [stems for stems, count in results.items() if count >= min(2, len(hits))]
        shared.sort(key=lambda stems: -results[stems] * max(map(self._language.idf, stems)))
        return self._new([spelling[stems] for stems in shared], limit)

    def from_wordnet(self, wordnet: WordNet, limit: int) -> list[str]:
        """Synonyms of each phrase's commonest sense, then its kinds and parts."""
        senses = [
            wordnet.synset(sense)
            for phrase in self._phrases
            for sense in wordnet.senses(phrase)[:1] or [s for word in phrase.split() for s in wordnet.senses(word)[:1]]
        ]
        nearby = [offset for synset in senses for offset in (*synset.narrower, *synset.related)]
        nearby.sort(key=lambda offset: -len(wordnet.synset(offset).narrower))  # The main kinds have kinds of their own.
        lemmas = [*(lemma for s in senses for lemma in s.lemmas), *(wordnet.synset(n).lemmas[0] for n in nearby)]
        return self._new([lemma for lemma in lemmas if " " in lemma or self._frequency(lemma) < _COMMON], limit)

    def _candidates(self, text: str) -> Iterator[str]:
        words = [word if len(word) > 1 and word.isalpha() and self._stems(word) else "" for word in words_of(text)]
        yield from (word for word in words if len(word) > 2 and self._frequency(word) < _COMMON)
        for pair in filter(all, pairwise(words)):
            if min(map(self._frequency, pair)) < _COMMON and max(map(self._frequency, pair)) < 4 * _COMMON:
                yield " ".join(pair)

    def _new(self, candidates: Sequence[str], limit: int) -> list[str]:
        chosen: list[str] = []
        for candidate in candidates:
            if len(chosen) < limit and (stems := self._stems(candidate)) and stems not in self._taken:
                self._taken.add(stems)
                chosen.append(candidate)
        return chosen

    def _stems(self, text: str) -> tuple[str, ...]:
        return tuple(self._language.phrase_terms(text))

    def _frequency(self, word: str) -> float:
        return min(map(self._language.frequency, self._stems(word)), default=1.0)
