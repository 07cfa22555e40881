"""The default: a logistic link model that starts from calibrated weights and is refitted on the judge's verdicts."""

from collections import deque
from collections.abc import Iterator, Sequence
from importlib import import_module
from threading import Thread

import numpy as np

from focuscrawl.focus.calibration import Features, Weights, probability, weigh
from focuscrawl.focus.link_features import LinkDescriber
from focuscrawl.focus.memory import Visit
from focuscrawl.focus.ranker import Knowledge, Ranker
from focuscrawl.records import Floats, Lead

_FIRST_LESSON = 12
_REGULARISATION = 0.01
_NOFOLLOW_PENALTY = 0.3
_AVOID_PENALTY = 2.0


class Learned(Ranker):
    parks_barren_paths = True

    def __init__(self, knowledge: Knowledge) -> None:
        super().__init__(knowledge)
        self.describer = LinkDescriber(knowledge)
        self._prior = dict(knowledge.weights["link"])
        self._failures: deque[Lead] = deque(maxlen=200)
        self.lessons: Weights = dict(knowledge.model.link_weights) if knowledge.model else {}
        self._names: list[str] = []
        self._loading = Thread(target=import_module, args=("sklearn.linear_model",), daemon=True)

    @property
    def weights(self) -> Weights:
        return {name: weight + self.lessons.get(name, 0.0) for name, weight in self._prior.items()}

    def score(self, leads: Sequence[Lead]) -> Floats:
        log_odds = weigh(self.describer.describe(leads), self.weights)
        log_odds -= _NOFOLLOW_PENALTY * np.array([0 < lead.inlinks <= lead.nofollow_links for lead in leads])
        if self.knowledge.analyst.topic.avoid:
            log_odds -= _AVOID_PENALTY * self.describer.avoided(leads)
        return probability(log_odds)

    def warm_up(self) -> None:
        self._loading.start()

    def observe(self, visits: Sequence[Visit]) -> None:
        self._describe(visits)
        fetched = [visit for visit in visits if visit.lead]
        self.describer.tokens.add([v.lead for v in fetched if v.lead], np.array([v.score for v in fetched]))

    def observe_failure(self, lead: Lead) -> None:
        self._failures.append(lead)

    def learn(self) -> Iterator[None]:
        visits = list(self.memory.visits.values())
        # Pages loaded on a resume are described before the model has seen them, or each would vouch for itself.
        undescribed = [visit for visit in visits if visit.link_features is None and visit.lead and visit.lead.inlinks]
        for half in (undescribed[::2], undescribed[1::2]) if undescribed else ():
            held_out = {visit.id for visit in half}
            self.describer.fit([visit for visit in visits if visit.id not in held_out], self._failures)
            self._describe(half)
        for language in {visit.language for visit in visits}:
            self.describer.note_language(language)
        self.describer.fit(visits, self._failures)
        yield
        taught = [visit for visit in visits if visit.link_features is not None]
        if len(taught) >= _FIRST_LESSON and not self._loading.is_alive():
            features = dict(zip(self._names, np.array([visit.link_features for visit in taught]).T, strict=True))
            self.lessons = self._refit(features, np.array([visit.score for visit in taught]))

    def _describe(self, visits: Sequence[Visit]) -> None:
        for visit in visits:
            self.describer.note_language(visit.language)
        if linked := [visit for visit in visits if visit.lead and visit.lead.inlinks]:
            features = self.describer.describe([visit.lead for visit in linked if visit.lead])
            self._names = list(features)
            for visit, row in zip(linked, np.array(list(features.values())).T, strict=True):
                visit.link_features = row

    def _refit(self, features: Features, rewards: Floats) -> Weights:
        """Learn a correction to the calibrated weights, which few pages can move only a little."""
        from sklearn.linear_model import LogisticRegression

        names = [name for name in features if name in self._prior]
        columns = np.array([features[name] for name in names]).T
        centre, spread = columns.mean(axis=0), columns.std(axis=0) + 0.1
        prior = weigh(features, self._prior)
        # The prior's own verdict is a feature on a large scale, so that regularisation leaves it alone.
        rows = np.column_stack([3 * (prior - prior.mean()), (columns - centre) / spread])
        classifier = LogisticRegression(C=_REGULARISATION, solver="newton-cholesky", tol=1e-3).fit(
            np.vstack([rows, rows]), np.repeat([1, 0], len(rows)), np.concatenate([rewards, 1 - rewards]) + 1e-3
        )
        corrections = classifier.coef_[0, 1:] / spread
        return {"bias": float(-corrections @ centre), **dict(zip(names, corrections.tolist(), strict=True))}
