"""Measure what a fetch leads to: follow the best of what it uncovers, on a copy of what the ranker knows."""

import heapq
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import islice
from unittest.mock import patch

from benchmarks.replay import Replay
from focuscrawl.core.records import Document, UrlRecord
from focuscrawl.focus.learner import PageLinks, merge_links
from focuscrawl.focus.ranking.sources import Sources
from focuscrawl.focus.strategies.learned import Learned
from focuscrawl.web.locating.urls import host_of

LINKS_A_LIST = 600
LEAST_SCORE, MOST_REQUESTS, MOST_HOPS = 0.04, 24, 5
# A first find on a host teaches the ranker to find more there: about this share of the rest, at this cost each.
SHARE_THAT_FOLLOWS, MOST_THAT_FOLLOW, REQUESTS_A_FIND = 0.5, 8, 1.5


@dataclass
class Trail:
    """The requests that follow from one fetch. It ends where a further one would lower its expected yield."""

    next: UrlRecord | None
    unopened: Counter[str]  # The wanted pages of each host that has given none.
    finds: float = 0
    requests: float = 1
    expected: float = 0.0
    hosts: set[str] = field(default_factory=set)
    known: dict[int, UrlRecord] = field(default_factory=dict)
    taken: set[int] = field(default_factory=set)
    offers: list[tuple[float, int, float, float]] = field(default_factory=list)

    def offer(self, priced: Iterable[tuple[UrlRecord, tuple[float, float]]], replay: Replay) -> None:
        for record, (chance, worth) in priced:
            score = chance + (lead := (1 - chance) * worth)
            # The crawl would have fetched a URL that it already priced about as highly.
            if score >= max(LEAST_SCORE, 3 * replay.priority.get(record.id, 0)):
                heapq.heappush(self.offers, (-score, record.id, chance, lead))

    def walk(self, wanted: set[str], may_hop: bool) -> None:
        """Take the best offers, as far as one that is to be read for its links."""
        self.next = None
        while self.offers and self.requests < MOST_REQUESTS and not self.next:
            _, identity, chance, lead = heapq.heappop(self.offers)
            lead *= may_hop
            if identity not in self.taken and chance + lead >= max(LEAST_SCORE, self.expected / self.requests):
                self.taken.add(identity)
                if (record := self.known[identity]).url in wanted:
                    more = min(MOST_THAT_FOLLOW, SHARE_THAT_FOLLOWS * (self.unopened.pop(record.host, 1) - 1))
                    self.finds, self.requests = self.finds + 1 + more, self.requests + REQUESTS_A_FIND * more
                self.requests, self.expected = self.requests + 1, self.expected + chance
                self.next = record if lead > chance else None


def look_ahead(replay: Replay, records: Sequence[UrlRecord], chance: random.Random) -> list[tuple[float, float]]:
    """The finds and the requests of each record's trail. The trails move in step, so as to be priced in batches."""
    opened = {record.host for record in replay.fetched.values() if record.url in replay.wanted or record.tier}
    unopened = Counter(host for host in map(host_of, replay.wanted) if host not in opened)
    learner, trails = replay.learner, [Trail(record, unopened.copy(), taken={record.id}) for record in records]
    ranker = learner.ranker
    assert isinstance(ranker, Learned)
    with patch.object(ranker.describer, "yields", deepcopy(ranker.describer.yields)), patch.dict(learner.memory.pages):
        for hop in range(1, MOST_HOPS + 1):
            moving = [(trail, _fetched(replay, trail.next, chance)) for trail in trails if trail.next]
            pages = [found.page for _, found in moving if found.page]
            for page, score in zip(pages, learner.judge.scores(pages), strict=True):
                page.score, learner.memory.pages[page.id] = score, page
            uncovered = [_uncovered(replay, ranker, trail, found) for trail, found in moving]
            everything = [record for group in uncovered for record in group]
            prices = zip(*ranker.prices(everything), strict=True) if everything else iter(())
            for (trail, _), group in zip(moving, uncovered, strict=True):
                trail.offer(zip(group, islice(prices, len(group)), strict=True), replay)
                trail.walk(replay.wanted, hop < MOST_HOPS)
    return [(trail.finds, trail.requests) for trail in trails]


def _fetched(replay: Replay, record: UrlRecord, chance: random.Random) -> PageLinks:
    reply = replay.web.fetch(record.url) or []
    if isinstance(reply, Document):
        return replay.learner.links_of(record, replay.crawl.analyse(record, reply), len(replay.fetched))
    return replay.links_of_list(record, chance.sample(reply, min(len(reply), LINKS_A_LIST)))


def _uncovered(replay: Replay, ranker: Learned, trail: Trail, found: PageLinks) -> list[UrlRecord]:
    record, done = found.referrer.record, replay.crawl.done | trail.taken
    uncovered = []
    if record.host not in replay.hosts and record.host not in trail.hosts:
        trail.hosts.add(record.host)
        named, sources = replay.named_in_robots(record), Sources(ranker.context, guesses=True, searches=False)
        found.links = [*found.links, *sources.suggest(record, found.page, [*named.links, *found.links], "", 0)]
        uncovered = merge_links(named, replay.queue, done, trail.known)
    uncovered += merge_links(found, replay.queue, done, trail.known)
    ranker.describer.yields.add(ranker.describer.yields.visit_of(record, found.page, uncovered))
    return uncovered
