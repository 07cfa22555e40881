"""The failures that a user can act on."""

from collections.abc import Iterable
from difflib import get_close_matches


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
