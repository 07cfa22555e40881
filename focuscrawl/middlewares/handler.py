"""The dotted path that settings of release 0.1.0 name."""

from focuscrawl.download.handler import CountedHandler

__all__ = ["CountedHandler"]
