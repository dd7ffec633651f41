"""Builds a configured tree into the wheel store, unless its build key is there already."""

from __future__ import annotations

import platform
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._base.context import Context, Outcome
from .._base.errors import Failure
from .._base.files import locked, read_json, sha256, staging, write_json
from .._base.folders import folder_digest
from .._base.process import attempt, quoted, redact
from .._base.records import fingerprint, plain
from .._provision.compilers import library_folder
from .._release.startup import usable_cpus
from .._source.origin import MARKER, identity_of
from .._survey.machine import operating_system, usable_memory_mib
from . import command, preflight
from .configure import is_configured
from .log import BuildLog
from .network import leave_network
from .options import build_key
from .store import RECORD, Build, intact_build
from .wheel import package, packaging_command
from .workspace import Request, Workspace, open_workspace

_GNU_RUNTIME = ("libstdc++.so.6", "libgcc_s.so.1")
_LLVM_RUNTIME = ("libc++.so.1", "libc++abi.so.1", "libunwind.so.1")


@dataclass(frozen=True)
class Job:
    store: str
    key: str = ""
    jobs: int = 0
    memory_mib: int = 0
    offline: bool = False
    repositories: dict[str, str] = field(default_factory=dict)


def build(request: Request, job: Job, context: Context) -> Outcome:
    if job.key and (stored := intact_build(Path(job.store, job.key))):
        return Outcome(False, _values(job, stored))
    if context.check_mode and not request.ready:
        return Outcome(True, {"key": job.key, "commands": []})
    workspace = open_workspace(request)
    key = job.key or _key(workspace, job)
    entry = Path(job.store, key)
    if stored := intact_build(entry):
        return Outcome(False, _values(job, stored))

    setup = _setup(workspace, job)
    bazel_command = [*workspace.bazel, *command.build_arguments(workspace.tree, workspace.request.options, setup)]
    planned = [quoted(step) for step in (bazel_command, packaging_command(workspace)) if step]
    after = "".join(f"{line}\n" for line in planned)
    if context.check_mode:
        return Outcome(True, {"key": key, "commands": planned}, after=after)
    if not is_configured(workspace):
        raise Failure(f"{workspace.root} is not configured for this build.", "Run tensorflow_configure with the same arguments first.")
    if job.offline:
        leave_network()
    with locked(entry), locked(workspace.work / "build"):
        stored = intact_build(entry) or _compile(workspace, setup, bazel_command, entry)
    return Outcome(True, {**_values(job, stored), "log": str(workspace.work / "build.log")}, after=after)


def _compile(workspace: Workspace, setup: command.Setup, bazel_command: list[str], entry: Path) -> Build:
    log = BuildLog(workspace.work / "build.log")
    preflight.check_compiler(workspace)
    preflight.check_nvcc(workspace)
    try:
        preflight.check_flags(workspace, command.flags(workspace.tree, workspace.request.options, setup))
        log.run("Bazel", bazel_command, workspace.environment, workspace.root)
        wheel = package(workspace, bazel_command, log)
    finally:
        attempt([*workspace.bazel, "shutdown"], workspace.environment, workspace.root, timeout=120)

    options = plain(workspace.request.options)
    with staging(entry) as partial:
        files = {wheel.name: wheel, **{f"runtime/{path.name}": path for path in _runtime(workspace)}}
        for name, path in files.items():
            (partial / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(path, partial / name)
        record = Build(
            key=entry.name,
            wheel=wheel.name,
            files={name: sha256(partial / name) for name in files},
            python=workspace.python_version,
            bazel=workspace.bazel_version,
            commands=tuple(log.commands),
            compiler=workspace.compiler,
            modules=_loaded(workspace),
            source=read_json(workspace.root / MARKER),
            options={**options, "bazel_flags": [redact(flag) for flag in options["bazel_flags"]]},
        )
        write_json(partial / RECORD, record)
    return record


def _runtime(workspace: Workspace) -> list[Path]:
    """The compiler's own run-time libraries. They travel with the wheel, as other nodes may lack that compiler."""
    compiler = workspace.compiler
    if compiler is None:
        return []
    paths = [Path(compiler.runtime_dir, name) for name in _GNU_RUNTIME if compiler.runtime_dir]
    if workspace.request.options.libcxx:
        paths += [Path(library_folder(compiler.path, name, workspace.environment), name) for name in _LLVM_RUNTIME]
    return [path for path in paths if path.is_absolute() and path.exists()]


def _setup(workspace: Workspace, job: Job) -> command.Setup:
    memory = job.memory_mib or usable_memory_mib()
    return command.Setup(
        bazel=workspace.bazel_version,
        python=workspace.python_version,
        compiler=workspace.compiler,
        jobs=job.jobs or command.compile_jobs(usable_cpus(), memory),
        memory_mib=memory,
        module_variables=tuple(workspace.module_variables),
        repositories=job.repositories,
    )


def _key(workspace: Workspace, job: Job) -> str:
    overrides = {name: folder_digest(Path(path)) for name, path in job.repositories.items()}
    return build_key(
        fingerprint([identity_of(workspace.root), overrides], 64),
        workspace.request.options,
        workspace.compiler,
        workspace.python_version,
        _loaded(workspace),
        platform.machine(),
        operating_system(),
    )


def _loaded(workspace: Workspace) -> tuple[str, ...]:
    return tuple(filter(None, workspace.module_variables.get("LOADEDMODULES", "").split(":")))


def _values(job: Job, stored: Build) -> dict[str, Any]:
    wheel = Path(job.store, stored.key, stored.wheel)
    return {"key": stored.key, "wheel": str(wheel), "sha256": stored.files[stored.wheel], "commands": stored.commands}
