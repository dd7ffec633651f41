"""Sets thread counts from the CPUs that this process may use.

A copy of this file in each release runs at every start of its Python, 3.7 at the oldest. So it imports next to
nothing, and no other file of ours.
"""

from __future__ import annotations

import os

THREAD_VARIABLES = ("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS", "OMP_NUM_THREADS")
# What we set, so that a child bound to other CPUs can tell our values from the user's.
RECORD = "TENSORSMITH_THREADS"
PRELOADS = "TENSORSMITH_PRELOADS"


def _read(path: str) -> str:
    try:
        with open(path, "rb") as stream:
            return stream.read().decode("ascii", "replace")
    except OSError:
        return ""


def cgroup_limits(controller: str, v1_files: str, v2_file: str, root: str = "") -> list[list[int]]:
    """The numbers in a limit's files, for this process's cgroup and each above it. No limit gives no entry."""
    limits = []
    for line in _read(root + "/proc/self/cgroup").splitlines():
        _id, controllers, path = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        mount = root + "/sys/fs/cgroup" + ("/" + controller if controllers else "")
        parts = path.rstrip("/").split("/")
        for depth in range(len(parts), 0, -1):
            folder = mount + "/".join(parts[:depth])
            names = v1_files.split() if controllers else [v2_file]
            words = " ".join(_read(folder + "/" + name) for name in names).split()
            if words and all(word.isdigit() for word in words):
                limits.append([int(word) for word in words])
    return limits


def usable_cpus(root: str = "") -> int:
    """The affinity mask, cut down by any CPU quota. TensorFlow by itself sees only the mask."""
    quotas = cgroup_limits("cpu", "cpu.cfs_quota_us cpu.cfs_period_us", "cpu.max", root)
    shares = [max(1, limit[0] // limit[1]) for limit in quotas if len(limit) == 2 and limit[1]]
    return min([len(os.sched_getaffinity(0)), *shares])


def set_threads() -> None:
    count = str(usable_cpus())
    inherited = os.environ.get(RECORD, "").split()
    ours = [name for name in THREAD_VARIABLES if name not in os.environ or f"{name}={os.environ[name]}" in inherited]
    for name in ours:
        os.environ[name] = count
    os.environ[RECORD] = " ".join(f"{name}={count}" for name in ours)


def forget_preloads() -> None:
    """This process has loaded them. They would only upset the other programs that it starts."""
    ours = os.environ.pop(PRELOADS, "").split(":")
    rest = [path for path in os.environ.pop("LD_PRELOAD", "").split(":") if path not in ours]
    if rest:
        os.environ["LD_PRELOAD"] = ":".join(rest)


def start() -> None:
    set_threads()
    forget_preloads()
