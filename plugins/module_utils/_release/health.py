"""What keeps a release from starting. These checks are quick, and contents.py has the thorough one."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from .._base.files import read_json
from .._base.layout import Prefix
from .._base.process import SYSTEM_PATH, attempt, last_lines
from .._tools.conda_homes import lost_files
from .profiles import applied
from .release import MANIFEST, lost_parts
from .scripts import launcher


def start_fault(prefix: Prefix, release: str, with_allocator: bool = True) -> str:
    """Why a user's `python` would not start, or nothing. The launcher itself is tried."""
    if lost := lost_parts(prefix.release(release)):
        return f"its {' and '.join(lost)} {'is' if len(lost) == 1 else 'are'} missing or damaged"
    for path in needed_paths(prefix, release, with_allocator):
        home = tool_home(prefix, path)
        if home and (lost := [path] if not os.path.exists(path) else lost_files(home)):
            return f"{lost[0]} is missing"
    env = {"PATH": SYSTEM_PATH, "TENSORSMITH_RELEASE": release}
    done = attempt(["sh", "-c", launcher(str(prefix.root)), "python", "-Bc", ""], env, timeout=300)
    return f"its Python does not start ({last_lines(done.stderr, 1).strip()})" if done.returncode else ""


def lost_tools(prefix: Prefix) -> list[str]:
    """Those that verification and the `tensorsmith` command use."""
    return [f"tools/{name}" for name in ("uv", "checks-*") if not any(prefix.tools.glob(name))]


def needed_paths(prefix: Prefix, release: str, with_allocator: bool = True) -> list[str]:
    """The files and folders outside the release that it uses."""
    manifest = read_json(prefix.release(release) / MANIFEST)
    environment = manifest.get("environment", {})
    paths = [
        *(manifest.get("interpreter", ""), manifest.get("mkl_root", ""), *manifest.get("toolkits", {}).values()),
        *(*environment.get("library_path", ()), *environment.get("preloads", ())),
        applied(prefix, release).traits.tcmalloc if with_allocator else "",
    ]
    return [path for path in paths if os.path.isabs(path)]


def tool_home(prefix: Prefix, path: str) -> Path | None:
    """The tool that a path is in. Toolkits have a folder for each version, in one for their kind."""
    with contextlib.suppress(ValueError):
        parts = Path(path).relative_to(prefix.tools).parts
        return prefix.tools.joinpath(*parts[: 1 if "-" in parts[0] else 2])
    return None
