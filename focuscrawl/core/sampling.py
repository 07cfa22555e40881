"""Keep a bounded part of a list."""

from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


def evenly_spaced(entries: Sequence[T], limit: int) -> list[T]:
    """All of them, or exactly `limit` from all over the list."""
    kept = min(limit, len(entries))
    return [entries[number * len(entries) // kept] for number in range(kept)]
