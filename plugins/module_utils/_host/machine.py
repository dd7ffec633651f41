"""Raw facts about this machine. The controller draws the conclusions."""

from __future__ import annotations

import os
import pwd
from pathlib import Path

from .._base.files import read_text
from .._in_release.startup import cgroup_limits
from .distributions import System, parse_system

_CPU_FIELDS = ("vendor_id", "model name", "flags", "Features", "CPU implementer", "CPU part", "cpu", "isa", "uarch")


def operating_system() -> System:
    try:
        glibc = (os.confstr("CS_GNU_LIBC_VERSION") or "").removeprefix("glibc ")
    except (OSError, ValueError):
        glibc = ""
    return parse_system(read_text(Path("/etc/os-release")) or "", glibc)


def cpu_fields(cpuinfo: str) -> dict[str, str]:
    """What identifies the first processor in the text of /proc/cpuinfo."""
    first = next((part for part in cpuinfo.split("\n\n") if part.strip().count("\n")), cpuinfo)
    pairs = (line.partition(":") for line in first.splitlines())
    return {name.strip(): value.strip() for name, _colon, value in pairs if name.strip() in _CPU_FIELDS}


def this_cpu() -> dict[str, str]:
    return cpu_fields(read_text(Path("/proc/cpuinfo")) or "")


def cpu_flags(fields: dict[str, str]) -> frozenset[str]:
    flags = frozenset((fields.get("flags") or fields.get("Features") or "").split())
    return flags | {"sse3"} if flags & {"pni", "ssse3"} else flags  # Linux calls SSE3 "pni"


def usable_memory_mib() -> int:
    limits = [limit[0] for limit in cgroup_limits("memory", "memory.limit_in_bytes", "memory.max")]
    node, each, cpus = (os.environ.get(f"SLURM_{name}", "") for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE"))
    slurm = int(node) if node.isdigit() else int(each) * int(cpus) if each.isdigit() and cpus.isdigit() else 0
    limits += [slurm << 20] if slurm else []
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *limits]) >> 20


def this_user() -> str:
    """With the host, and before any sudo."""
    return f"{os.environ.get('SUDO_USER') or user_name(os.geteuid())}@{os.uname().nodename}"


def user_name(number: int) -> str:
    try:
        return pwd.getpwuid(number).pw_name
    except KeyError:
        return str(number)
