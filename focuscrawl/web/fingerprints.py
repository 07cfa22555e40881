"""Fingerprints that recognise the same, nearly the same, and new text."""

import re
from hashlib import blake2b

import numpy as np

from focuscrawl.core.records import Fingerprint, Ints

NEAR_DUPLICATE = 0.85

_BINS, _BAND_BINS, _BANDS = 128, 6, 6
_EMPTY = 0xFFFF
_SAMPLE = 256
_MAX_BYTES = 300_000
_DIGITS = b"0123456789"
_MEASUREMENT = re.compile(rb"(?<![\d.:,/-])\d+[.:,]\d+(?![\d.:,/-])")
_AS_LETTERS = bytes.maketrans(_DIGITS, b"abcdefghij")
_MIX = np.uint64(0x9E3779B97F4A7C15)


def fingerprint_of(text: str) -> Fingerprint:
    data = text.encode("utf-8", "replace")
    flat = data.replace(b"\n", b" ")
    digest = blake2b(flat, digest_size=12).hexdigest() if flat else ""
    # One-permutation MinHash: the least hash in each of 128 ranges.
    shingles = np.sort(_shingles(flat[:_MAX_BYTES], 3))
    least = shingles[_changes(shingles >> 57)]
    minhash = np.full(_BINS, _EMPTY, dtype="<u2")
    minhash[least >> 57] = (least >> 16) % _EMPTY
    # Within lines and without digits, so that new dates or reordered rows add nothing.
    masked = _without_digits(data[: _MAX_BYTES // 20]).replace(b"\n", bytes(16) + b" ")
    sample = np.sort((_shingles(masked, 2) >> 32).astype("<u4"))
    return Fingerprint(digest, minhash.tobytes(), sample[_changes(sample)][:_SAMPLE].tobytes())


def _without_digits(data: bytes) -> bytes:
    """In a table of times, prices or readings the figures are the text, so those are spelt in letters."""
    rest = data.translate(None, _DIGITS)
    if len(data) - len(rest) < max(30, len(data) / 10):
        return rest
    spelt, count = _MEASUREMENT.subn(lambda match: match[0].translate(_AS_LETTERS), data)
    return spelt.translate(None, _DIGITS) if count >= 10 else rest


def _shingles(data: bytes, width: int) -> Ints:
    """A hash of the 8 * width bytes from the start of each word, or each character of an unspaced script."""
    padded = b" " + data + bytes(8 * width)
    codes = np.frombuffer(padded, np.uint8, len(data) + 1)
    starts = ((codes[:-1] == 32) | (codes[1:] >= 0xE3)).nonzero()[0]
    eights = np.ndarray(len(data), f"V{8 * width}", padded, 1, (1,))[starts].view("<u8")
    mixed = np.zeros(len(starts), np.uint64)
    for step in range(width):
        mixed ^= eights[step::width]
        mixed *= _MIX
        mixed ^= mixed >> 29
    return mixed * _MIX


def _changes(ordered: Ints) -> Ints:
    """True where a value differs from the one before."""
    changes = np.ones(len(ordered), bool)
    changes[1:] = ordered[1:] != ordered[:-1]
    return changes


def similarity(first: bytes, second: bytes) -> float:
    """An estimate of the share of shingles, of about four words, that two texts have in common."""
    if len(first) != len(second):
        return 0.0
    left, right = np.frombuffer(first, "<u2"), np.frombuffer(second, "<u2")
    used = (left != _EMPTY) | (right != _EMPTY)
    return float((left == right)[used].mean()) if used.any() else 0.0


def bands_of(fingerprint: Fingerprint) -> list[int]:
    """Keys of which two near duplicates very likely share one."""
    if not fingerprint.digest:
        return []
    size = 2 * _BAND_BINS
    parts = (fingerprint.minhash[band * size : (band + 1) * size] for band in range(_BANDS))
    keys = [fingerprint.digest.encode(), *(bytes([n]) + part for n, part in enumerate(parts) if part.strip(b"\xff"))]
    return [int.from_bytes(blake2b(key, digest_size=8).digest()) >> 1 for key in keys]
