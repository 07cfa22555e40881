"""Classes that have no public name, and that are used as they are."""

from scrapy.utils._compression import _DecompressionMaxSizeExceeded as DecompressionMaxSizeExceeded
from twisted.internet._resolver import GAIResolver
from twisted.web._newclient import ParseError

__all__ = ["DecompressionMaxSizeExceeded", "GAIResolver", "ParseError"]
