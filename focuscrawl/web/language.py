"""Name the language of a text."""

import re
from functools import cache
from typing import Any

_ALIASES = {"nb": "no", "nn": "no", "iw": "he", "in": "id", "jw": "jv", "un": "", "xx": "", "xxx": ""}
# Detectors confuse these, so the page's own declaration settles it.
_CLOSE_RELATIVES = ({"id", "ms"}, {"no", "da"}, {"bs", "hr", "sr"}, {"cs", "sk"}, {"gl", "pt"}, {"gl", "es"})
_LIKE_LISTS_OF_NAMES = ("la", "lb", "an", "oc", "wa", "vo")  # The detector takes lists of names for these.
_SHORT_CHARS, _GLANCE_CHARS, _SAMPLE_CHARS = 40, 160, 1000
_SURE = 0.99


def language_code(tag: str) -> str:
    """'nb-NO' gives 'no'; anything that is no language tag gives ''."""
    code = re.split("[-_]", tag.strip().lower())[0]
    return _ALIASES.get(code, code) if re.fullmatch("[a-z]{2,3}", code) else ""


def detect_language(text: str, declared: str = "") -> str:
    """An ISO 639 code, or '' if unknown. Templates often declare the wrong language, so the text comes first."""
    declared = language_code(declared)
    if len(text[:_SHORT_CHARS].encode("utf-8", "replace")) < _SHORT_CHARS:
        return declared
    if declared and _identifier().classify(text[:_GLANCE_CHARS])[0] == declared:
        return declared
    code, chance = _identifier().classify(text[:_SAMPLE_CHARS])
    found = "" if code in _LIKE_LISTS_OF_NAMES else language_code(code)
    if chance < _SURE or not found or any({found, declared} <= group for group in _CLOSE_RELATIVES):
        return declared or (found if chance >= 0.5 else "")
    return found


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    class SparseIdentifier(LanguageIdentifier):
        def nb_classprobs(self, counts: Any) -> Any:
            """A text has few of the model's features, so this is many times as fast as the full product."""
            present = counts.nonzero()[0]
            return counts[present] @ self.nb_ptc[present] + self.nb_pc

    return SparseIdentifier.from_pickled_model(MODEL_FILE, norm_probs=True)
