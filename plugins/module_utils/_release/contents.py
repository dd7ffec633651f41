"""The digest of each file and package of a release, and what has changed since they were taken."""

from __future__ import annotations

import contextlib
import csv
import os
import re
import stat
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .._base.context import Context, Outcome
from .._base.files import close_to_others, read_json, sha256, write_json
from .._base.layout import Prefix
from .._base.records import fingerprint
from .release import MANIFEST, site_packages

FILES = "files.json"
UV_LOCK = "env/.lock"
_LARGE_BYTES = 1 << 20
_WRITTEN = re.compile(r"\.dist-info/|\.pyc$")


@dataclass(frozen=True)
class Drift:
    changed: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    format: int = 1

    def __bool__(self) -> bool:
        return bool(self.changed or self.missing or self.added)


@dataclass(frozen=True)
class ExamineRequest:
    release: str
    condemn: bool = False  # whether to mark a release that has changed, so that the next plan replaces it


def record_contents(release: Path) -> dict[str, object]:
    """Writes the list of files. Returns what the manifest says of it and of the packages."""
    close_to_others(release / UV_LOCK)
    files = _digests(release, make_readable=True)
    write_json(release / FILES, {"format": 1, "files": files})
    return {"digests": _packages(release, files), "files_sha256": sha256(release / FILES)}


def find_drift(release: Path) -> Drift:
    if _digest(release / FILES) != read_json(release / MANIFEST).get("files_sha256"):
        return Drift(changed=(f"{MANIFEST} or {FILES}",))
    then, now = read_json(release / FILES)["files"], _digests(release)
    for files in (then, now):  # uv's lock is no part of the release, and format 1 left it open to every user
        files.pop(UV_LOCK, None)
    return Drift(
        changed=tuple(name for name in then if name in now and now[name] != then[name]),
        missing=tuple(name for name in then if name not in now),
        # The owner's Python writes bytecode for other optimisation levels.
        added=tuple(name for name in now if name not in then and "/__pycache__/" not in name),
    )


def examine(prefix: Prefix, request: ExamineRequest, context: Context) -> Outcome:
    name = request.release
    drift = find_drift(prefix.release(name))
    changed = bool(drift) and request.condemn and not prefix.drift(name).exists()
    if changed and not context.check_mode:
        write_json(prefix.drift(name), drift)
    return Outcome(changed, {"drift": drift})


def _entries(folder: str) -> Iterator[os.DirEntry[str]]:
    """Each file and link. Paths are text here: a release has 30,000, and pathlib would take longer than the hashing."""
    with contextlib.suppress(OSError), os.scandir(folder) as listing:  # what cannot be listed counts as missing
        for entry in listing:
            if entry.is_dir(follow_symlinks=False):
                yield from _entries(entry.path)
            else:
                yield entry


def _digests(release: Path, make_readable: bool = False) -> dict[str, str]:
    """Large files go to threads, as hashing those frees the interpreter. Small ones are faster without."""
    start, found, large = len(str(release)) + 1, {}, {}
    with ThreadPoolExecutor(min(4, len(os.sched_getaffinity(0)))) as pool:
        for entry in (entry for entry in _entries(str(release)) if entry.path[start:] not in (MANIFEST, FILES)):
            status = entry.stat(follow_symlinks=False)
            if make_readable and stat.S_ISREG(status.st_mode) and not status.st_mode & stat.S_IROTH:
                # Some packages were packed under a strict umask.
                os.chmod(entry.path, 0o755 if status.st_mode & stat.S_IXUSR else 0o644)
            if status.st_size > _LARGE_BYTES:
                large[entry.path[start:]] = pool.submit(_digest, entry.path)
            else:
                found[entry.path[start:]] = _digest(entry.path)
    return dict(sorted({**found, **{name: digest.result() for name, digest in large.items()}}.items()))


def _digest(path: str | Path) -> str:
    try:
        mode = os.lstat(path).st_mode
        if stat.S_ISLNK(mode):
            return f"link {os.readlink(path)}"
        return sha256(path) if stat.S_ISREG(mode) and mode & stat.S_IROTH else "unreadable"
    except OSError:
        return "unreadable"


def _packages(release: Path, files: Mapping[str, str]) -> dict[str, str]:
    """For a Python package, a digest of its installed files. For a conda package, that of its archive."""
    site = site_packages(release)
    inside, found = str(site.relative_to(release)), {}
    for record in sorted(site.glob("*.dist-info/RECORD")):
        with record.open(encoding="utf-8", newline="") as stream:
            names = sorted(os.path.normpath(f"{inside}/{row[0]}") for row in csv.reader(stream) if row)
        # Without what the installer wrote, which differs from node to node.
        own = {name: files.get(name) for name in names if name.startswith(inside) and not _WRITTEN.search(name)}
        found[re.sub(r"[_.]+", "-", record.parent.name.partition("-")[0]).lower()] = fingerprint(own, 64)
    for package in map(read_json, sorted(release.glob("env/conda-meta/*.json"))):
        found[f"conda:{package['name']}-{package['version']}-{package['build']}"] = package.get("sha256") or ""
    return found
