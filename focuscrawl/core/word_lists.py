"""The common words of each language, from wordfreq's data."""

import gzip
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgpack

_LIST_OF = {"no": "nb", "hr": "sh", "sr": "sh", "bs": "sh", "tl": "fil"}


def word_frequencies(code: str, size: str = "small") -> dict[str, float]:
    """The commonest first. Empty for a language that has no list."""
    buckets = (wordfreq_data(f"{size}_{_LIST_OF.get(code, code)}") or [])[1:]
    # Bucket n holds the words whose frequency is n centibels below 1.
    frequencies: dict[str, float] = {}
    for centibels, words in enumerate(buckets):
        frequencies.update(dict.fromkeys(words, 10 ** (-centibels / 100)))
    return frequencies


@cache
def listed_languages() -> list[str]:
    names = {path.name.removeprefix("small_").partition(".")[0] for path in _folder().glob("small_*")}
    return sorted({"nb": "no", "fil": "tl"}.get(name, name) for name in names)


def wordfreq_data(name: str) -> Any:
    path = _folder() / f"{name}.msgpack.gz"
    return msgpack.loads(gzip.decompress(path.read_bytes()), strict_map_key=False) if path.is_file() else None


def _folder() -> Path:
    """Importing wordfreq would load its tokenisers, which takes longer than reading a list."""
    spec = find_spec("wordfreq")
    assert spec and spec.origin
    return Path(spec.origin).with_name("data")
