"""The default: a logistic link model that starts from calibrated weights and is refitted on the judge's verdicts."""

from collections import deque
from collections.abc import Iterator, Sequence
from importlib import import_module
from threading import Thread

import numpy as np

from focuscrawl.core.records import Floats, Relation, UrlRecord
from focuscrawl.focus.calibration import Features, Weights, probability, weigh
from focuscrawl.focus.memory import TrainingPage
from focuscrawl.focus.ranking.link_features import LinkDescriber
from focuscrawl.focus.ranking.listings import ListingWorth
from focuscrawl.focus.ranking.ranker import Ranker, RankerContext

_FIRST_LESSON = 12
_REGULARISATION = 0.01
_NOFOLLOW_PENALTY = 0.3
_AVOID_PENALTY = 2.0


class Learned(Ranker):
    parks_barren_paths = True

    def __init__(self, context: RankerContext) -> None:
        super().__init__(context)
        self.describer = LinkDescriber(context)
        self._prior = dict(context.weights["link"])
        self._failures: deque[UrlRecord] = deque(maxlen=200)
        self.lessons: Weights = dict(context.model.link_weights) if context.model else {}
        self._names: list[str] = []
        self._cold = False
        self.listings = ListingWorth(context.sections, context.weights["listing"])
        self._loading = Thread(target=import_module, args=("sklearn.linear_model",), daemon=True)

    @property
    def weights(self) -> Weights:
        return {name: weight + self.lessons.get(name, 0.0) for name, weight in self._prior.items()}

    def score(self, records: Sequence[UrlRecord]) -> Floats:
        scores = self._chances(records)
        for number, (record, promise) in enumerate(zip(records, scores.tolist(), strict=True)):
            if listing := self.listings.chance_of_listing(record):
                scores[number] += listing * (self.listings.worth(record) - promise)
            scores[number] = max(scores[number], self.listings.new_host_worth(record))
        return scores

    def kind_of(self, record: UrlRecord) -> str:
        """Which weights apply. An entry has a teaser, and a blog's other links mean less than a wiki's."""
        if record.relation == Relation.ENTRY:
            return "entry"
        return "site_link" if record.host in self.listings.hosts_with_entries else "link"

    def _chances(self, records: Sequence[UrlRecord]) -> Floats:
        """That each URL is on topic, if it is content."""
        features = self.describer.describe(records)
        log_odds = weigh(features, self.weights)
        kinds = np.array([self.kind_of(record) for record in records])
        for kind in set(kinds.tolist()) - {"link"}:
            log_odds = np.where(kinds == kind, weigh(features, self.context.weights[kind]), log_odds)
        log_odds -= _NOFOLLOW_PENALTY * np.array([0 < record.inlinks <= record.nofollow_links for record in records])
        if self.context.extractor.topic.avoid:
            log_odds -= _AVOID_PENALTY * self.describer.avoided(records)
        return probability(log_odds)

    def observe_uncovered(self, page: TrainingPage) -> None:
        self._note_listings([page])

    def _note_listings(self, pages: Sequence[TrainingPage]) -> None:
        """A link that has been fetched counts by its verdict, and any other by its chance."""
        content = [[r for r in page.uncovered if self.listings.chance_of_listing(r) < 0.5] for page in pages]
        records = [record for uncovered in content for record in uncovered]
        chances = self._chances(records) if records else np.zeros(0)
        for number, record in enumerate(records):
            if fetched := self.memory.pages.get(record.id):
                chances[number] = fetched.score * fetched.teaches
        for page, own in zip(
            pages, np.split(chances, np.cumsum([len(uncovered) for uncovered in content])), strict=False
        ):
            self.listings.observe(page, own)

    def cool_down(self) -> None:
        self._cold = True

    def warm_up(self) -> None:
        self._loading.start()
        self._cold = False

    def observe(self, pages: Sequence[TrainingPage]) -> None:
        self._describe(pages)
        fetched = [page for page in pages if page.record and page.teaches]
        self.describer.tokens.add([v.record for v in fetched if v.record], np.array([v.score for v in fetched]))

    def observe_failure(self, record: UrlRecord) -> None:
        self._failures.append(record)

    def learn(self) -> Iterator[None]:
        pages = list(self.memory.pages.values())
        # Pages loaded on a resume are described before the model has seen them, or each would vouch for itself.
        undescribed = [page for page in pages if page.link_features is None and self._teaches_links(page)]
        for half in (undescribed[::2], undescribed[1::2]) if undescribed else ():
            held_out = {page.id for page in half}
            self.describer.fit([page for page in pages if page.id not in held_out], self._failures)
            self._describe(half)
        for page in pages:
            self.describer.note_page(page)
        self.describer.fit(pages, self._failures)
        yield
        taught = [page for page in pages if page.link_features is not None]
        if len(taught) >= _FIRST_LESSON and not (self._cold or self._loading.is_alive()):
            features = dict(zip(self._names, np.array([page.link_features for page in taught]).T, strict=True))
            self.lessons = self._refit(features, np.array([page.score for page in taught]))
        self.listings.forget()
        self._note_listings(self.memory.fetched())

    def _describe(self, pages: Sequence[TrainingPage]) -> None:
        for page in pages:
            self.describer.note_page(page)
        if linked := list(filter(self._teaches_links, pages)):
            features = self.describer.describe([page.record for page in linked if page.record])
            self._names = list(features)
            for page, row in zip(linked, np.array(list(features.values())).T, strict=True):
                page.link_features = row

    def _teaches_links(self, page: TrainingPage) -> bool:
        """Whether it was fetched for an ordinary link, on which the correction is learned."""
        return bool(page.record and page.record.inlinks and self.kind_of(page.record) == "link" and not page.listing)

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
