"""Samples for the judge and the ranker, from crawls of the training topics under varied conditions."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from benchmarks.refit.look_ahead import look_ahead
from benchmarks.refit.recipes import OF_CRAWLS
from benchmarks.refit.trees import Samples
from benchmarks.replay import Replay, Setup
from benchmarks.webs import ARTICLE, OWN_TASKS, Task, Web
from focuscrawl.core.fitted import Features, FittedModel, matrix_of
from focuscrawl.core.records import Document, Floats, Relation, UrlRecord
from focuscrawl.focus.context import FocusContext
from focuscrawl.focus.judging.logic import TopicJudge
from focuscrawl.focus.memory import ENTRIES, ON_TOPIC, PageMemory, TrainingPage
from focuscrawl.focus.model import Model
from focuscrawl.focus.strategies.learned import Learned, may_be_on_topic
from focuscrawl.focus.text.lexicon import ids_of
from focuscrawl.learning.classifier import fit_pages
from focuscrawl.topics.topic import topic_of_words
from focuscrawl.web.locating.listing_urls import Shape, listing_url
from focuscrawl.web.locating.urls import host_of, path_of, url_id

BLOGS = ("seth", "reilly", "enchufa2", "phase5", "prenses")  # Their sections can be hidden without a trace.
RUNS_A_TOPIC = {"community": 8, "eiga": 3} | dict.fromkeys(BLOGS, 4)
USUAL_RUNS = 2
LEAST_BUDGET, MOST_BUDGET, REQUESTS_A_REFIT = 40, 100, 8
LINKS_A_LOOK, PREVIEWS_A_LOOK, CHOSEN_LINK_WEIGHT = 25, 8, 3
PLAIN_LINK_SHARE, SITEMAP_SHARE, CHOSEN_SOURCE_SHARE = 0.25, 0.75, 0.25
WHOLE_TOPIC_PAGES = 120
NO_NAME = "my project"  # A topic that only its examples or its model define.
JUDGES = ("guess", "verdict")
# Subjects that the stored webs have next to nothing on.
ABSENT_TOPICS = {
    "en": "beekeeping, knitting, sailing, pottery, yoga, plumbing, gardening, fishing, wine, skiing, real estate, "
    "dog training, wedding planning, car repair, ballet, carpentry, tax law, horse riding",
    "de": "Imkerei, Stricken, Segeln, Angeln, Gartenbau, Steuerrecht",
    "es": "apicultura, pesca, jardinería, ballet, carpintería",
    "fr": "apiculture, tricot, voile, opéra, dentiste",
    "tr": "arıcılık, balıkçılık, kayak, vergi hukuku",
    "id": "sepak bola, musik, politik, astronomi",
    "no": "fotball, fiske, politikk, strikking",
    "ja": "養蜂, 編み物, 園芸, 確定申告",
}
T = TypeVar("T")


def training_tasks(round_number: int) -> Iterator[Task]:
    web = ""
    for line in (OWN_TASKS / "training.txt").read_text().splitlines():
        if line.startswith("["):
            web = line.strip("[]")
        elif line and not line.startswith("#"):
            topic, _, labels = line.partition(": ")
            for run in range(RUNS_A_TOPIC.get(web, USUAL_RUNS)):
                seed = f"{web} {topic} {run} {round_number}"
                wording = random.Random(seed).choice(topic.split(" | "))
                yield {"web": web, "topic": wording, "labels": labels.split(", "), "run": run, "seed": seed}


def collect(models: dict[str, Any], guidance: float, task: Task, web: Web) -> dict[str, Samples]:
    """`guidance` is the share of the requests that go to a page known to be wanted, or to a random one."""
    chance, wanted = random.Random(task["seed"]), sorted(web.wanted(task))
    if len(wanted) < 8:
        return {}
    task = task | {"examples": chance.sample(wanted, chance.choice((1, 3, 3, 3, 5))) if task["run"] % 2 else []}
    trained, seen = _trained_model(web, wanted, chance) if chance.random() < 0.12 else (None, [])
    if (task["examples"] or trained) and chance.random() < (0.5 if trained else 0.12):
        task["topic"] = NO_NAME
    loaded = {name: FittedModel(**model) for name, model in models.items()}
    replay = SamplingReplay(task, Setup(models=loaded.__getitem__, trained=trained), _varied(web, task, chance))
    replay.sample(chance, guidance, set(seen))
    return {
        name: Samples(task["web"], *(np.concatenate(column) for column in zip(*parts, strict=True)))
        for name, parts in replay.samples.items()
    }


def _varied(web: Web, task: Task, chance: random.Random) -> Web:
    """The web as it is, or without the topic's sections, and with or without each way of asking it."""
    if task["web"] in BLOGS and task["run"] >= 1 + chance.randrange(2):
        web = web.without_sections(task["labels"])
    if task["web"] != "community" and chance.random() < 0.45:
        web = web.with_lists("sitemap.xml", named_in_robots=chance.random() < 0.6)
    if task["web"] == "community":  # On the web at large, a guess at a sitemap often fails.
        web = replace(web, lists={url: links for url, links in web.lists.items() if chance.random() < SITEMAP_SHARE})
    for name, share in (("feed", 0.2), ("llms.txt", 0.04)):
        web = web.with_lists(name) if chance.random() < share else web
    has_search = web.search and web.search.posts and task["web"] != "community"
    return replace(web, answers_searches=bool(has_search) and chance.random() < 0.4)


def _trained_model(web: Web, wanted: list[str], chance: random.Random) -> tuple[Model, list[str]]:
    count = chance.choice((4, 10, 25, 60))
    others = sorted({url for url, labels in web.labels.items() if labels} - set(wanted))
    urls = chance.sample(wanted, min(count, len(wanted) // 3)) + chance.sample(others, min(2 * count, len(others) // 3))
    pages = [TrainingPage(0, (document := web.documents[url]).language).read(document) for url in urls]
    model = fit_pages(pages, np.array([url in wanted for url in urls]))
    return replace(model, manifest={"learned_from": {"examples": len(urls)}}), urls


class SamplingReplay(Replay):
    def sample(self, chance: random.Random, guidance: float, trained_on: set[str]) -> None:
        self.samples: defaultdict[str, list[tuple[Floats, Floats, Floats]]] = defaultdict(list)
        self._chance, self._trained_on, self._previewed = chance, trained_on, Counter[int]()
        assert isinstance(self.learner.ranker, Learned)
        self._ranker = self.learner.ranker
        budget, looks = min(max(self.budget, LEAST_BUDGET), MOST_BUDGET), 0
        while self.queue and len(self.fetched) < budget:
            guided = chance.random() < guidance and len(self.fetched) >= len(self.given)
            record = self._guided() if guided else self.pop()
            if not guided and not record.tier:  # The best links are soon gone from the queue, yet matter the most.
                self._keep_links([record], CHOSEN_LINK_WEIGHT)
                if record.url not in self.wanted and chance.random() < CHOSEN_SOURCE_SHARE * self._is_source(record):
                    self._keep_sources([record])
            self.fetch(record)
            if guided:  # Its label chose it, so it would give the judge a false idea of how often pages are on topic.
                self._trained_on.add(record.url)
            if len(self.fetched) in (len(self.given), len(self.given) + 3):  # While only the topic's words are known.
                self._sample_links()
            if len(self.fetched) % REQUESTS_A_REFIT == len(self.given) % REQUESTS_A_REFIT:
                self.relearn()
                self._sample_links()
                if (looks := looks + 1) < 4 or looks % 2:
                    self._sample_sources()
                if looks in (2, 4, 7):
                    self._sample_pages(self.learner.judge, 0.6)
        self.learner.learn_now()
        self._sample_pages(self.learner.judge, 3.0)
        self._sample_other_crawls()
        if chance.random() < 0.25:
            doubtful = sorted(self._unlabelled(self.learner.memory.teaching()), key=lambda page: abs(page.score - 0.5))
            self.learner.apply_labels({page.id: self._is_wanted(page) for page in doubtful[: chance.choice((8, 20))]})
            self.learner.learn_now()
            self._sample_pages(self.learner.judge, 1.0)

    def _guided(self) -> UrlRecord:
        records = list(self.queue.values())
        good = [record for record in records if record.url in self.wanted]
        sources = [record for record in records if record.relation and record.relation not in ENTRIES]
        return self.queue.pop(self._chance.choice(self._chance.choice((good, good, sources, records)) or records).id)

    def _is_wanted(self, page: TrainingPage) -> bool:
        return bool(page.record and page.record.url in self.wanted)

    def _unlabelled(self, pages: Sequence[TrainingPage]) -> list[TrainingPage]:
        return [page for page in pages if page.label is None]

    def _keep(self, name: str, features: Features, targets: Any, weights: Any, chosen: Any = slice(None)) -> None:
        rows = matrix_of(features, OF_CRAWLS[name].features)
        columns = (rows, np.array(targets, float), np.broadcast_to(np.array(weights, float), len(rows)))
        self.samples[name].append((columns[0][chosen], columns[1][chosen], columns[2][chosen]))

    def _sample_pages(self, judge: TopicJudge, weight: float, unwanted: Sequence[TrainingPage] = ()) -> None:
        """Every crawl counts about as much, however many pages it has."""
        pages = judge.pages
        chosen = [bool(v.label is None and v.record and v.record.url not in self._trained_on) for v in pages]
        for name in JUDGES if any(chosen) else ():
            targets = [self._is_wanted(page) and page not in unwanted for page in pages]
            self._keep(name, judge.ways[0][0].features, targets, weight / (sum(chosen) + 20), chosen)

    def _sample_other_crawls(self) -> None:
        """The judge must also know a site that is all on topic, one that has nothing, and texts on their own."""
        context, pages = self.learner.context, self.learner.memory.teaching()
        examples, others = [page for page in pages if page.label], self._unlabelled(pages)
        scores, on_topic, background = (
            [page.score for page in pages],
            list(filter(self._is_wanted, others)),
            self._background(),
        )
        pools = (on_topic, 0.8), (on_topic, 0.8), (background, 0.75), (self._some(on_topic, 4) + background[:6], 0.3)
        for pool, weight in pools:
            some = self._some(pool, self._chance.choice((1, 3, 10, 40)))
            if examples and pool is on_topic and len(some) <= 3:  # Or any page beside the examples would pass.
                weight *= 0.4
            self._sample_pages(judge_of(context, examples + some), weight)
        if len(whole_topic := self._unchosen(self.wanted, WHOLE_TOPIC_PAGES)) > 40:
            self._sample_pages(judge_of(context, examples + whole_topic), 0.8)
        if examples:
            nameless = replace(context, topic=topic_of_words(NO_NAME), model=None)
            some = self._some(others + background, self._chance.choice((10, 100)))
            self._sample_pages(judge_of(nameless, examples + some), 0.7)
        # A user gives as off-topic examples the pages that were wrongly taken.
        mistaken = [page for page, score in zip(pages, scores, strict=True) if score >= ON_TOPIC and page in others]
        if counter := self._some([page for page in mistaken if page not in on_topic], self._chance.choice((1, 3, 5))):
            given = [_as_counter_example(page) if page in counter else page for page in pages]
            self._sample_pages(judge_of(context, given), 0.7)
        if side := self._side_of(on_topic):  # Or pages from a side of the topic that is not wanted.
            counter = self._some(side, min(len(side) // 2, self._chance.choice((2, 3, 5))))
            given = [_as_counter_example(page) if page in counter else page for page in pages]
            self._sample_pages(judge_of(context, given), 1.0, side)
        if absent := ABSENT_TOPICS.get(self.learner.memory.language_of("")):
            elsewhere = replace(context, topic=topic_of_words(self._chance.choice(absent.split(", "))), model=None)
            self._sample_pages(judge_of(elsewhere, self._some(others, self._chance.choice((10, 100)))), 2.5, others)
        self._sample_trained(context, self._some(others + background, len(others) + len(background)))
        for page, score in zip(pages, scores, strict=True):
            page.score = score

    def _sample_trained(self, context: FocusContext, pages: list[TrainingPage]) -> None:
        """Judge some pages with a model that was trained on the others, or with none, in a crawl or on their own."""
        cut = self._chance.choice((10, 20, len(pages) // 2, len(pages) * 3 // 4))
        targets, model = np.array(list(map(self._is_wanted, pages))), None
        if 1 < targets[:cut].sum() < cut - 1 and self._chance.random() < 0.8:
            model = replace(fit_pages(pages[:cut], targets[:cut]), manifest={"learned_from": {"examples": cut}})
        if not (unseen := pages[cut:]) or (context.topic.name == NO_NAME and not model):
            return
        topic = topic_of_words(NO_NAME) if model and self._chance.random() < 0.5 else context.topic
        if self._chance.random() < 0.5:
            return self._sample_pages(judge_of(replace(context, topic=topic, model=model), unseen), 0.6)
        judge = judge_of(replace(context, topic=topic, model=model), [])
        for name in JUDGES:
            self._keep(name, judge.ways[0][0].describe(unseen, judge.spaces), targets[cut:], 0.6 / (len(unseen) + 20))

    def _side_of(self, on_topic: list[TrainingPage]) -> list[TrainingPage]:
        """Some of the pages, up to half, which share another label."""
        by_label = defaultdict(list)
        for page in on_topic:
            assert page.record
            for label in sorted(self.web.labels[page.record.url] - {ARTICLE, *self.task["labels"]}):
                by_label[label].append(page)
        sides = [side for side in by_label.values() if 4 <= len(side) <= len(on_topic) / 2]
        return self._chance.choice(sides) if sides else []

    def _background(self) -> list[TrainingPage]:
        taken = self.wanted | self.given | {record.url for record in self.fetched.values()}
        return self._unchosen({url for url, labels in self.web.labels.items() if labels} - taken, 25)

    def _unchosen(self, urls: set[str], count: int) -> list[TrainingPage]:
        """Some pages of the web that no ranker chose."""
        return [
            self.learner.page_of(UrlRecord(url_id(url), url, host_of(url), depth=1), document, np.zeros(0, int))
            for url in self._some(sorted(urls), count)
            if isinstance(document := self.web.fetch(url), Document)
        ]

    def _sample_links(self) -> None:
        """The choice depends only on what the ranker sees, so that the fitted chances are true ones."""
        ranked = self._ranked()
        records = self._some(ranked[:40], LINKS_A_LOOK) + self._some(ranked[40:300], LINKS_A_LOOK)
        records += self._some(ranked[300:], LINKS_A_LOOK) + self._some(list(filter(self._names_topic, ranked)), 8)
        self._keep_links(list(dict.fromkeys(records)), 1)

    def _keep_links(self, records: list[UrlRecord], weight: float) -> None:
        """An article that its author has not filed may be on any topic, so it teaches nothing."""
        records = [r for r in records if r.url not in self._trained_on and self.web.labels.get(r.url) != {ARTICLE}]
        if records := list(map(self._plainer, filter(may_be_on_topic, records))):
            targets = [record.url in self.wanted for record in records]
            self._keep("chance", self._ranker.describer.describe(records), targets, weight)

    def _names_topic(self, record: UrlRecord) -> bool:
        query = self.learner.context.queries.of(self.learner.memory.language_of(record.host))
        return bool(query.shares_of(ids_of(record.anchor_terms)).any())

    def _plainer(self, record: UrlRecord) -> UrlRecord:
        """Nearly all stored sites have words in their URLs and around their links, and many other sites do not."""
        url, context = (
            terms * (self._chance.random() > PLAIN_LINK_SHARE) for terms in (record.url_terms, record.context_terms)
        )
        return record._replace(url_terms=url, context_terms=context) if record.anchor_terms else record

    def _sample_sources(self) -> None:
        """What would fetching a URL that is not wanted lead to? Each kind of source gets its turn."""
        open_ones = [r for r in self._ranked() if r.url not in self.wanted and self._previewed[r.id] < 3]
        by_kind = defaultdict(list)
        for record in open_ones:
            is_guess = record.relation == Relation.GUESS
            by_kind[
                record.relation,
                record.place * is_guess,
                listing_url(record.url).shape,
                path_of(record.url) == "/",
                record.host in self.hosts,
                record.host == host_of(self.web.home),
            ].append(record)
        firsts = [self._chance.choice(kind[: self._chance.choice((2, 30))]) for kind in by_kind.values()]
        records = list(dict.fromkeys(self._some(open_ones[:12], 3) + self._some(firsts, PREVIEWS_A_LOOK)))
        self._previewed.update(record.id for record in records)
        if records:
            self._keep_sources(records)

    def _is_source(self, record: UrlRecord) -> bool:
        return record.relation not in ("", *ENTRIES) or listing_url(record.url).shape != Shape.OTHER

    def _keep_sources(self, records: list[UrlRecord]) -> None:
        """A section may be known only by its initials or by the user's examples, so each is also shown wordless."""
        finds, requests = np.array(look_ahead(self, records, self._chance)).T
        self._keep("worth", self._ranker.describer.describe(records), finds / requests, requests)
        if any(sections := [record.relation == Relation.SECTION for record in records]):
            wordless = [record._replace(anchor_terms="", url_terms="") for record in records]
            self._keep("worth", self._ranker.describer.describe(wordless), finds / requests, requests / 2, sections)

    def _ranked(self) -> list[UrlRecord]:
        return sorted((r for r in self.queue.values() if not r.tier), key=lambda record: -self.priority[record.id])

    def _some(self, things: list[T], count: int) -> list[T]:
        return self._chance.sample(things, min(count, len(things)))


def _as_counter_example(page: TrainingPage) -> TrainingPage:
    given = copy(page)
    given.label, given.example = False, True
    return given


def judge_of(context: FocusContext, pages: Sequence[TrainingPage]) -> TopicJudge:
    memory = PageMemory()
    for page in pages:
        memory.add(page)
    judge = TopicJudge(replace(context, memory=memory))
    for _ in judge.fit(memory.teaching()):
        pass
    return judge
