"""Raw facts about this machine. The controller draws the conclusions."""

from __future__ import annotations

import os
import pwd
import stat
from dataclasses import dataclass
from pathlib import Path

from .._base.files import read_text
from .._base.records import fingerprint
from .._in_release.startup import cgroup_limits
from .distributions import System, parse_system

_NETWORK = ("nfs", "lustre", "gpfs", "beegfs", "ceph", "panfs", "wekafs", "cifs")
_CPU_FIELDS = ("vendor_id", "model name", "flags", "Features", "CPU implementer", "CPU part", "cpu", "isa", "uarch")


@dataclass(frozen=True)
class Place:
    """A folder that may not exist yet, judged by the nearest one that does."""

    writable: bool
    free_mib: int
    device: int = 0
    filesystem: str = ""
    noexec: bool = False
    foreign: bool = False  # it exists, and another user owns it
    free_inodes: int | None = None  # some filesystems have no fixed number
    volume: str = ""  # equal on nodes for which this path is the same folder
    owner: str = ""
    public: bool = True  # whether every user may enter the folders above it
    link: bool = False
    exposure: str = ""

    @property
    def on_network(self) -> bool:
        return self.filesystem.startswith(_NETWORK)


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


def place(path: str) -> Place:
    nearest = next(folder for folder in (Path(path), *Path(path).parents) if os.path.exists(folder)).resolve()
    usage, status = os.statvfs(nearest), nearest.stat()
    mounts = (line.split() for line in (read_text(Path("/proc/self/mounts")) or "").splitlines())
    mounted = {mount[1]: (mount[0], mount[2]) for mount in mounts}
    top = next((up for up in (nearest, *nearest.parents) if str(up) in mounted), nearest)
    device, filesystem = mounted.get(str(top), ("", ""))
    if filesystem.startswith(_NETWORK):
        volume = f"{device}/{nearest.relative_to(top)}"
    else:  # containers of one machine may share a folder too
        volume = f"{read_text(Path('/proc/sys/kernel/random/boot_id'))} {status.st_dev} {status.st_ino}"
    return Place(
        writable=nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK),
        free_mib=usage.f_bavail * usage.f_frsize >> 20,
        device=status.st_dev,
        filesystem=filesystem,
        noexec=bool(usage.f_flag & os.ST_NOEXEC),
        foreign=os.path.exists(path) and status.st_uid != os.geteuid(),
        free_inodes=usage.f_favail if usage.f_files else None,
        volume=fingerprint([volume, path]),
        owner=user_name(status.st_uid),
        public=all(up.stat().st_mode & 0o001 for up in (nearest, *nearest.parents)),
        link=os.path.islink(path),
        exposure=exposure(path),
    )


def this_user() -> str:
    """With the host, and before any sudo."""
    return f"{os.environ.get('SUDO_USER') or user_name(os.geteuid())}@{os.uname().nodename}"


def exposure(path: str) -> str:
    """How other users could change what is in a folder, or nothing."""
    chain = [Path(path), *Path(path).parents]
    for link in (each for each in chain if each.is_symlink() and each.lstat().st_uid not in (0, os.geteuid())):
        return f"{link} is a link that belongs to {user_name(link.lstat().st_uid)}"
    for real in (Path(os.path.realpath(each)) for each in chain if os.path.exists(each)):
        mode = real.stat().st_mode
        # In a sticky folder, such as /var/tmp, nobody can replace what is ours.
        if mode & stat.S_IWOTH and (str(real) == os.path.realpath(path) or not mode & stat.S_ISVTX):
            return f"every user may write to {real}"
    return ""


def user_name(number: int) -> str:
    try:
        return pwd.getpwuid(number).pw_name
    except KeyError:
        return str(number)
