"""A release as a conda environment: Python and NumPy from conda-forge, and the rest from the Python index."""

from __future__ import annotations

import re
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from .._base.errors import Failure
from .._base.versions import series
from .._tools import python_env
from .._tools.installers import Installers
from .release import ReleaseSpec, site_packages


def make_conda(
    release: Path, spec: ReleaseSpec, requirements: Sequence[str], variables: Mapping[str, str], installers: Installers
) -> None:
    numpy = _numpy_version(series(spec.python), installers.requirements(requirements), spec.constraints, installers)
    installers.create_conda(release / "env", conda_specs(spec, numpy), ["--always-copy"])
    options = ["--compile-bytecode"]
    python_env.install_packages(installers, release / "env", requirements, spec.constraints, variables, options)
    if (site_packages(release) / "numpy.libs").exists():
        raise Failure(
            f"No NumPy on {installers.channel} suits these packages, so pip replaced it with a NumPy that has its "
            "own BLAS.",
            "Pin a NumPy version that the channel has in tensorflow_pip_packages, or set tensorflow_environment: venv.",
        )


def conda_specs(spec: ReleaseSpec, numpy: str) -> list[str]:
    return [*python_env.conda_specs(series(spec.python)), f"numpy<={numpy}", f"libblas=*=*{spec.blas or 'openblas'}"]


def _numpy_version(python: str, requirements: Sequence[str], constraints: Sequence[str], installers: Installers) -> str:
    """The newest that TensorFlow and the site's packages allow, which conda's solver cannot know."""
    with tempfile.TemporaryDirectory() as folder:
        wanted, limits = Path(folder, "requirements.in"), Path(folder, "constraints.txt")
        wanted.write_text("\n".join([*requirements, "numpy"]))
        limits.write_text("\n".join(constraints))
        target = ["--python", sys.executable, "--python-version", python]
        solved = installers.uv(
            ["pip", "compile", "--quiet", "--no-annotate", *target, "--constraints", limits, wanted],
            "Cannot resolve the Python packages' versions.",
            "Check that the node reaches its package index, and that tensorflow_pip_packages suits this release.",
        )
    return str(re.findall(r"(?m)^numpy==(\S+)", solved)[0])
