"""Tell a file that an export wrote from one that the user has written, edited or renamed."""

from hashlib import blake2b


def seal_of(*parts: str) -> str:
    """A file holds the seal of its name and of the rest of its content."""
    return blake2b("\0".join(parts).encode(errors="replace"), digest_size=6).hexdigest()
