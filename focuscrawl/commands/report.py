import argparse
from pathlib import Path

from focuscrawl.cli import TopicCommand, warn


class Command(TopicCommand):
    """Write one HTML file about a topic's crawl"""

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("-O", dest="target", metavar="FILE", default="report.html", help="default report.html")

    def perform(self, topic: str, operands: list[str], opts: argparse.Namespace) -> None:
        from focuscrawl.config.options import read_options
        from focuscrawl.core.atomic import replacing
        from focuscrawl.learning.restoring import recalled
        from focuscrawl.learning.term_weights import TermWeights
        from focuscrawl.output.report.page import report_html
        from focuscrawl.store import Store
        from focuscrawl.topics.topic import load_topic

        assert self.settings
        with Store.existing(topic, opts.state) as store:
            subject = load_topic(store.topic, warn)
            weights = TermWeights(recalled(subject, store, read_options(self.settings)))
            html = report_html(store, weights.learned_terms(store, 40))
        with replacing(Path(opts.target)) as file:
            file.write(html.encode())
        print(f"Wrote {opts.target}.")
