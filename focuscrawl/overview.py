"""What `focuscrawl` prints when it is given no command."""

import pkgutil
from importlib import import_module

from focuscrawl import __version__

_COMMANDS = "focuscrawl.commands"


def overview() -> str:
    names = sorted(module.name for module in pkgutil.iter_modules(import_module(_COMMANDS).__path__))
    commands = {name: import_module(f"{_COMMANDS}.{name}").Command() for name in names}
    listed = "\n".join(f"  {name:9} {command.short_desc()}" for name, command in commands.items())
    return f"""focuscrawl {__version__}: name a topic, and get the pages about it.

  focuscrawl crawl topic -a topic="sourdough baking" -a budget=300 -O bread.jsonl
  focuscrawl status "sourdough baking"

Commands:
{listed}

`focuscrawl COMMAND --help` says more. Scrapy's own commands, such as shell and settings, work too."""
