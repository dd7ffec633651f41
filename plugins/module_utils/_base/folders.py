"""A folder as an input: its digest, and the archive that carries it to a node. Both see the same files."""

from __future__ import annotations

import hashlib
import os
import re
import tarfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from .errors import Failure
from .files import sha256

# What git, configure and earlier builds leave in a source tree. None of it is source.
_LEFTOVERS = (".git", ".tf_configure.bazelrc", "tools/python_bin_path.sh", "tensorflow/lite/tools/pip_package/gen")
_CRASH_REPORT = re.compile(r"(hs_err|replay)_pid\d+\.log|core\.\d+")  # Bazel's JVM writes these at the top of the tree


def entries(root: Path) -> Iterator[tuple[str, Path]]:
    """Each file and link under `root`, with its relative name, in a fixed order."""
    root = root.resolve()
    for parent, folders, files in os.walk(root):
        descend = []
        for name in sorted(folders + files):
            path = Path(parent, name)
            relative = str(path.relative_to(root))
            if relative in _LEFTOVERS or name == "__pycache__" or (relative.startswith("bazel-") and path.is_symlink()):
                continue
            if _CRASH_REPORT.fullmatch(relative):
                continue
            if path.is_symlink() and (path.readlink().is_absolute() or not path.resolve().is_relative_to(root)):
                raise Failure(
                    f"{path} is a link to {path.readlink()}, which would not exist on the builder.",
                    "Replace it with a copy, or with a relative link that stays inside the folder.",
                )
            if path.is_symlink() or path.is_file():
                yield relative, path
            elif path.is_dir():
                descend.append(name)
        folders[:] = descend


def folder_digest(root: Path) -> str:
    """A digest of names, contents and execute bits. Times, owners and the folder's own name do not count."""
    digest = hashlib.sha256()
    for name, path in entries(root):
        state = f"link {path.readlink()}" if path.is_symlink() else f"{path.stat().st_mode & 0o100} {sha256(path)}"
        digest.update(os.fsencode(f"{name}\0{state}\0"))
    return digest.hexdigest()


def pack(folders: Mapping[str, Path], dest: Path) -> Path:
    """Writes a tar archive with each folder under its given name."""
    with tarfile.open(dest, "w:gz", compresslevel=1) as archive:
        for top, root in folders.items():
            archive.add(root.resolve(), top, recursive=False)
            for name, path in entries(root):
                archive.add(path, f"{top}/{name}", recursive=False)
    return dest
