"""Fingerprints that recognise the same, nearly the same, and new text."""

import re
from hashlib import blake2b
from zlib import crc32

import numpy as np

from focuscrawl.records import Ints, Sketch

NEAR_DUPLICATE = 0.85

_BINS, _BAND_BINS, _BANDS = 128, 6, 6
_EMPTY = 0xFFFF
_SAMPLE = 256
_MAX_WORDS = 20_000
_MIX = np.uint64(0x9E3779B97F4A7C15)
_UNSPACED = re.compile("([\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff])")
_MASK_DIGITS = bytes.maketrans(b"123456789", b"000000000")


def sketch_of(text: str) -> Sketch:
    flat = (text if text.isascii() else _UNSPACED.sub(r"\1 ", text)).encode("utf-8", "replace")
    words = flat.split()
    digest = blake2b(b" ".join(words), digest_size=12).hexdigest() if words else ""
    shingles = np.sort(_shingles(_hashes(words), 4))
    # One-permutation MinHash: the least hash in each of 128 ranges.
    bins, first = np.unique(shingles >> np.uint64(57), return_index=True)
    minhash = np.full(_BINS, _EMPTY, dtype="<u2")
    minhash[bins] = (shingles[first] >> np.uint64(16)) % np.uint64(_EMPTY)
    return Sketch(digest, minhash.tobytes(), _template_sample(flat))


def _template_sample(flat: bytes) -> bytes:
    """Shingles within lines and with digits masked, so that new dates or reordered rows add nothing."""
    hashes = _hashes(flat[:30_000].translate(_MASK_DIGITS).replace(b"\n", b" \0 ").split())
    inside = np.convolve(hashes == crc32(b"\0"), np.ones(3), "valid") == 0 if len(hashes) >= 3 else slice(None)
    sample = np.unique(_shingles(hashes, 3)[inside] >> np.uint64(32))[:_SAMPLE]
    return sample.astype("<u4").tobytes()


def _hashes(words: list[bytes]) -> Ints:
    return np.fromiter(map(crc32, words[:_MAX_WORDS]), dtype=np.uint64)


def _shingles(hashes: Ints, width: int) -> Ints:
    width = min(width, len(hashes))
    count = len(hashes) - width + 1 if width else 0
    mixed = np.zeros(count, dtype=np.uint64)
    for offset in range(width):
        mixed = (mixed ^ (mixed >> np.uint64(29)) ^ hashes[offset : offset + count]) * _MIX
    return mixed


def similarity(first: bytes, second: bytes) -> float:
    """An estimate of the share of four-word shingles that two texts have in common."""
    if len(first) != len(second):
        return 0.0
    left, right = np.frombuffer(first, "<u2"), np.frombuffer(second, "<u2")
    used = (left != _EMPTY) | (right != _EMPTY)
    return float((left == right)[used].mean()) if used.any() else 0.0


def bands_of(sketch: Sketch) -> list[int]:
    """Keys of which two near duplicates very likely share one."""
    if not sketch.digest:
        return []
    size = 2 * _BAND_BINS
    parts = (sketch.minhash[band * size : (band + 1) * size] for band in range(_BANDS))
    keys = [sketch.digest.encode(), *(bytes([n]) + part for n, part in enumerate(parts) if part.strip(b"\xff"))]
    return [int.from_bytes(blake2b(key, digest_size=8).digest()) >> 1 for key in keys]
