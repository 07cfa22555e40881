"""Keep untrusted text inert where it is shown."""

import re
from typing import Any

_UNSAFE_IN_TERMINAL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def csv_cell(value: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from reading text as a formula."""
    if isinstance(value, str) and (value.lstrip()[:1] in tuple("=+-@") or value[:1] in ("\t", "\r")):
        return f"'{value}"
    return value


def one_line(text: str, width: int = 0) -> str:
    """No control characters, so no escape sequences."""
    text = _UNSAFE_IN_TERMINAL.sub(" ", text)
    return text[: width - 1] + "…" if 0 < width < len(text) else text


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
