"""One run of a crawl. Scrapy brings results to `exchange` and takes leases and items away."""

import time
from collections import Counter
from collections.abc import Sequence

from focuscrawl.crawl.arguments import Arguments, Options
from focuscrawl.crawl.feeding import ChangeFeed, CollectionFeed
from focuscrawl.crawl.intake import Intake
from focuscrawl.crawl.recall import remember
from focuscrawl.crawl.refresh import plan_refresh
from focuscrawl.crawl.relearning import Relearning
from focuscrawl.crawl.reports import Delivery, Opening, Progress, Summary, Turn
from focuscrawl.crawl.start import build_gate, open_crawl
from focuscrawl.crawl.worker import say, warn
from focuscrawl.records import Lease, Outcome, Result, Tier
from focuscrawl.store.frontier import LEASE_SECONDS, Frontier, Pace
from focuscrawl.store.pages import COLLECTED

MAX_IDLE = 55.0

_RECENT = 100
_WARM_UP_AFTER = 7  # Requests. A shorter run would end before it could use what the ranker loads.
_DRY_AFTER = 300
_SHARED_SAMPLE = 40  # Other workers' pages that are learned from each second.


class Run:
    def open(self, arguments: Arguments, options: Options, replay: bool) -> Opening:
        self._start = start = open_crawl(arguments, options, say, warn)
        self._store, self._learner, self._options, self._budget = start.store, start.learner, options, arguments.budget
        store, ranker, refreshing = start.store, start.learner.ranker, arguments.spider == "refresh"
        self._number = store.history.begin_run(arguments.spider, arguments.budget)
        pace = Pace(
            options.download_delay,
            max(1, options.concurrent_requests_per_domain),
            0 if refreshing else options.focus_max_per_host,
            options.focus_patience if ranker.focused else 0.0,
            spread=ranker.focused,
            floor=Tier.SPARE if refreshing else 0,
        )
        self._frontier = Frontier(store.db, self._number, pace)
        self._gate = build_gate(store, start.choices, options)
        self._refreshing = refreshing
        allowance = (arguments.budget + 1) // 2 if refreshing else None
        self._intake = Intake(start, self._frontier, self._gate, options, self._number, allowance)
        self._feed = ChangeFeed(store, self._number) if refreshing else CollectionFeed(store, self._number, replay)
        self._relearning = Relearning(store, self._learner, options.focus_learning_share)
        self._in_hand: dict[int, Lease] = {}
        self._outcomes: Counter[str] = Counter()
        self._sent = self._reconnections = self._sent_at_last_find = 0
        self._answered, self._problem, self._slowest_failure = False, "", 0.0
        self._first_seq = self._synced_seq = store.history.last_seq()
        self._chores_at = self._resurveyed_at = self._reclaim_after = 0.0
        self._hosts: set[str] = set()
        self._prepare_queue(arguments)
        self._advanced_at = time.monotonic()
        self._progress_at = self._advanced_at + 0.3  # Counting a long queue must not hold up the first requests.
        self._warm = False
        choices = start.choices
        return Opening(
            start.topic, choices["media"], choices["render"], start.inputs.credentials, store.files_location()
        )

    def exchange(self, results: Sequence[Result], may_lease: bool = True) -> Turn:
        db = self._store.db
        if results:
            offers = db.transact(lambda: self._intake.absorb(results))
            db.transact(lambda: self._store.leads.advertise(offers))
            self._count(results)
        if not self._warm and self._sent >= _WARM_UP_AFTER:
            self._warm = True
            self._learner.ranker.warm_up()
        deliveries = self._chores()
        room = min(self._options.concurrent_requests or 16, self._budget - self._sent) - len(self._in_hand)
        leases: list[Lease] = []
        if may_lease and room > 0 and not self._ran_dry():
            self._relearning.advance(len(self._in_hand))
            leases = db.transact(lambda: self._frontier.lease(room, self._intake.refusal))
            self._in_hand.update((lease.lead.id, lease) for lease in leases)
        wait, ending = self._outlook(len(leases) < room) if may_lease else (1.0, "")
        return Turn(leases, deliveries, 0.0 if deliveries else wait, self._progress(), ending)

    def flush(self) -> list[Delivery]:
        """The items still held, a batch at a time."""
        self._relearning.settle()
        return self._feed.rest()

    def feeds_written(self) -> Counter[str] | None:
        return self._feed.delivered()

    def finish(self, ending: str) -> Summary:
        store = self._store
        self._relearning.settle()
        self._frontier.reclaim_own()
        if self._refreshing:
            store.db.transact(lambda: store.leads.end_refresh(keep_new_links=True))
        store.history.touch_run(self._number, ending)
        return Summary(
            ending,
            store.db.location,
            self._sent,
            store.history.finds(self._number, self._first_seq),
            store.pages.count(COLLECTED),
            store.leads.queued(),
            0 if self._intake.rendering.enabled else store.pages.count("script_shell = 1 AND seq > ?", self._first_seq),
            self._outcomes,
            store.leads.parked(),
            self._frontier.waiting_hosts(),
            failure=self._failure(ending),
        )

    def has_pages(self) -> bool:
        return self._store.pages.any()

    def close(self, discard: bool) -> None:
        if discard and self._start.is_new:
            self._store.db.discard()
        self._store.close()

    def _prepare_queue(self, arguments: Arguments) -> None:
        store = self._store
        self._frontier.reclaim_expired()
        self._frontier.reopen()
        if self._refreshing or not store.db.shared:
            store.db.transact(lambda: store.leads.end_refresh(keep_new_links=self._refreshing))
        self._relearning.begin(whole_queue=self._start.new_strategy)
        if self._refreshing:
            plan_refresh(store, arguments.policy, arguments.budget, self._options.focus_sitemaps)
        store.db.transact(self._frontier.resurvey)

    def _count(self, results: Sequence[Result]) -> None:
        for result in results:
            self._in_hand.pop(result.lease.lead.id, None)
            self._answered |= bool(result.reply.status) or result.outcome in (Outcome.POSTPONED, Outcome.REFUSED)
            failing = result.transient or result.outcome == Outcome.HOST_CLOSED
            if result.outcome.sent:
                self._sent += 1
                self._outcomes[result.outcome.value] += 1
                self._hosts.add(result.lease.lead.host)
            if failing or result.outcome == Outcome.HTTP_ERROR:
                self._problem = f"{result.lease.lead.url}: {result.detail}"
            if failing:
                self._slowest_failure = max(self._slowest_failure, result.seconds)
            else:
                self._advanced_at, self._slowest_failure = time.monotonic(), 0.0

    def _chores(self) -> list[Delivery]:
        """Once a second: keep leases alive, and pick up labels and what other workers have learned."""
        store, now = self._store, time.monotonic()
        if store.db.reconnections != self._reconnections:
            # Other workers need time to renew their leases too, and our last commit may or may not have landed.
            self._reconnections, self._reclaim_after = store.db.reconnections, now + LEASE_SECONDS
            self._frontier.reclaim_own(list(self._in_hand.values()))
            self._advanced_at = now
        if now < self._chores_at:
            return []
        store.history.touch_run(self._number)
        labels = store.pages.labels()
        remember(self._learner, store, list(labels)[-_SHARED_SAMPLE * 10 :])
        self._learner.apply_labels(labels)
        if store.db.shared:
            self._frontier.renew()
            if now > self._reclaim_after:
                self._frontier.reclaim_expired()
            last = store.history.last_seq()
            remember(self._learner, store, store.pages.ids("seq > ?", self._synced_seq - 20), _SHARED_SAMPLE)
            self._gate.cut_patterns = set(store.history.cut_patterns())
            if last > self._synced_seq:  # The crawl is moving, even if others get every lease.
                self._synced_seq, self._advanced_at = last, now
        deliveries = self._feed.settled(self._learner.memory.seen)
        early = store.db.shared and self._learner.memory.seen < 1000
        self._chores_at = now if len(deliveries) >= 100 else now + (0.1 if early else 1.0)
        return deliveries

    def _outlook(self, starved: bool) -> tuple[float, str]:
        """How long to wait before asking again, and why the run ends, if it does."""
        if not self._in_hand and self._sent >= self._budget:
            return 0.0, "budget"
        if not self._in_hand and self._ran_dry():
            return 0.0, "dry"
        if not starved:
            return 0.5, ""
        wait, others_busy = self._frontier.outlook()
        if self._in_hand or others_busy:
            if others_busy:
                self._advanced_at = time.monotonic()
            return min(max(wait or 0.05, 0.005), 0.05 if others_busy else 0.5), ""
        idle = time.monotonic() - self._advanced_at
        patience = max(MAX_IDLE - self._slowest_failure, self._options.download_delay + 5)
        if wait is not None and (wait == 0 or idle + wait <= patience):
            return min(max(wait, 0.002), 0.5), ""
        if time.monotonic() - self._resurveyed_at > 1:
            self._store.db.transact(self._frontier.resurvey)
            self._resurveyed_at = time.monotonic()
            return (0.3 if self._store.db.shared else 0.0), ""
        if wait is not None:
            return 0.0, "waiting"
        return 0.0, "capped" if self._options.focus_max_per_host and self._store.leads.queued() else "exhausted"

    def _ran_dry(self) -> bool:
        limit = self._options.focus_stop_when_dry
        if not limit or self._refreshing or self._sent - self._sent_at_last_find < limit:
            return False
        self._note_finds()
        return self._sent - self._sent_at_last_find >= limit

    def _note_finds(self) -> None:
        history = self._store.history
        self._sent_at_last_find = self._sent - history.fetches_since_find(self._number, self._first_seq)

    def _progress(self) -> Progress | None:
        began = time.monotonic()
        if began < self._progress_at:
            return None
        store = self._store
        self._note_finds()
        recent = max(self._first_seq, store.history.last_seq() - _RECENT)
        progress = Progress(
            self._sent,
            self._budget,
            store.history.finds(self._number, self._first_seq),
            store.history.finds(self._number, recent) / max(1, store.history.fetches_after(self._number, recent)),
            len(self._hosts),
            store.leads.queued(),
            store.pages.latest_finds(5),
            not self._refreshing and self._sent - self._sent_at_last_find >= _DRY_AFTER,
        )
        self._progress_at = began + max(0.5, 100 * (time.monotonic() - began))  # Counting slows as tables grow.
        return progress

    def _failure(self, ending: str) -> str:
        """Why the run achieved nothing, if the user has to do something about it."""
        if not self._problem or ending not in ("waiting", "exhausted", "budget"):
            return ""
        if self._refreshing:
            return "" if self._answered else f"no site could be reached ({self._problem})"
        if self._store.pages.any():
            return ""
        if not self._answered:
            return f"no seed could be reached ({self._problem}); if you are offline, try `make demo`"
        return f"no seed gave a page ({self._problem})" if ending == "exhausted" else ""
