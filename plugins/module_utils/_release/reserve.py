"""Room that a prefix sets aside, so that a rollback or a prune can write its journal and links on a full disk."""

from __future__ import annotations

import contextlib
import os

from .._base.files import children, remove
from .._base.layout import Prefix

_FILES = 32  # For one change. A quota may count files as well as bytes.
_CHANGES = 2  # A change that is killed cannot put back what it has spent.
_LEAST_BYTES = 1 << 20


def keep_reserve(prefix: Prefix) -> None:
    """Sets aside as much of it as there is room for. The bytes are random, so that no filesystem compresses them."""
    with contextlib.suppress(OSError):
        journal_bytes = prefix.journal.stat().st_size
        size = _LEAST_BYTES * (1 + 2 * journal_bytes // _LEAST_BYTES) // _FILES
        prefix.reserve.mkdir(exist_ok=True)
        for number in range(_CHANGES * _FILES):
            path = prefix.reserve / str(number)
            if not path.exists() or path.stat().st_size < size:
                path.write_bytes(os.urandom(size))


def spend_reserve(prefix: Prefix) -> None:
    for path in children(prefix.reserve)[:_FILES]:
        remove(path)
