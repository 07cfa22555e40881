"""Count the words of a text in any script."""

import re
from itertools import filterfalse

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}][^\s{_UNSPACED}]*")


def count_words(text: str) -> int:
    """Each Chinese or Japanese character counts as one, as in a word processor. A lone dash or bullet does not."""
    pieces = text.encode("utf-8", "replace").split()
    others = list(filterfalse(bytes.isalnum, pieces))  # Only these need the pattern, which is slow.
    return len(pieces) - len(others) + len(_WORD.findall(b" ".join(others).decode()))
