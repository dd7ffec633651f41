"""The digest of each file and package of a release, and what has changed since they were taken."""

from __future__ import annotations

import csv
import os
import re
import stat
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .._base.context import Context, Outcome
from .._base.files import link_target, read_json, sha256, write_json
from .._base.layout import Prefix
from .._base.records import fingerprint
from .release import MANIFEST, site_packages

FILES = "files.json"
_WRITTEN = re.compile(r"\.dist-info/|\.pyc$")


@dataclass(frozen=True)
class Drift:
    changed: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    format: int = 1

    def __bool__(self) -> bool:
        return bool(self.changed or self.missing or self.added)


def record_contents(release: Path) -> dict[str, object]:
    """Writes the list of files. Returns what the manifest says of it and of the packages."""
    for name in _names(release):
        mode = os.lstat(release / name).st_mode
        if stat.S_ISREG(mode) and not mode & stat.S_IROTH:  # some packages were packed under a strict umask
            os.chmod(release / name, 0o755 if mode & stat.S_IXUSR else 0o644)
    files = _digests(release)
    write_json(release / FILES, {"format": 1, "files": files})
    return {"digests": _packages(release, files), "files_sha256": sha256(release / FILES)}


def find_drift(release: Path) -> Drift:
    if _digest(release / FILES) != read_json(release / MANIFEST).get("files_sha256"):
        return Drift(changed=(f"{MANIFEST} or {FILES}",))
    then, now = read_json(release / FILES)["files"], _digests(release)
    return Drift(
        changed=tuple(name for name in then if name in now and now[name] != then[name]),
        missing=tuple(name for name in then if name not in now),
        # The owner's Python writes bytecode for other optimisation levels.
        added=tuple(name for name in now if name not in then and "/__pycache__/" not in name),
    )


def examine(prefix: Prefix, name: str, condemn: bool, context: Context) -> Outcome:
    drift = find_drift(prefix.release(name))
    changed = bool(drift) and condemn and not prefix.drift(name).exists()
    if changed and not context.check_mode:
        write_json(prefix.drift(name), drift)
    return Outcome(changed, {"drift": drift})


def _names(release: Path) -> list[str]:
    found = []
    for parent, folders, files in os.walk(release):
        links = (name for name in folders if os.path.islink(os.path.join(parent, name)))
        found += [os.path.join(parent, name)[len(str(release)) + 1 :] for name in (*files, *links)]
    return sorted(set(found) - {MANIFEST, FILES})


def _digests(release: Path) -> dict[str, str]:
    def some(names: list[str]) -> list[tuple[str, str]]:
        return [(name, _digest(release / name)) for name in names]

    names, workers = _names(release), min(4, len(os.sched_getaffinity(0)))
    with ThreadPoolExecutor(workers) as pool:
        return dict(
            sorted(pair for part in pool.map(some, [names[n::workers] for n in range(workers)]) for pair in part)
        )


def _digest(path: Path) -> str:
    try:
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode):
            return f"link {link_target(path)}"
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
