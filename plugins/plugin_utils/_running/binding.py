"""Binds this process as numactl would, and ties it to its parent and children."""

from __future__ import annotations

import ctypes
import os

from ...module_utils._host.topology import format_list
from .placement import Place

_SET_MEMPOLICY = {"x86_64": 238, "aarch64": 237, "ppc64le": 261}
_MPOL_BIND = 2
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


def bind(place: Place) -> str:
    """Returns what could not be done, if anything. A job that runs unbound is better than one that does not run."""
    try:
        os.sched_setaffinity(0, place.cpus)
    except OSError as error:
        return f"the kernel refuses to bind to CPU {format_list(place.cpus)} ({error.strerror}), so this runs unbound"
    if not place.memory:
        return f"CPU {format_list(place.cpus)} has no memory of its own that may be used, so memory is not bound"
    words = max(place.memory) // 64 + 1
    mask = (ctypes.c_uint64 * words).from_buffer_copy(
        sum(1 << node for node in place.memory).to_bytes(words * 8, "little")
    )
    call = ctypes.c_long(_SET_MEMPOLICY.get(os.uname().machine, -1))
    if ctypes.CDLL(None, use_errno=True).syscall(call, _MPOL_BIND, mask, ctypes.c_ulong(words * 64 + 1)) != 0:
        return f"the kernel refuses to bind memory ({os.strerror(ctypes.get_errno())}), so only the CPUs are bound"
    return ""


def signal_when_parent_dies(number: int) -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(number), 0, 0, 0)


def adopt_orphans() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1), 0, 0, 0)
