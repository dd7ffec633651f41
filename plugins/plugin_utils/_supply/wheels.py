"""Python packages for a node's Python and system, which need not be the controller's. uv resolves, and pip fetches."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...module_utils._base.depot import entry_name
from ...module_utils._base.process import run
from ...module_utils._base.versions import numbers
from ...module_utils._tools.clients import client_environment, uv_flags
from ...module_utils._tools.installers import listed
from .._plan.downloads import Target
from .depot import Depot

_UV_KNOWS = (17, 28, *range(31, 41))  # the glibc 2.x that it can resolve for
_REMEDY = "Check that the controller reaches its package index, and that tensorflow_pip_packages suits this release."


def resolve(
    requirements: Sequence[str],
    constraints: Sequence[str],
    python: str,
    target: Target,
    scratch: Path,
    variables: Mapping[str, str] | None = None,
    problem: str = "Cannot resolve the Python packages' versions.",
) -> list[str]:
    import uv

    (scratch / "wanted.txt").write_text("\n".join(requirements))
    (scratch / "limits.txt").write_text("\n".join(constraints))
    glibc = max((minor for minor in _UV_KNOWS if minor <= numbers(target.glibc)[1]), default=17)
    command = [
        *(uv.find_uv_bin(), "pip", "compile", "--quiet", "--no-annotate", "--no-header", "--python", sys.executable),
        *(f"--python-version={python}", f"--python-platform={target.architecture}-manylinux_2_{glibc}"),
        *(*uv_flags(), "--constraints=limits.txt", "wanted.txt"),
    ]
    return run(command, problem, _REMEDY, {**client_environment(), **(variables or {})}, scratch).splitlines()


def fetch(
    pins: Sequence[str], python: str, target: Target, depot: Depot, scratch: Path, to_compile: Sequence[str] = ()
) -> dict[str, str]:
    """The files' digests by name. Classes that need the same packages cost one download."""
    entry = entry_name("pins", pins, python, target.architecture, target.glibc, *to_compile)
    if pins and not depot.digests(entry):
        folder = scratch / entry
        _download([*(f"--no-binary {name}" for name in to_compile), *pins], python, target, folder)
        if any(path.suffix != ".whl" for path in folder.iterdir()):  # the node builds these, with no index at hand
            _download(resolve(["setuptools", "wheel"], (), python, target, scratch), python, target, folder)
        depot.add(entry, {path.name: path for path in sorted(folder.iterdir())})
    return depot.digests(entry)


def without(pins: Sequence[str], name: str) -> list[str]:
    return [pin for pin in pins if re.split(r"[=@ ]", pin)[0] != name.replace("_", "-").lower()]


def _download(pins: Sequence[str], python: str, target: Target, folder: Path) -> None:
    kinds = [*(f"manylinux_2_{minor}" for minor in range(numbers(target.glibc)[1], 4, -1)), "manylinux2014", "linux"]
    env = {**os.environ, "PIP_CONSTRAINT": os.devnull, "PIP_FIND_LINKS": ""}
    for ours, pips in (("INDEX_URL", "INDEX_URL"), ("DEFAULT_INDEX", "INDEX_URL"), ("FIND_LINKS", "FIND_LINKS")):
        env |= {f"PIP_{pips}": value.replace(",", " ") for value in [client_environment().get(f"UV_{ours}")] if value}
    command = [
        *(sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--no-cache-dir", "--no-input"),
        *("--disable-pip-version-check", f"--python-version={python}", f"--dest={folder}"),
        "--ignore-requires-python",  # uv has judged that, and it passes over upper limits
        *(f"--platform={kind}_{target.architecture}" for kind in kinds),
    ]
    with listed(pins) as wanted:
        run([*command, "--requirement", wanted], "Cannot download the Python packages.", _REMEDY, env)
