"""The `focuscrawl` program, and what all of the project's commands share."""

import argparse
import io
import os
import pkgutil
import sys
from importlib import import_module
from typing import Any, ClassVar

from scrapy.commands import ScrapyCommand

from focuscrawl import __version__
from focuscrawl.core.cells import one_line
from focuscrawl.core.errors import INSTALLED_PROGRAM, FocusError, program
from focuscrawl.web.locating.urls import hide_passwords

_COMMANDS = "focuscrawl.commands"


def main() -> None:
    """`scrapy` with this project's settings, from any folder."""
    from scrapy.cmdline import execute

    if sys.argv[1:] == ["--version"]:
        return print(f"focuscrawl {__version__}")
    os.environ["SCRAPY_SETTINGS_MODULE"] = "focuscrawl.settings"
    os.environ[INSTALLED_PROGRAM] = "1"
    if sys.argv[1:] in ([], ["-h"], ["--help"], ["help"]):
        return print(_overview())
    execute()


def _overview() -> str:
    names = sorted(module.name for module in pkgutil.iter_modules(import_module(_COMMANDS).__path__))
    commands = {name: import_module(f"{_COMMANDS}.{name}").Command() for name in names}
    listed = "\n".join(f"  {name:9} {command.short_desc()}" for name, command in commands.items())
    return f"""focuscrawl {__version__}: name a topic, and get the pages about it.

  focuscrawl crawl topic -a topic="sourdough baking" -a budget=300 -O bread.jsonl
  focuscrawl status "sourdough baking"

Commands:
{listed}

`focuscrawl COMMAND --help` says more. Scrapy's own commands, such as shell and settings, work too."""


def report_failure(error: Exception) -> int:
    """Print why a command failed, and return its exit code. Anything but a FocusError is our bug, shown in full."""
    text = hide_passwords(str(error))
    print(f"error: {one_line(text)}" if isinstance(error, FocusError) else f"internal error: {text}", file=sys.stderr)
    return 1


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def warn(text: str) -> None:
    print(f"warning: {one_line(hide_passwords(text))}", file=sys.stderr)


class TopicCommand(ScrapyCommand):
    """A command on one topic. `operands` names what may follow the topic."""

    requires_project = True
    requires_crawler_process = False
    default_settings: ClassVar[dict[str, Any]] = {"LOG_ENABLED": False}
    operands = ""

    def syntax(self) -> str:
        return f"TOPIC {self.operands} [options]".replace("  ", " ")

    def short_desc(self) -> str:
        return str(self.__doc__)

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("operands", nargs="*", help=argparse.SUPPRESS)
        parser.add_argument("--state", help="the crawl's folder or postgresql:// URL (default crawls/TOPIC)")
        parser.usage = self._usage()
        parser.error = self._refuse  # type: ignore[method-assign,assignment]
        super().add_options(parser)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):  # A page's title must not fail on a terminal's encoding.
            sys.stdout.reconfigure(errors="replace")
        try:
            topic, *operands = [*opts.operands, *args] or [""]
            stray = [word for word in args if word.startswith("-")] or (operands if not self.operands else [])
            if stray or not topic:
                problem = f"unexpected {stray[0]!r}" if stray else "name a topic"
                raise FocusError(f"{problem}; usage: {self._usage()}")
            self.perform(topic, operands, opts)
            sys.stdout.flush()
        except FocusError as error:
            self.exitcode = report_failure(error)
        except BrokenPipeError:  # The reader, such as `head`, has seen enough.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except KeyboardInterrupt:
            self.exitcode = 130

    def perform(self, topic: str, operands: list[str], opts: argparse.Namespace) -> None:
        raise NotImplementedError

    def _usage(self) -> str:
        return f"{program()} {type(self).__module__.rpartition('.')[2]} {self.syntax()}"

    def _refuse(self, message: str) -> None:
        raise SystemExit(report_failure(FocusError(message)))
