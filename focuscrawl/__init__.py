"""A focused web crawler on Scrapy. docs/reference.md lists the public names."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"
__all__ = ["FocusError", "iter_items", "load_topic"]


def __getattr__(name: str) -> Any:
    """Imported on first use, so that commands start quickly."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module("focuscrawl.core.errors" if name == "FocusError" else "focuscrawl.api"), name)
