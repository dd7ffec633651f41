"""A release as a conda environment: Python and NumPy from conda-forge, and the rest from the Python index."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from .._base.errors import Failure
from .._base.files import read_json
from .._tools import install_python as python_env
from .._tools.installers import Installers


def conda_specs(python: str, blas: str, numpy: str) -> list[str]:
    """`numpy` is the newest that TensorFlow and the site's packages allow, which conda's solver cannot know."""
    return [*python_env.conda_specs(python), f"numpy<={numpy}", f"libblas=*=*{blas or 'openblas'}"]


def make_conda(release: Path, locked: Mapping[str, str], installers: Installers) -> None:
    """`locked` has each package's spec and digest. Only a lock from an older bundle has specs that leave a choice."""
    home = release / "env"
    if not all(locked.values()):
        installers.create_conda(home, list(locked), ["--always-copy"])
        return
    installers.create_conda(home, list(locked), ["--always-copy", "--no-deps"])
    # Whatever it is told, micromamba adds pip to any Python. A release's pip is the one that it locks from the index.
    if any(spec.startswith("pip=") and spec not in locked for spec in _installed(home)):
        installers.micromamba(home, ["remove", "--force", "pip"], "Cannot remove conda's own pip.", "Run again.")
    found = _installed(home)
    if wrong := sorted(spec for spec in {*found, *locked} if found.get(spec) != locked.get(spec)):
        raise Failure(
            f"The conda package {wrong[0]} is not the one that the lock names, so the release was not made.",
            "Find out why the channel's file has changed, and restore it. Or run tensorsmith.hpc.update.",
        )


def _installed(home: Path) -> dict[str, str | None]:
    """Each package's spec and digest."""
    records = map(read_json, home.glob("conda-meta/*.json"))
    return {f"{each['name']}={each['version']}={each['build']}": each.get("sha256") for each in records}
