"""Count what a run has done."""

import time
from collections import Counter
from collections.abc import Sequence

from focuscrawl.core.records import AnalysedPage, Cause, FetchPurpose, FetchResult, Lease, Outcome
from focuscrawl.crawl.messages import Progress
from focuscrawl.crawl.start import OpenedCrawl

_RECENT = 100
_DRY_AFTER = 300
_MENU_LINKS = 3
_FIRST_PROGRESS_SECONDS = 0.3  # Counting a long queue must not hold up the first requests.


class RunTally:
    def __init__(self, crawl: OpenedCrawl) -> None:
        self._crawl, self._history = crawl, crawl.store.history
        self.first_seq = self._history.last_seq()
        self.in_hand: dict[int, Lease] = {}
        self.outcomes: Counter[str] = Counter()
        self.script_shells: set[int] = set()
        self.sent = 0
        self.answered = self.bad_certificate = False
        self.problem = ""  # The latest failure, with its URL.
        self.advanced_at, self.slowest_failure = time.monotonic(), 0.0
        self._hosts: set[str] = set()
        self._progress_at = time.monotonic() + _FIRST_PROGRESS_SECONDS

    def note_leases(self, leases: Sequence[Lease]) -> None:
        self.in_hand.update((lease.key, lease) for lease in leases)

    def note_results(self, results: Sequence[FetchResult]) -> None:
        for result in results:
            self.in_hand.pop(result.lease.key, None)
            if result.lease.record.purpose == FetchPurpose.TERMS:
                continue
            self.answered |= bool(result.reply.status) or result.outcome in (Outcome.POSTPONED, Outcome.REFUSED)
            failing = result.transient or result.outcome == Outcome.HOST_CLOSED
            if result.outcome.sent:
                self.sent += 1
                control = result.lease.record.purpose == FetchPurpose.CONTROL
                self.outcomes[(Outcome.CONTROL if control else result.outcome).value] += 1
                self._hosts.add(result.lease.record.host)
            if result.page and _needs_scripts(result.page):
                self.script_shells.add(result.lease.record.id)
            # Many sites that serve their pages refuse a sitemap.
            if failing or (
                result.outcome == Outcome.HTTP_ERROR and result.lease.record.purpose != FetchPurpose.SITEMAP
            ):
                self.problem = f"{result.lease.record.url}: {result.detail}"
                self.bad_certificate = result.cause == Cause.BAD_CERTIFICATE
            if failing:
                self.slowest_failure = max(self.slowest_failure, result.seconds)
            else:
                self.advanced_at, self.slowest_failure = time.monotonic(), 0.0

    def refund(self, results: Sequence[FetchResult]) -> None:
        """These never reached a server."""
        spent = Counter(result.outcome.value for result in results if result.outcome.sent)
        self.sent -= spent.total()
        self.outcomes -= spent

    def finds(self) -> int:
        return self._history.finds(self._crawl.run, self.first_seq)

    def requests_since_find(self) -> int:
        return self._history.fetches_since_find(self._crawl.run, self.first_seq)

    def progress(self, can_run_dry: bool) -> Progress | None:
        """None unless it is time to show it again."""
        began = time.monotonic()
        if began < self._progress_at:
            return None
        store, run = self._crawl.store, self._crawl.run
        recent = max(self.first_seq, self._history.last_seq() - _RECENT)
        progress = Progress(
            self.sent,
            self._crawl.arguments.budget,
            self.finds(),
            self._history.finds(run, recent) / max(1, self._history.fetches_after(run, recent)),
            len(self._hosts),
            store.urls.queued_roughly() + store.backlog.size(),
            store.pages.latest_finds(5),
            can_run_dry and self.requests_since_find() >= _DRY_AFTER,
        )
        self._progress_at = began + max(0.5, 100 * (time.monotonic() - began))  # Counting slows as tables grow.
        return progress


def _needs_scripts(page: AnalysedPage) -> bool:
    """A short page that has its site's menu, such as a picture's, is usually whole without its scripts."""
    document = page.document
    return document.script_shell and (len(page.links) < _MENU_LINKS or "javascript" in document.text.lower())
