"""An ontology, and the concept vectors that it makes of pages."""

from collections import deque
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from scipy import sparse

from focuscrawl.focus.memory import TrainingPage
from focuscrawl.focus.strategies.support.term_vectors import laid_out
from focuscrawl.focus.text.lexicon import TERM_SPACE, term_id
from focuscrawl.focus.text.queries import Queries
from focuscrawl.focus.text.wordnet import WordNet

_BROADER_SHARE = 0.5
_RELATED_SHARE = 0.25
_FAINT = 0.15  # Added to each vector's length, so that one stray mention cannot look like a perfect match.
_MAX_DESCENDANTS = 400
_RARE_WORD = 1e-5


@dataclass
class Concept:
    labels: list[tuple[str, str]] = field(default_factory=list)  # Each is a language code, or '', and a phrase.
    terms: list[int] = field(default_factory=list)  # Labels that are known only by their term id.
    broader: list[Hashable] = field(default_factory=list)
    related: list[Hashable] = field(default_factory=list)


Concepts = dict[Hashable, Concept]


def derived_concepts(wordnet: WordNet, queries: Queries, key_terms: Iterable[int]) -> Concepts:
    """What WordNet files under the topic's words, and a concept for each key term of the seed documents."""
    concepts: Concepts = {}
    english = queries.of("en").language

    def add(offset: int) -> Concept:
        if offset not in concepts:
            synset = wordnet.synset(offset)
            # A common word mostly means something else: "hit" is seldom a piece of music.
            labels = [
                ("en", lemma)
                for lemma in synset.lemmas
                if " " in lemma
                or wordnet.senses(lemma)[:1] == [offset]
                or all(english.frequency(term) < _RARE_WORD for term in english.terms(lemma))
            ]
            concepts[offset] = Concept(labels, [], [*synset.broader], [*synset.related])
        return concepts[offset]

    waiting: deque[int] = deque()
    for phrase in queries.phrases:
        senses = wordnet.senses(phrase)[:1] or [s for word in phrase.split() for s in wordnet.senses(word)[:1]]
        concepts[phrase] = Concept([("", phrase)], broader=[*senses])
        waiting += senses
    limit = len(concepts) + _MAX_DESCENDANTS
    while waiting and len(concepts) < limit:
        if (offset := waiting.popleft()) not in concepts:
            add(offset)
            waiting += (*wordnet.synset(offset).narrower, *wordnet.synset(offset).related)
    for term in key_terms:
        if path := wordnet.path(term):
            add(path[0]).terms.append(term)
            for parent in path[1:2]:
                concepts.setdefault(parent, Concept())  # It joins siblings, but its own name is too general to count.
        else:
            concepts["term", term] = Concept(terms=[term])
    return concepts


class ConceptSpace:
    def __init__(self, concepts: Concepts, queries: Queries) -> None:
        self._concepts, self._queries = list(concepts.values()), queries
        self._lexicons = lru_cache(12)(self._lexicon)
        column_of = {key: column for column, key in enumerate(concepts)}

        def relation(targets: list[list[Hashable]]) -> sparse.csr_array:
            return _incidence([[column_of[key] for key in keys if key in column_of] for keys in targets], len(concepts))

        up = _BROADER_SHARE * relation([concept.broader for concept in self._concepts])
        across = _RELATED_SHARE * relation([concept.related for concept in self._concepts])
        self._spread = sparse.eye_array(len(concepts), format="csr") + up + up @ up + across.maximum(across.T)

    def vectors(self, pages: Sequence[TrainingPage]) -> sparse.csr_array:
        """One row a page, shorter than 1. A mention counts also for broader and related concepts."""
        languages = [page.language for page in pages]
        order = np.argsort(languages, kind="stable")
        blocks = [self._mentions([v for v in pages if v.language == code], code) for code in sorted(set(languages))]
        rows = sparse.vstack(blocks, format="csr")[np.argsort(order)] @ self._spread
        return sparse.csr_array(sparse.diags_array(1 / (np.sqrt((rows * rows).sum(axis=1)) + _FAINT)) @ rows)

    def _mentions(self, pages: Sequence[TrainingPage], language: str) -> sparse.csr_array:
        """A label is mentioned if the page has all its terms, and weighs as much as they do on average."""
        terms, labels, lengths, owners = self._lexicons(language)
        ids, weights, groups = laid_out([page.vector for page in pages])
        offsets = np.append(0, np.cumsum(groups.counts))
        rows = sparse.csr_array((weights, ids, offsets), shape=(len(pages), TERM_SPACE))[:, terms]
        complete = rows.sign() @ labels
        complete.data = (complete.data == lengths[complete.indices]) / lengths[complete.indices]
        return (rows @ labels).multiply(complete) @ owners

    def _lexicon(self, code: str) -> tuple[np.ndarray, sparse.csr_array, np.ndarray, sparse.csr_array]:
        """The labels as one language stems them. A concept with no label in it lends those that it has."""
        spell = self._queries.of(code).language.phrase_terms
        labels: list[frozenset[int]] = []
        owners: list[list[int]] = []
        for column, concept in enumerate(self._concepts):
            phrases = [text for tag, text in concept.labels if tag in (code, "")] or [t for _, t in concept.labels]
            spelt = {frozenset(map(term_id, spell(phrase))) for phrase in phrases}
            for label in filter(None, spelt | {frozenset([term]) for term in concept.terms}):
                labels.append(label)
                owners.append([column])
        row_of = {term: row for row, term in enumerate(sorted(set().union(*labels)))}
        matrix = _incidence([[row_of[term] for term in label] for label in labels], len(row_of))
        terms = np.array(list(row_of), np.int64)
        return terms, matrix.T.tocsr(), matrix.sum(axis=1), _incidence(owners, len(self._concepts))


def _incidence(rows: Sequence[Sequence[int]], width: int) -> sparse.csr_array:
    columns = np.array([column for row in rows for column in row], np.int64)
    return sparse.csr_array((np.ones(len(columns)), columns, np.cumsum([0, *map(len, rows)])), shape=(len(rows), width))
