"""The failures that a user can act on."""

import os
from collections.abc import Callable, Iterable
from difflib import get_close_matches

FAILURE_LOGGER = "focuscrawl.failure"
Warn = Callable[[str], None]
INSTALLED_PROGRAM = "FOCUSCRAWL_PROGRAM"  # In the environment, so that helper processes know too.


def program() -> str:
    """The name under which the user ran us, for hints that they can paste."""
    return "focuscrawl" if os.environ.get(INSTALLED_PROGRAM) else "scrapy"


class FocusError(Exception):
    """Shown as one line, without a traceback."""


class Unreadable(Exception):
    """A fetched or local document that cannot be read; the message says why."""


def unknown(what: str, name: str, known: Iterable[str]) -> FocusError:
    choices = sorted(known)
    close = get_close_matches(name.lower(), choices, 1)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(choices)}"
    return FocusError(f"unknown {what} {name!r}; {hint}")


def missing_extra(feature: str, extra: str) -> FocusError:
    return FocusError(f"{feature} needs the '{extra}' extra: pip install '.[{extra}]' in the project's folder")
