"""Room that a prefix sets aside, so that a rollback or a prune can write its journal and links on a full disk."""

from __future__ import annotations

import contextlib
import os

from .._base.files import remove
from .._base.layout import Prefix

_FILES = 32  # A quota may count files as well as bytes.
_LEAST_BYTES = 1 << 20


def keep_reserve(prefix: Prefix) -> None:
    """Sets aside as much of it as there is room for. The bytes are random, so that no filesystem compresses them."""
    with contextlib.suppress(OSError):
        journal_bytes = prefix.journal.stat().st_size
        size = _LEAST_BYTES * (1 + 2 * journal_bytes // _LEAST_BYTES) // _FILES
        paths = [prefix.reserve / str(number) for number in range(_FILES)]
        if paths[-1].exists() and paths[-1].stat().st_size >= size:
            return
        remove(prefix.reserve)
        prefix.reserve.mkdir()
        for path in paths:
            path.write_bytes(os.urandom(size))


def spend_reserve(prefix: Prefix) -> None:
    remove(prefix.reserve)
