"""Reduce a language tag to the code that the rest of the crawler uses."""

import re

_ALIASES = {"nb": "no", "nn": "no", "iw": "he", "in": "id", "jw": "jv", "fil": "tl", "un": "", "xx": "", "xxx": ""}


def language_code(tag: str) -> str:
    """'nb-NO' gives 'no'; anything that is no language tag gives ''."""
    code = re.split("[-_]", tag.strip().lower())[0]
    return _ALIASES.get(code, code) if re.fullmatch("[a-z]{2,3}", code) else ""
