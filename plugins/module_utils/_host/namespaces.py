"""Namespaces of a process's own, with or without root."""

from __future__ import annotations

import ctypes
import os
from pathlib import Path

MOUNTS = 0x00020000
NETWORK = 0x40000000
_USER = 0x10000000


def unshare(kind: int) -> None:
    """Moves this process, and all that it starts, into a new namespace. Raises OSError if that is not allowed."""
    user = os.geteuid()
    group = os.getegid()
    if ctypes.CDLL(None, use_errno=True).unshare(kind | (_USER if user else 0)) != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    if user:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
