"""Shows, before the compile, that the wheel's requirements can be installed together with the site's packages."""

from __future__ import annotations

import re
import tempfile
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .._base.context import Outcome
from .._base.errors import Failure
from .._base.files import write_text
from .._host.site_modules import load_modules, without_python
from .._source.tree import Tree, read_folder
from .installers import Installers

NO_SOLUTION = "No solution found"  # uv's words
REMEDY = "Change tensorflow_pip_packages or tensorflow_python to remove the conflict. Nothing has been compiled."


@dataclass(frozen=True)
class Packages:
    """What one kind of release adds to the wheel."""

    pip_packages: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()
    kind: str = "venv"


@dataclass(frozen=True)
class RequirementsRequest:
    source: str
    python: str
    package: str
    releases: tuple[Packages, ...]
    modules: tuple[str, ...] = ()


def placeholder(tree: Tree, package: str, folder: Path) -> Path:
    """A wheel with the name, version and requirements of the one to come, and no code.

    Without it, a site's package that needs TensorFlow would be resolved against the official wheel of any version.
    """
    own = tree.lite_requirements if package == "tflite_runtime" else tree.wheel_requirements
    lines = ["Metadata-Version: 2.1", f"Name: {package}", f"Version: {tree.version}", "Provides-Extra: and-cuda"]
    lines += [f"Requires-Dist: {line}" for line in own]
    lines += [f"Requires-Dist: {_for_extra(line, 'and-cuda')}" for line in tree.cuda_requirements]
    path, info = folder / f"{package}-{tree.version}-py3-none-any.whl", f"{package}-{tree.version}.dist-info"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{info}/METADATA", "\n".join(lines) + "\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")
    return path


def _for_extra(line: str, extra: str) -> str:
    requirement, _semicolon, marker = line.partition(";")
    return f'{requirement}; ({marker}) and extra == "{extra}"' if marker else f'{requirement}; extra == "{extra}"'


def with_extras(requirement: object, extras: Sequence[str]) -> str:
    return f"{requirement}[{','.join(extras)}]" if extras else str(requirement)


def try_requirements(request: RequirementsRequest, installers: Installers) -> Outcome:
    """On the builder, which has the nodes' architecture, glibc and version of Python."""
    if installers.context.check_mode:
        return Outcome(False)
    tree, variables = read_folder(Path(request.source)), without_python(load_modules(request.modules))
    installers.program("uv")
    warnings = []
    with tempfile.TemporaryDirectory(dir=Path(request.source).parent) as name:
        folder = Path(name)
        wheel, subject = placeholder(tree, request.package, folder), f"{request.package} {tree.version}"
        common = ["--quiet", "--python", request.python, "--constraints", str(folder / "limits.txt")]

        def resolve(release: Packages, *more: str) -> str:
            write_text(folder / "wanted.txt", "\n".join([with_extras(wheel, release.extras), *more]))
            write_text(folder / "limits.txt", "\n".join(release.constraints))
            return installers.uv(
                ["pip", "compile", *common, "--no-header", "--no-annotate", folder / "wanted.txt"],
                f"The packages that {subject} and the site ask for cannot be resolved together.",
                REMEDY,
                variables,
            )

        for release in request.releases:
            try:
                pins = resolve(release, *release.pip_packages)
            except Failure as failure:
                if NO_SOLUTION in failure.problem:
                    raise
                # The site's package may be a file, or need a library, that the nodes have and this builder lacks.
                pins = resolve(release)
                warnings.append(f"tensorflow_pip_packages could not be tried on the builder. {failure.problem}")
            # A requirement with no wheel for this class resolves, and fails only when it is built. Conda brings some.
            if release.kind == "venv":
                write_text(folder / "limits.txt", "\n".join(re.findall(r"(?m)^[\w.-]+==\S+", pins)))
                installers.uv(
                    ["pip", "install", *common, "--target", folder / "trial", wheel],
                    f"The packages that {subject} needs cannot be installed on this kind of node.",
                    "Choose another tensorflow_python, or pin a version that has a wheel in tensorflow_pip_packages.",
                    variables,
                )
    return Outcome(False, warnings=tuple(warnings))
