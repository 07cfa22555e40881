"""What a batch of results does to a run."""

import pickle
import subprocess
import sys

import pytest
from scrapy.exceptions import DownloadTimeoutError

from focuscrawl.api import default_options
from focuscrawl.config.arguments import parse_arguments
from focuscrawl.core.records import Cause, Lease, Reply, SiteTemplate, UrlRecord
from focuscrawl.core.sampling import evenly_spaced
from focuscrawl.crawl.intake.parser import ResponseParser
from focuscrawl.crawl.messages import Exchange, RunConfig
from focuscrawl.crawl.packed import PackedResult, pack_template, unpack_template
from focuscrawl.crawl.run import CrawlRun
from focuscrawl.download.failures import cause_of
from focuscrawl.store.queue.frontier import Frontier
from focuscrawl.topics.topic import load_topic
from tests.conftest import ROOT
from tests.sites import page


def test_a_transaction_that_runs_again_teaches_nothing_twice(postgres, monkeypatch):
    from psycopg.errors import DeadlockDetected

    run, parser = CrawlRun(), ResponseParser()
    arguments = parse_arguments("topic", {"topic": "birds", "seeds": "http://a.test/x/1", "state": postgres})
    monkeypatch.setattr("resource.setrlimit", lambda *_: None)
    parser.configure(run.open(arguments, default_options(), False), "focuscrawl")
    (lease,) = run.exchange(Exchange([], [])).leases
    result = parser.read_all([(lease, Reply(200, (), page("birds", 1, ["/x/2"]).encode()))])[0]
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


@pytest.mark.parametrize("links", [[], ["/a", ("/b", "herons")]])
def test_a_packed_page_passes_a_process_without_numpy_and_arrives_whole(monkeypatch, links):
    monkeypatch.setattr("resource.setrlimit", lambda *_: None)
    parser = ResponseParser()
    parser.configure(RunConfig(load_topic("birds"), ["html"], "off", {}, ""), "focuscrawl")
    lease = Lease(UrlRecord(1, "http://a.test/", "a.test"))
    read = parser.read(lease, Reply(200, (), page("birds", 1, links).encode()))
    forward = "import pickle, sys; pickle.dump(pickle.load(sys.stdin.buffer), sys.stdout.buffer)"
    command = [sys.executable, "-c", f"{forward}; assert 'numpy' not in sys.modules"]
    sent = subprocess.run(command, input=pickle.dumps(PackedResult.of(read)), capture_output=True, check=True, cwd=ROOT)
    arrived = pickle.loads(sent.stdout).unpacked()
    assert len(arrived.page.links) == len(links) and repr(arrived) == repr(read)


@pytest.mark.parametrize("template", [SiteTemplate(), SiteTemplate(2, frozenset({1, 2}), targets=frozenset({2**62}))])
def test_a_packed_template_arrives_whole(template):
    assert unpack_template(pack_template(template)) == template


def test_a_urls_words_do_not_change_the_cause_of_a_failure():
    assert cause_of(DownloadTimeoutError("Getting http://a.test/certificate/SSL took too long")) == Cause.TIMED_OUT


@pytest.mark.parametrize(("given", "kept"), [(0, 0), (299, 299), (300, 300), (301, 300), (1000, 300)])
def test_examples_are_thinned_only_to_their_limit(given, kept):
    assert len(set(evenly_spaced(range(given), 300))) == kept
