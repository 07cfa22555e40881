import argparse
import sys

from focuscrawl.cli import TopicCommand, positive
from focuscrawl.core.cells import one_line
from focuscrawl.core.errors import FocusError, program


class Command(TopicCommand):
    """Search the text of a topic's collection"""

    operands = "WORDS"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--limit", type=positive, default=10, help="how many pages to show (default 10)")

    def perform(self, topic: str, operands: list[str], opts: argparse.Namespace) -> None:
        from focuscrawl.output.search import search
        from focuscrawl.store import Store

        if not operands:
            raise FocusError(f"give words to search for, as in: {program()} search cycling gravel tyres")
        with Store.existing(topic, opts.state) as store:
            matches = search(store, " ".join(operands), opts.limit)
        bold = "\x1b[1m{}\x1b[0m".format if sys.stdout.isatty() else str
        for number, (page, snippet) in enumerate(matches, 1):
            print(f"{number:2}. {bold(one_line(page.reading.title or page.record.anchor, 100))}\n    {page.record.url}")
            print("   ", *(bold(one_line(word)) if hit else one_line(word) for word, hit in snippet), end="\n\n")
        if not matches:
            print("No page in the collection has all of these words.")
