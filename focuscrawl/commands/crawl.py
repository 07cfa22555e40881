import argparse
import gc
import logging
import signal

from scrapy.commands.crawl import Command as ScrapyCrawl
from scrapy.exceptions import UsageError

from focuscrawl.cli import report_failure
from focuscrawl.config.arguments import ACCEPTED, ARGUMENT_HELP
from focuscrawl.core.errors import FAILURE_LOGGER, FocusError, program, unknown
from focuscrawl.download.internals.patches import check_patches
from focuscrawl.runtime.helper import PARSER, RUN, start_early

_FORCED_STOP = 130
_COLLECT_AFTER = 10_000  # New objects.


class Command(ScrapyCrawl):
    """Scrapy's own command, except that a crawl that fails says why in one line and exits non-zero."""

    def syntax(self) -> str:
        return "topic|refresh -a topic=WORDS [-a NAME=VALUE ...] [-O FILE]"

    def short_desc(self) -> str:
        return "Collect the pages on a topic, or refresh them"

    def long_desc(self) -> str:
        lines = [f"  -a {name + '=':12} {meaning}" for name, meaning in ARGUMENT_HELP.items()]
        return "\n".join([
            f'{self.short_desc()}. The same command again resumes.\n',
            f'  {program()} crawl topic -a topic="sourdough baking" -a budget=300 -O bread.jsonl\n',
            *lines,
            f"\n`crawl refresh` takes {', '.join(ACCEPTED['refresh'])}. `crawl topic` takes all but policy.",
            "Add -s FOCUS_CONTACT= with your email address, so that site owners can reach you.",
        ])  # fmt: skip

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.usage = f"{program()} crawl {self.syntax()}"
        parser.formatter_class = argparse.RawDescriptionHelpFormatter

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        try:
            super().process_options(args, opts)
        except UsageError as error:
            other_formats = (
                f"; `{program()} export` writes more formats" if opts.output or opts.overwrite_output else ""
            )
            raise SystemExit(report_failure(FocusError(f"{error}{other_formats}"))) from error
        if args[:1] and args[0] in ACCEPTED:
            start_early(RUN, PARSER)
        try:
            check_patches()  # The add-on does so too, but Scrapy would bury its message in a traceback.
        except FocusError as error:
            raise SystemExit(report_failure(error)) from error

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        process = self.crawler_process
        assert process
        if len(args) != 1:
            problem = (
                f"unexpected {args[1]!r}; put -a before each argument and quote its spaces" if args else "name a spider"
            )
            self.exitcode = report_failure(
                FocusError(f'{problem}, as in: {program()} crawl topic -a topic="road cycling"')
            )
        elif args[0] not in process.spider_loader.list():
            self.exitcode = report_failure(unknown("spider", args[0], process.spider_loader.list()))
        else:
            gc.set_threshold(_COLLECT_AFTER)
            crawler = self._create_crawler(args[0])
            # This command prints the failure itself.
            logging.getLogger(FAILURE_LOGGER).disabled = not crawler.settings["LOG_FILE"]
            process.crawl(crawler, **opts.spargs)
            gc.freeze()  # The collector need not keep walking every imported module.
            if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
                signal.signal(signal.SIGHUP, _stop_once)
            process.start()
            gc.freeze()  # Nor need it take everything apart on the way out.
            session = getattr(crawler.spider, "session", None)
            if session and session.failure:
                self.exitcode = report_failure(session.failure)
            else:
                self.exitcode = int(process.bootstrap_failed) or (_FORCED_STOP if session and not session.closed else 0)


def _stop_once(*_: object) -> None:
    """A closing terminal may send its signal twice, which must not count as a second Ctrl-C."""
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.raise_signal(signal.SIGINT)
