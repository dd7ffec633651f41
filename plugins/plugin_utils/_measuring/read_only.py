"""Has the kernel keep a trial from changing any of the user's files."""

from __future__ import annotations

import ctypes
import os
import re
import subprocess
from pathlib import Path

from ...module_utils._base.errors import Failure
from ...module_utils._host import namespaces

_READ_ONLY = 0x1
_REMOUNT = 0x20
_BIND = 0x1000
_RECURSIVE = 0x4000
_SLAVE = 0x80000
# A user namespace refuses a change that drops one of these.
_KEPT_FLAGS = {"nosuid": 0x2, "nodev": 0x4, "noexec": 0x8}
_LEFT_WRITABLE = ("/dev/", "/proc/", "/sys/")


def allow_only(scratch: Path) -> None:
    """Makes all else read-only for this process and its children. Raises OSError if that cannot be done."""
    namespaces.unshare(namespaces.MOUNTS)
    _mount(None, "/", _RECURSIVE | _SLAVE)
    _mount(str(scratch), str(scratch), _BIND)
    # Of several mounts at one place, the last is the one that is seen.
    options = {}
    for line in Path("/proc/self/mountinfo").read_text(errors="surrogateescape").splitlines():
        place, flags = line.split(" ")[4:6]
        options[re.sub(r"\\([0-7]{3})", lambda found: chr(int(found[1], 8)), place)] = flags.split(",")
    for place, own in options.items():
        if "ro" in own or place == str(scratch.resolve()) or f"{place}/".startswith(_LEFT_WRITABLE):
            continue
        try:
            _mount(None, place, _REMOUNT | _BIND | _READ_ONLY | sum(_KEPT_FLAGS.get(name, 0) for name in own))
        except OSError:
            # A mount that another one covers, or that this user cannot reach, needs no protection.
            if os.path.ismount(place):
                raise


def require_protection(scratch: Path) -> None:
    try:
        subprocess.run(["true"], preexec_fn=lambda: allow_only(scratch), check=True)
    except subprocess.SubprocessError:
        raise Failure(
            "This node allows no user namespace, so the kernel cannot keep the trials from writing to your files.",
            "Ask the admin to allow them. Or give --unprotected, if the script saves only through Python's own files, "
            "Keras, tf.train or tf.summary, which are covered anyway.",
        ) from None


def _mount(source: str | None, place: str, flags: int) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.mount(source and os.fsencode(source), os.fsencode(place), None, ctypes.c_ulong(flags), None) != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), place)
