"""Fit a topic's page classifier on labelled pages, and offer it as a scikit-learn estimator over texts."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.utils.validation import check_is_fitted

from focuscrawl.core.fitted import probability
from focuscrawl.core.records import Document, Floats
from focuscrawl.focus.classifiers import term_matrix
from focuscrawl.focus.memory import TrainingPage
from focuscrawl.focus.model import Model
from focuscrawl.focus.text.lexicon import term_of
from focuscrawl.web.language import detect_language

USUAL_C = 10.0
_MAX_TERMS = 10_000
_DIGITS = 3


def fit_pages(
    pages: Sequence[TrainingPage], targets: Floats, weights: Floats | None = None, c: float = USUAL_C
) -> Model:
    """A logistic regression over TF-IDF and meaning, in which both classes weigh the same."""
    rows, ids = term_matrix([page.vector for page in pages])
    rows = sparse.hstack([rows, np.array([page.meaning for page in pages])], "csr", float)
    classifier = LogisticRegression(C=c, class_weight="balanced", tol=1e-8, max_iter=1000).fit(rows, targets, weights)
    of_terms, of_axes = np.split(classifier.coef_[0].round(_DIGITS), [len(ids)])
    terms = [(term_of(identity), weight) for identity, weight in zip(ids.tolist(), of_terms.tolist(), strict=True)]
    strongest = sorted((entry for entry in terms if all(entry)), key=lambda entry: (-abs(entry[1]), entry[0]))
    return Model(
        dict(sorted(strongest[:_MAX_TERMS])), round(float(classifier.intercept_[0]), _DIGITS), of_axes.tolist()
    )


class TopicClassifier(ClassifierMixin, BaseEstimator):
    """A classifier over texts in any language. Of its two classes, the second is "on topic"."""

    def __init__(self, C: float = USUAL_C) -> None:
        self.C = C

    @classmethod
    def of(cls, model: Model) -> Self:
        classifier = cls()
        classifier.model_, classifier.classes_ = model, np.array([False, True])
        return classifier

    def fit(self, X: Iterable[str], y: Any, sample_weight: Any = None) -> Self:
        self.classes_, targets = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            raise ValueError(f"a topic's classifier needs two classes, not {len(self.classes_)}")
        self.model_ = fit_pages(_pages_of(X), targets, sample_weight, self.C)
        return self

    def decision_function(self, X: Iterable[str]) -> Floats:
        check_is_fitted(self)
        return self.model_.log_odds(_pages_of(X))

    def predict_proba(self, X: Iterable[str]) -> Floats:
        chances = probability(self.decision_function(X))
        return np.column_stack([1 - chances, chances])

    def predict(self, X: Iterable[str]) -> Any:
        return self.classes_[(self.decision_function(X) >= 0).astype(int)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array, tags.classifier_tags.multi_class = True, False, False
        return tags


def _pages_of(texts: Iterable[str]) -> list[TrainingPage]:
    if isinstance(texts, str):
        raise ValueError("give a list of texts, not one text")
    documents = (Document("", text=text, language=detect_language(text)) for text in map(str, texts))
    return [TrainingPage(0, document.language).read(document) for document in documents]
