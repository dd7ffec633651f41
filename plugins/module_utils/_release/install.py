"""Installs a wheel into a new release. Nothing here makes it live."""

from __future__ import annotations

import contextlib
import inspect
import json
import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from .._base.archives import unpack
from .._base.context import Outcome
from .._base.depot import entry_name, obtain
from .._base.download import check_digest, download, file_name, is_url
from .._base.errors import Failure
from .._base.files import locked, read_json, remove, replacing, sha256, staging, write_json, write_text
from .._base.process import attempt, clean_environment, redact, run, system_ca_bundle
from .._base.records import now, plain
from .._base.versions import series
from .._build.store import BuildRecord, intact_build
from .._host import packages
from .._host.fatbins import installed_gpu_code
from .._host.machine import operating_system
from .._host.site_modules import load_modules, safe_for_users, without_python
from .._in_release import (
    adaptations,
    after_fork,
    computing,
    engines,
    frozen_folder,
    guards,
    packed,
    runners,
    sessions,
    startup,
)
from .._tools import python_env
from .._tools.installers import Installers
from .._tools.mkl import open_mkl
from .._tools.toolchain import ToolchainRequest
from .._tools.toolkits import Toolkit, open_toolkits
from .compiled import build_needs, compile_packages
from .conda import make_conda
from .contents import record_contents
from .environment import environment_of
from .health import start_fault
from .lock import lock_of
from .outside import tool_home
from .programs import working_programs
from .release import ENVIRONMENT, LOCK, MANIFEST, ReleaseSpec, is_whole, python_of, site_packages
from .scripts import own_python
from .traits import build_reads

HOOK = "_tensorsmith_startup"
T = TypeVar("T")


@dataclass(frozen=True)
class InstallRequest:
    spec: ReleaseSpec
    wheel: str = ""  # a URL, or a path on the controller
    system_packages: tuple[str, ...] = ()
    store: str = ""
    build_copy: str = ""  # the controller's copy of the build, for a node whose store lacks it
    toolchain: ToolchainRequest = field(default_factory=ToolchainRequest)  # for the packages that are compiled


def install(request: InstallRequest, installers: Installers) -> Outcome:
    spec, prefix, system = request.spec, installers.prefix, operating_system()
    release = prefix.release(spec.name)
    values = {"release": spec.name, "path": str(release)}
    mended = _mend_python(release, installers)
    lacking, needed = packages.absent(system, request.system_packages), not is_whole(release)
    after = "".join(f"{line}\n" for line in [*lacking, *([str(release)] if needed else [])])
    if not installers.context.check_mode:
        if needed:
            for program in ("uv", "micromamba") if spec.kind == "conda" or spec.compiled else ("uv",):
                installers.program(program)
            wheel, build = _wheel(request, installers)
        packages.install(system, lacking)
        if needed:
            with locked(release):
                if not is_whole(release):
                    remove(prefix.state(spec.name))
                    with (
                        installers.with_wheels(wheels_entry(spec), f"the packages of {spec.name}") as ready,
                        (_in_place if spec.kind == "conda" or spec.compiled else staging)(release) as partial,
                    ):
                        _fill(partial, request, wheel, build, ready)
        elif fault := start_fault(prefix, spec.name, with_allocator=False):  # the profiles provide that again
            raise Failure(
                f"{spec.name} cannot be used: {fault}.",
                f"If that is in {prefix.tools}, delete the tool's whole folder. Then run tensorsmith.hpc.repair.",
            )
    return Outcome(needed or mended or bool(lacking), values, after=after)


def _mend_python(release: Path, installers: Installers) -> bool:
    """Installs the Python of a release again, if it is one of ours and has lost files. Returns whether it had."""
    home = tool_home(installers.prefix, read_json(release / MANIFEST).get("interpreter", ""))
    named = re.fullmatch(r"(python-([\d.]+))-\w+", home.name if home else "")
    return installers.conda(named[1], python_env.conda_specs(named[2]))[1] if named else False


def wheels_entry(spec: ReleaseSpec) -> str:
    return entry_name("release", spec.base_name)


@contextlib.contextmanager
def _in_place(release: Path) -> Iterator[Path]:
    """Conda and linkers write the folder's path into its files. The manifest, written last, says that it is whole."""
    remove(release)
    release.mkdir(parents=True)
    try:
        yield release
    finally:
        if not is_whole(release):
            remove(release)


def _wheel(request: InstallRequest, installers: Installers) -> tuple[Path | None, BuildRecord | None]:
    spec, prefix = request.spec, installers.prefix
    if spec.build_key:
        entry = Path(request.store or prefix.store, spec.build_key)
        build = intact_build(entry) or _receive(entry, installers.context.upload("build"))
        return entry / build.wheel, build
    if not request.wheel:
        return None, None
    if not spec.wheel_sha256:
        raise Failure(redact(f"{request.wheel} comes with no digest to check it against."), "Give its SHA-256.")
    wheel = prefix.cache / "wheels" / spec.wheel_sha256 / file_name(request.wheel)
    if wheel.is_file() and sha256(wheel) == spec.wheel_sha256:
        return wheel, None
    if is_url(request.wheel):
        obtain(spec.wheel_sha256, wheel, installers.context, lambda: download(request.wheel, wheel, spec.wheel_sha256))
    else:
        with replacing(wheel) as temporary:
            shutil.copyfile(installers.context.upload("wheel"), temporary)
            check_digest(temporary, spec.wheel_sha256, request.wheel)
    return wheel, None


def _receive(entry: Path, archive: Path) -> BuildRecord:
    """Adds a build that another node made to this node's store."""
    with locked(entry):
        if build := intact_build(entry):  # in a shared store, another node may have been first
            return build
        with staging(entry) as partial:
            unpack(archive, partial, f"The build {entry.name}")
            build = intact_build(partial)
            if build is None or build.key != entry.name:
                raise Failure(
                    f"The controller's copy of build {entry.name} does not match its digests.",
                    f"Delete wheels/{entry.name} in the report folder, and run again.",
                )
    return build


def _fill(
    release: Path, request: InstallRequest, wheel: Path | None, build: BuildRecord | None, installers: Installers
) -> None:
    spec = request.spec
    variables = without_python(load_modules(spec.modules))
    toolkits, mkl = open_toolkits(spec.toolkits), open_mkl(spec.mkl_root) if spec.mkl_root else None
    if spec.kind == "conda":
        interpreter, version = str(python_of(release)), spec.python
    else:
        wanted = python_env.PythonRequest(spec.python)
        python = python_env.interpreter_for(wanted, installers, variables, needs_headers=bool(spec.compiled))[0]
        interpreter, version = python.path, python.version

    def make(beside: Sequence[str]) -> None:
        requirements = [spec.main_requirement(wheel), *_tensorrt_wheels(toolkits, version), *beside]
        if spec.kind == "conda":
            make_conda(release, spec, requirements, variables, installers)
        else:
            # Users cannot write to the release, so without this every import would compile its sources again.
            options = ["--compile-bytecode"]
            python_env.make_venv(
                installers, release / "env", interpreter, requirements, spec.constraints, variables, options
            )

    with_requirements_beside(spec, make)
    if build and wheel:
        _copy_runtime(build, wheel.parent, release / "runtime")

    from_conda = (Path(interpreter).parents[1] / "conda-meta").is_dir()
    authorities = system_ca_bundle() if from_conda else None
    environment = environment_of(release, toolkits, spec.gpu.compat if spec.gpu else "", variables, mkl, authorities)
    if spec.compiled:
        compile_packages(release, spec, request.toolchain, variables | environment.variables(release), installers)
    env = {**clean_environment(), **environment.variables(release)}
    _add_hook(release, env)
    write_text(release / ENVIRONMENT, environment.script())
    write_text(release / startup.OWN_PYTHON, own_python(str(installers.prefix.root), spec.name), executable=True)
    (release / startup.IN_USE).touch()  # whoever may prune must be able to lock it
    listing = installers.uv(
        ["pip", "list", "--format=json", "--python", python_of(release)],
        "Cannot list the packages.",
        "Run again.",
        variables,
    )
    manifest = {
        "format": 1,
        "name": spec.name,
        "created": now(),
        "origin": spec.origin,
        **plain(spec),
        "pip_packages": [redact(line) for line in spec.pip_packages],
        "compiled": [redact(line) for line in spec.compiled],
        "interpreter": interpreter,
        "environment": environment,
        "runtime_modules": safe_for_users(spec.modules),
        "reads": build_reads(site_packages(release)),
        "gpu_code": installed_gpu_code(site_packages(release)) if spec.gpu else (),
        "packages": {package["name"]: package["version"] for package in json.loads(listing)},
        "build": build,
    }
    write_text(release / LOCK, lock_of(release, manifest))
    with ThreadPoolExecutor() as pool:
        programs, contents = pool.submit(working_programs, release, env), record_contents(release)
    write_json(release / MANIFEST, {**manifest, **contents, "programs": programs.result()})


def with_requirements_beside(spec: ReleaseSpec, use: Callable[[Sequence[str]], T]) -> T:
    """Calls `use` with what is installed beside TensorFlow's wheel, before any package is compiled against it.

    The site has not asked for pip, so a mirror or a bundle may lack it. Then the release does without.
    """
    asked = [*spec.pip_packages, *build_needs(spec.compiled)]
    try:
        return use([*asked, "pip"])
    except Failure as failure:
        if "Because pip was not found" not in failure.problem:  # as uv says it
            raise
    return use(asked)


def _add_hook(release: Path, env: Mapping[str, str]) -> None:
    site, files = site_packages(release), {HOOK: startup, startup.ADAPTATIONS: adaptations}
    files |= {startup.PACKED: packed, "tensorsmith/__init__": engines}
    for module in (after_fork, computing, frozen_folder, guards, runners, sessions):
        files[f"tensorsmith/{module.__name__.rpartition('.')[2]}"] = module
    for name, module in files.items():
        write_text(site / f"{name}.py", inspect.getsource(module))
    write_text(site / f"{HOOK}.pth", f"import {HOOK}; {HOOK}.start()\n")
    attempt([python_of(release), "-m", "py_compile", *(site / f"{name}.py" for name in files)], env)
    write = f"import sys, {startup.PACKED} as packed; packed.write(sys.argv[1])"
    run([python_of(release), "-Bc", write, site], "Cannot index the release's modules.", "Run again.", env)


def _tensorrt_wheels(toolkits: dict[str, Toolkit], python: str) -> list[str]:
    """TensorRT's own Python packages, from its archive. It has one `tensorrt` wheel for each Python."""
    wheels = sorted(Path(toolkits["tensorrt"].path).glob("python/*.whl")) if "tensorrt" in toolkits else []
    tags = (f"-cp{series(python).replace('.', '')}-", "py3-none-any")
    return [str(wheel) for wheel in wheels if any(tag in wheel.name for tag in tags)]


def _copy_runtime(build: BuildRecord, entry: Path, dest: Path) -> None:
    """The compiler's libraries, less GCC's if the node's own are as new: older ones would break other packages."""
    libraries = [entry / name for name in build.files if name.startswith("runtime/")]
    bundled = next((path for path in libraries if path.name == "libstdc++.so.6"), None)
    system = re.search(r"libstdc\+\+\.so\.6 \(libc6,.*=> (\S+)", attempt(["/sbin/ldconfig", "-p"]).stdout)
    if bundled and system and _abi_level(Path(system.group(1))) >= _abi_level(bundled):
        libraries = [path for path in libraries if not path.name.startswith(("libstdc++", "libgcc_s"))]
    for path in libraries:
        dest.mkdir(exist_ok=True)
        shutil.copyfile(path, dest / path.name)


def _abi_level(libstdcxx: Path) -> int:
    return max(map(int, re.findall(rb"GLIBCXX_3\.4\.(\d+)\0", libstdcxx.read_bytes())), default=0)
