"""Write a file so that a failure leaves the old one as it was."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from focuscrawl.core.errors import FocusError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    special = path.exists() and not path.is_file()  # A pipe or a device is written to, never replaced.
    target = path if special else path.resolve()
    draft = target if special else target.with_name(f".{target.name[:100]}.{os.getpid()}.part")
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            yield file
        if not special:
            draft.replace(target)
    except OSError as error:
        raise FocusError(f"cannot write {path}: {error.strerror}") from error
    finally:
        if not special:
            with suppress(OSError):
                draft.unlink()
