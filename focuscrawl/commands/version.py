import argparse

from scrapy.commands.version import Command as ScrapyVersion

from focuscrawl import __version__


class Command(ScrapyVersion):
    def short_desc(self) -> str:
        return "Print the versions of focuscrawl and Scrapy"

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        print(f"focuscrawl {__version__}")
        super().run(args, opts)
