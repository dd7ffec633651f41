"""Proves on the node that a release works. Only one that has passed can be made live."""

from __future__ import annotations

import inspect
import json
import platform
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .._base.context import Outcome
from .._base.errors import Failure
from .._base.files import locked, read_json, remove, staging, write_json
from .._base.process import attempt, clean_environment, last_lines
from .._base.records import fingerprint, load
from .._provision.installers import Installers
from .._survey.machine import cpu_flags, this_cpu
from . import lite_model, numerics
from .instructions import TELLTALE, sets_used
from .libraries import shared_libraries, unresolved
from .release import MANIFEST, is_verified, is_whole, library_path, python_of, site_packages

# Kept outside every release, so that they are no part of what users get.
CHECK_LIBRARIES = ("flatbuffers==25.2.10", "iced-x86==1.21.0; platform_machine == 'x86_64'")
TIMEOUT_SECONDS = 900
_REMEDIES = {
    "dependencies": "Change tensorflow_pip_packages so that the packages agree.",
    "libraries": "Install what is missing (tensorflow_system_packages), or load its module (tensorflow_modules).",
    "instructions": "Build for this node's CPU: check tensorflow_march, and any flag that sets -march.",
    "import": "Check tensorflow_pip_packages, and that the wheel was made for this kind of node.",
}
_NUMERICS_REMEDY = "Do not use this wheel. Try another compiler, or a lower tensorflow_march."


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    detail: str


def verify(name: str, instruction_sets: Sequence[str], installers: Installers) -> Outcome:
    """`instruction_sets` are those that the release was compiled for."""
    prefix = installers.prefix
    release, record = prefix.release(name), prefix.verification(name)
    if is_verified(prefix, name):
        return Outcome(False, {"checks": read_json(record)["checks"]})
    if installers.context.check_mode:
        return Outcome(True, {"checks": []})
    tools = _check_libraries(installers)
    with locked(release):
        if not is_whole(release):
            raise Failure(f"There is no release {release}.", "Install it first.")
        checks, warnings = _run_checks(release, instruction_sets, tools, installers)
        failed = [check for check in checks if not check.passed]
        stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        write_json(
            record, {"format": 1, "passed": not failed, "host": socket.gethostname(), "time": stamp, "checks": checks}
        )
        if failed:
            if not any(link.resolve() == release.resolve() for link in prefix.live("").glob("*/*")):
                remove(release)  # so that the next run resolves its packages afresh
            raise Failure(
                f"{name} failed verification, and was not made live.\n"
                + "\n".join(f"  {check.name}: {check.detail}" for check in failed),
                _REMEDIES.get(failed[0].name, _NUMERICS_REMEDY),
            )
    return Outcome(True, {"checks": checks}, warnings=warnings)


def judge_instructions(used: Mapping[str, int], node_has: Collection[str], built_for: Collection[str]) -> Check:
    sets = sorted(set(used) - {"functions"})
    if lacking := [name for name in sets if name not in node_has]:
        return Check("instructions", False, f"the binary needs {', '.join(lacking)}, which this CPU lacks")
    if unused := [name for name in TELLTALE if name in built_for and name not in sets]:
        return Check("instructions", False, f"it was to be built with {', '.join(unused)}, but its code has none")
    if not used["functions"]:
        return Check("instructions", True, "not decoded, as the binary names no functions; the computations ran")
    return Check("instructions", True, f"uses {' '.join(sets) or 'only the base set'}")


def _run_checks(
    release: Path, built_for: Sequence[str], tools: Path, installers: Installers
) -> tuple[list[Check], tuple[str, ...]]:
    manifest = read_json(release / MANIFEST)
    search = library_path(release, manifest)
    env = {**clean_environment(), **({"LD_LIBRARY_PATH": search} if search else {}), "PYTHONDONTWRITEBYTECODE": "1"}
    site = site_packages(release)
    libraries = shared_libraries(site)
    own = [path for path in libraries if path.relative_to(site).parts[0] in (manifest["package"], "tensorflow_core")]
    if str(tools) not in sys.path:
        sys.path.append(str(tools))
    with ThreadPoolExecutor() as pool:
        computed = pool.submit(_compute, release, manifest["package"], tools, env)
        dependencies = pool.submit(_dependencies, release, installers, env)
        missing = pool.submit(unresolved, libraries, env)
        largest = sorted(own, key=lambda path: path.stat().st_size, reverse=True)[:3]
        used = sets_used(largest, platform.machine(), [name for name in TELLTALE if name in built_for])
    lines = {path: f"{path.relative_to(site)} lacks {', '.join(names)}" for path, names in missing.result().items()}
    fatal = [line for path, line in lines.items() if path in own]
    checks = [
        dependencies.result(),
        Check("libraries", not fatal, "; ".join(fatal[:3]) or f"{len(libraries) - len(lines)} resolve"),
        judge_instructions(used, cpu_flags(this_cpu()), built_for),
        *computed.result(),
    ]
    # Other packages often ship plug-ins for libraries that a site need not have.
    return checks, tuple(line for path, line in lines.items() if path not in own)


def _dependencies(release: Path, installers: Installers, env: Mapping[str, str]) -> Check:
    try:
        installers.uv(["pip", "check", "--python", python_of(release)], "they disagree:", "", env)
    except Failure as failure:
        return Check("dependencies", False, failure.problem)
    return Check("dependencies", True, "they agree")


def _compute(release: Path, package: str, tools: Path, env: Mapping[str, str]) -> list[Check]:
    # In an empty folder: inside a source tree, its `tensorflow` folder would be imported instead.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "numerics.py").write_text(inspect.getsource(numerics))
        Path(folder, "lite_model.py").write_text(inspect.getsource(lite_model))
        command = [str(python_of(release)), "numerics.py", package, str(tools)]
        done = attempt(command, {**env, "HOME": folder}, Path(folder), TIMEOUT_SECONDS)
    lines = (line.removeprefix(numerics.MARK) for line in done.stdout.splitlines() if line.startswith(numerics.MARK))
    checks = [load(Check, json.loads(line)) for line in lines]
    names = ["import", *(check.__name__ for check in numerics.CHECKS[package])]
    if all(check.passed for check in checks) and (done.returncode != 0 or len(checks) < len(names)):
        ending = signal.strsignal(-done.returncode) if done.returncode < 0 else f"status {done.returncode}"
        step = names[min(len(checks), len(names) - 1)]
        checks.append(Check(step, False, f"Python ended with: {ending}\n{last_lines(done.stderr, 3)}".rstrip()))
    return checks


def _check_libraries(installers: Installers) -> Path:
    home = installers.prefix.tools / f"checks-{fingerprint([CHECK_LIBRARIES, platform.machine()], 8)}"
    installers.program("uv")
    with locked(home):
        if not home.exists():
            with staging(home) as partial:
                installers.uv(
                    ["pip", "install", "--quiet", "--python", sys.executable, "--target", partial, *CHECK_LIBRARIES],
                    "Cannot install the libraries that verification uses.",
                    "Check that the node reaches its package index.",
                )
    return home
