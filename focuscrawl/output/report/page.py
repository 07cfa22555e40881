"""One self-contained HTML file about a crawl."""

import json
from base64 import b64encode
from collections import Counter
from collections.abc import Mapping, Sequence
from hashlib import sha256
from html import escape
from importlib.resources import files
from string import Template

from focuscrawl import __version__
from focuscrawl.collection.items import timestamp
from focuscrawl.collection.prospects import prospects_of
from focuscrawl.core.cells import counted
from focuscrawl.learning.term_weights import Terms
from focuscrawl.output.corpus import Corpus, commonest, corpus_of, sampled_precision
from focuscrawl.output.report import charts
from focuscrawl.output.status import status_of
from focuscrawl.store import Store
from focuscrawl.store.pages import PageSummary

_TOP = 8


def report_html(store: Store, terms: Terms) -> str:
    status, pages = status_of(store), list(store.pages.overview())
    collected = [page for page in pages if page.collected]
    fresh, left = status["freshness"], status["pages_left"]
    tiles = [
        (f"{len(collected):,}", "pages on topic"),
        (f"{status['harvest_rate']:.0%}", f"harvest rate; {counted(status['requests'], 'request')} in all"),
        (f"{status['hosts']:,}", "hosts asked" if status["hosts"] != 1 else "host asked"),
        (f"{status['queued']:,}", "URLs still queued" + (f"; about {left:,} on topic" if left is not None else "")),
        ("n/a", "freshness")
        if fresh is None
        else (f"{fresh:.0%}", f"estimated freshness; age {status['age_days']:.1f} days"),
    ]
    rows = [[p.title[:140], p.url, round(p.score, 2), p.collected, p.kind, p.language, p.depth, p.seq] for p in pages]
    resources = files("focuscrawl.output.report")
    script = (resources / "report.js").read_text("utf-8")
    shown = "Every page" if len(pages) <= charts.SPREAD_PAGES else f"Each of the first {charts.SPREAD_PAGES:,} pages"
    return Template((resources / "report.html").read_text("utf-8")).substitute(
        style=(resources / "report.css").read_text("utf-8"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        topic=escape(store.topic),
        subtitle=escape(
            f"Strategy {status['arguments'].get('strategy')} · {timestamp(store.db.now())[:10]} · "
            f"focuscrawl {__version__}"
        ),
        tiles=_tiles(tiles),
        **_corpus_parts(corpus_of(store), sampled_precision(store)),
        curve=charts.harvest_curve([page.seq for page in collected], store.history.last_seq()),
        scores=charts.score_histogram([page.score for page in pages]),
        spread=charts.spread(pages),
        shown=shown,
        hosts=_hosts(store),
        hubs=_hubs(pages, collected),
        terms=_cloud(terms),
        failures=_tally(store.history.failures()),
        refusals=_tally(status["refusals"]),
        # With no '<' in it, no text can close the element that holds it.
        rows=json.dumps(rows, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _tiles(tiles: Sequence[tuple[str, str]]) -> str:
    return "".join(f"<div><b>{figure}</b>{caption}</div>" for figure, caption in tiles)


def _corpus_parts(corpus: Corpus, precision: tuple[str, str] | None) -> dict[str, str]:
    figure, basis = precision or ("n/a", "measure it with label --sample")
    tiles = [
        (f"{corpus.words:,}", f"words; {corpus.words // max(1, corpus.pages):,} a page"),
        (f"{len(corpus.hosts):,}", f"{'host' if len(corpus.hosts) == 1 else 'hosts'} in the collection"),
        (f"{corpus.reserved:,}", f"{'page' if corpus.reserved == 1 else 'pages'} reserved against training or mining"),
        (figure, f"precision; {basis}"),
    ]
    counts = {
        "languages": commonest(corpus.languages, _TOP),
        "years": corpus.by_year(),
        "corpus_hosts": commonest(corpus.hosts, _TOP),
        "licences": commonest(corpus.licences, _TOP),
        "reservations": commonest(corpus.restrictions, _TOP),
    }
    drawn = {part: charts.bars([(name, n, n, f"{n:,}") for name, n in rows]) for part, rows in counts.items()}
    return {"corpus_tiles": _tiles(tiles), **drawn}


def _hosts(store: Store) -> str:
    return charts.bars(
        [
            (host, found, requests, f"{found:,} of {requests:,}" + (f", +{left:,}" if left else ""))
            for _, host, requests, found, left in prospects_of(store, every_host=True).hosts[:_TOP]
        ]
    )


def _hubs(pages: Sequence[PageSummary], collected: Sequence[PageSummary]) -> str:
    name_of = {page.id: page.title or page.url for page in pages}
    hubs = Counter(page.parent for page in collected if page.parent in name_of).most_common(_TOP)
    return charts.bars([(name_of[hub], count, count, f"{count:,}") for hub, count in hubs])


def _tally(counts: Mapping[str, int]) -> str:
    return charts.bars([(reason, 0, count, f"{count:,}") for reason, count in Counter(counts).most_common(12)])


def _cloud(terms: Terms) -> str:
    if not terms:
        return '<p class="note">None yet.</p>'
    return "".join(
        f'<span style="font-size:{0.8 + 0.9 * (w / terms[0][1]) ** 2:.2f}em">{escape(word)}</span>' for word, w in terms
    )
