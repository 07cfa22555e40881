"""Name the language of a text."""

import re

import pycld2

_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufffe\uffff]")
_ALIASES = {"nb": "no", "nn": "no", "iw": "he", "in": "id", "jw": "jv", "un": "", "xx": "", "xxx": ""}
# Detectors confuse these, so the page's own declaration settles it.
_CLOSE_RELATIVES = ({"id", "ms"}, {"no", "da"}, {"bs", "hr", "sr"}, {"cs", "sk"}, {"gl", "pt"})


def language_code(tag: str) -> str:
    """'nb-NO' gives 'no'; anything that is no language tag gives ''."""
    code = re.split("[-_]", tag.strip().lower())[0]
    return _ALIASES.get(code, code) if re.fullmatch("[a-z]{2,3}", code) else ""


def detect_language(text: str, declared: str = "") -> str:
    """An ISO 639 code, or '' if unknown. Templates often declare the wrong language, so the text comes first."""
    declared = language_code(declared)
    try:
        sample = _UNPRINTABLE.sub(" ", text[:1000])
        reliable, _, guesses = pycld2.detect(sample, isPlainText=True, bestEffort=not declared and len(sample) > 40)
    except pycld2.error:
        return declared
    found = language_code(guesses[0][1]) if reliable else ""
    if not found or any({found, declared} <= group for group in _CLOSE_RELATIVES):
        return declared
    return found
