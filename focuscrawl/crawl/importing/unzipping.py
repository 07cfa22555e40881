"""Read a file that may be compressed, cut or damaged, as a stream of what is left of it."""

import bz2
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any

from focuscrawl.core.errors import Warn
from focuscrawl.core.packing import zstd

CUT, DAMAGED = "it is cut short", "parts of it are damaged"

_GZIP = b"\x1f\x8b\x08"
_OPENERS: dict[bytes, Callable[[Any], Any]] = {b"\x28\xb5\x2f\xfd": zstd.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_BLOCK = 2**14  # Small, as gzip can unpack to a thousand times as much.
_MOST_HELD = 2**24


def unzipped(file: IO[bytes], complain: Warn) -> io.BufferedReader:
    """The first bytes decide how the file is unpacked, and its name does not."""
    head = file.read(8)
    file.seek(0)
    opener = next((opener for magic, opener in _OPENERS.items() if head.startswith(magic)), lambda plain: plain)
    blocks = _gzip_blocks(file, complain) if head.startswith(_GZIP) else _blocks(opener(file), complain)
    return io.BufferedReader(_BlockStream(blocks), _BLOCK)


def _blocks(stream: Any, complain: Warn) -> Iterator[bytes]:
    try:
        while block := stream.read1(_BLOCK):
            yield block
    except EOFError:
        complain(CUT)
    except (OSError, zstd.ZstdError, lzma.LZMAError) as error:
        complain(f"the rest of it cannot be read ({error})")


def _gzip_blocks(file: IO[bytes], complain: Warn) -> Iterator[bytes]:
    """An archive has a gzip member for each record. One that fails its checksum is dropped, and the next is found."""
    start: int | None = 0
    while start is not None:
        file.seek(start)
        member, held, size, failed = zlib.decompressobj(wbits=31), list[bytes](), 0, False
        try:
            while not member.eof and (block := file.read(_BLOCK)):
                held.append(member.decompress(block))
                if (size := size + len(held[-1])) > _MOST_HELD:  # The file is compressed as a whole.
                    yield from held
                    held = []
        except zlib.error:
            failed = True
        if member.eof:
            yield from held
            start = file.seek(-len(member.unused_data), io.SEEK_CUR)
            if not file.read(len(_GZIP)).strip(b"\0"):  # Some writers pad with zeros.
                start = _next_member(file, start)
        else:
            is_first, start = start == 0, _next_member(file, start + 1)
            complain(DAMAGED if failed or start else CUT)
            # What is cut, or is compressed as a whole, may still hold whole records.
            if size > _MOST_HELD or (start is None and (is_first or not failed)):
                yield from held


def _next_member(file: IO[bytes], start: int) -> int | None:
    while True:
        file.seek(start)
        block = file.read(_BLOCK)
        if (found := block.find(_GZIP)) >= 0:
            return start + found
        if len(block) < _BLOCK:
            return None
        start += _BLOCK - len(_GZIP)


class _BlockStream(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._rest = filter(None, blocks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size
