"""How texts and bodies are compressed in the store: Zstandard, which is several times as fast as zlib."""

import json
import sys
from collections.abc import Sequence

from focuscrawl.core.records import Link

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

LINKS_A_SLICE = 100
_compressor = zstd.ZstdCompressor(level=1)


def pack(data: bytes) -> bytes:
    return _compressor.compress(data, zstd.ZstdCompressor.FLUSH_FRAME)


def unpack(data: bytes) -> bytes:
    return zstd.decompress(data)


def pack_links(links: Sequence[Link]) -> tuple[bytes, ...]:
    """In slices that are each scored in a moment."""
    slices = (links[start : start + LINKS_A_SLICE] for start in range(0, len(links), LINKS_A_SLICE))
    return tuple(pack(json.dumps([link[:5] for link in part]).encode()) for part in slices)


def unpack_links(data: bytes) -> list[Link]:
    return [Link(*fields) for fields in json.loads(unpack(data))]
