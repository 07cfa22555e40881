import argparse
import json

from focuscrawl.cli import TopicCommand


class Command(TopicCommand):
    """Show how far a topic's crawl has come, and how fresh it is"""

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--json", action="store_true", help="print one JSON object")

    def perform(self, topic: str, operands: list[str], opts: argparse.Namespace) -> None:
        from focuscrawl.output.status import status_lines, status_of
        from focuscrawl.store import Store

        with Store.existing(topic, opts.state) as store:
            status = status_of(store)
        print(json.dumps(status, indent=1) if opts.json else "\n".join(status_lines(status)))
