"""Which releases jobs are using."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from .._base.files import read_text, try_lock
from .._base.layout import Prefix
from .._in_release.startup import IN_USE


def used_here(prefix: Prefix) -> set[str]:
    """By this node's processes. Every user's command lines can be read, and with root also what they have loaded."""
    roots = "|".join(re.escape(str(root)) for root in (prefix.root, prefix.root.resolve()))
    pattern, found = re.compile(rf"(?:{roots})/releases/([\w.-]+)/"), set()
    for process in filter(str.isdigit, os.listdir("/proc")):
        for name in ("cmdline", "maps"):
            found.update(pattern.findall(read_text(Path("/proc", process, name)) or ""))
    return found


@contextlib.contextmanager
def unused(release: Path) -> Iterator[bool]:
    """Whether no Python of the release is running on any node. Each holds a shared lock on this file."""
    if release.is_symlink() or not (release / IN_USE).is_file():
        yield True
        return
    with (release / IN_USE).open("r+b") as stream:
        yield try_lock(stream)
