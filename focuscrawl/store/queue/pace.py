"""How soon a server may be asked again."""

from dataclasses import dataclass

from focuscrawl.core.records import Cause, FetchResult, Outcome

SLOW_REPLY = 2.0
MAX_PAUSE = 7 * 86400.0
_LONGEST_SLOW_GAP = 30.0
_LONG_CRAWL_DELAY = 45.0
_MAX_BACKOFF = 3600.0


@dataclass(frozen=True)
class Pace:
    delay: float = 1.0
    per_host: int = 1
    max_per_host: int = 0
    patience: float = 0.0  # A URL waits while a briefly busy host has one that is 1 / patience times as good.
    in_order: bool = False  # Wait for the best host, so that the order of requests does not depend on the clock.
    floor: float = 0.0  # URLs of lower priority are not this run's business.

    @property
    def at_once(self) -> int:
        return 1 if self.delay else self.per_host

    def gap_after(self, result: FetchResult, crawl_delay: float) -> float:
        # A Crawl-delay longer than a run will wait starts after the first page, or no page would ever be fetched.
        asked = 0 if result.outcome == Outcome.POSTPONED and crawl_delay > _LONG_CRAWL_DELAY else crawl_delay
        return max(self.delay, asked, min(result.seconds, _LONGEST_SLOW_GAP) if result.seconds > SLOW_REPLY else 0)


def backoff(result: FetchResult, failures: int, gap: float) -> float:
    """How long to leave a failing host alone; 0 if it is not failing."""
    failures = min(failures, 12)
    if result.outcome == Outcome.HOST_CLOSED:
        growth = 5 if result.reply.status else 150  # A host that gives no answer twice is probably gone.
        return float(min(max(gap, 2) * growth**failures, _MAX_BACKOFF))
    if result.transient:
        if result.reply.status == 500:  # Usually one broken script, on a site that is otherwise well.
            failures = min(failures, 1)
        return float(min(max(2 * gap, 0.5) * 2**failures, _MAX_BACKOFF))
    if result.cause == Cause.TIMED_OUT:  # Its body drips.
        return float(min(max(gap, 0.5) * 2**failures, _MAX_BACKOFF))
    return 0.0
