"""What a batch of results does to a run."""

import pytest
from scrapy.exceptions import DownloadTimeoutError

from focuscrawl.api import default_options
from focuscrawl.config.arguments import parse_arguments
from focuscrawl.core.records import Cause, Reply
from focuscrawl.core.sampling import evenly_spaced
from focuscrawl.crawl.intake.parser import ResponseParser
from focuscrawl.crawl.messages import Exchange
from focuscrawl.crawl.run import CrawlRun
from focuscrawl.download.failures import cause_of
from focuscrawl.store.queue.frontier import Frontier
from tests.sites import page


def test_a_transaction_that_runs_again_teaches_nothing_twice(postgres, monkeypatch):
    from psycopg.errors import DeadlockDetected

    run, parser = CrawlRun(), ResponseParser()
    arguments = parse_arguments("topic", {"topic": "birds", "seeds": "http://a.test/x/1", "state": postgres})
    monkeypatch.setattr("resource.setrlimit", lambda *_: None)
    parser.configure(run.open(arguments, default_options(), False), "focuscrawl")
    (lease,) = run.exchange(Exchange([], [])).leases
    result = parser.read(lease, Reply(200, (), page("birds", 1, ["/x/2"]).encode()))
    release, conflicts = Frontier.release, [DeadlockDetected()]

    def deadlock_once(frontier, *given):
        if conflicts:
            raise conflicts.pop()
        release(frontier, *given)

    monkeypatch.setattr(Frontier, "release", deadlock_once)
    (scores,) = run.exchange(Exchange([result], [])).scores
    crawl = run._crawl
    assert not conflicts and scores.page > 0.5 and crawl.learner.memory.seen == crawl.store.pages.count() == 1
    assert set(crawl.store.db.rows("SELECT fresh, stale FROM patterns")) == {(1, 0)}
    run.close(discard=False)


def test_a_urls_words_do_not_change_the_cause_of_a_failure():
    assert cause_of(DownloadTimeoutError("Getting http://a.test/certificate/SSL took too long")) == Cause.TIMED_OUT


@pytest.mark.parametrize(("given", "kept"), [(0, 0), (299, 299), (300, 300), (301, 300), (1000, 300)])
def test_examples_are_thinned_only_to_their_limit(given, kept):
    assert len(set(evenly_spaced(range(given), 300))) == kept
