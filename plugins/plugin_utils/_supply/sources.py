"""A source's inputs on the controller: their digests, and the files that carry them to a builder."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from ...module_utils._base.errors import Failure
from ...module_utils._base.files import sha256
from ...module_utils._base.folders import folder_digest, pack
from ...module_utils._base.records import plain
from ...module_utils._source.origin import UPSTREAM, is_git, is_local, resolve_ref
from ...module_utils._source.patches import read_patch


def digested(arguments: dict[str, Any]) -> dict[str, Any]:
    location, ref = arguments["location"], arguments.get("ref") or ""
    if is_local(location, ref):
        path = _local(location)
        arguments["folder"] = path.is_dir()
        arguments["sha256"] = folder_digest(path) if path.is_dir() else arguments.get("sha256") or sha256(path)
    elif is_git(location, ref) and (location, ref) != (f"{UPSTREAM}.git", f"v{arguments.get('version')}"):
        arguments["ref"] = resolve_ref(location, ref, os.environ)  # unlike a release's tag, a branch moves
    arguments["patches"] = [plain(read_patch(Path(path).expanduser())) for path in arguments.get("patches") or ()]
    arguments["repositories"] = {name: folder_digest(path) for name, path in _repositories(arguments).items()}
    return arguments


def packed(name: str, arguments: dict[str, Any], scratch: Path) -> Path | None:
    if name == "repositories":
        return pack(_repositories(arguments), scratch / "repositories.tar.gz")
    if name == "source" and is_local(arguments["location"], arguments.get("ref") or ""):
        path = _local(arguments["location"])
        return pack({"source": path}, scratch / "source.tar.gz") if path.is_dir() else path
    return None


def _repositories(arguments: dict[str, Any]) -> dict[str, Path]:
    return {name: _local(path) for name, path in (arguments.get("repositories") or {}).items()}


def _local(location: str) -> Path:
    path = Path(location).expanduser()
    if not path.exists():
        raise Failure(f"{path} does not exist on the controller.", "Name a path on the controller.")
    return path
