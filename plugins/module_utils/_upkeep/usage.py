"""Which releases jobs are using."""

from __future__ import annotations

import contextlib
import fcntl
import os
import re
import struct
from collections.abc import Iterator
from pathlib import Path

from .._base.files import children, read_text, try_lock
from .._base.layout import Prefix
from .._in_release.startup import IN_USE


def used_here(prefix: Prefix) -> set[str]:
    """By this node's processes. Every user's command lines can be read, and with root also what they have loaded.

    A job that has changed its command line shows by its lock, even on a mount whose locks no other node sees.
    """
    roots = "|".join(re.escape(str(root)) for root in (prefix.root, prefix.root.resolve()))
    pattern, found = re.compile(rf"(?:{roots})/releases/([\w.-]+)/"), set()
    for process in filter(str.isdigit, os.listdir("/proc")):
        for name in ("cmdline", "maps"):
            found.update(pattern.findall(read_text(Path("/proc", process, name)) or ""))
    return found | {release.name for release in children(prefix.release("")) if _is_locked(release / IN_USE)}


def _is_locked(path: Path) -> bool:
    """Asks the kernel without taking a lock, which works on a read-only mount."""
    query = struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 0, 0, 0)
    with contextlib.suppress(OSError), path.open("rb") as stream:
        return bool(struct.unpack_from("h", fcntl.fcntl(stream, fcntl.F_GETLK, query))[0] != fcntl.F_UNLCK)
    return False


@contextlib.contextmanager
def unused(release: Path) -> Iterator[bool]:
    """Whether no Python of the release is running on any node. Each holds a shared lock on this file."""
    if release.is_symlink() or not (release / IN_USE).is_file():
        yield True
        return
    with (release / IN_USE).open("r+b") as stream:
        yield try_lock(stream)
