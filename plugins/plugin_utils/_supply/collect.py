"""Fetches one download of the plan into the depot."""

from __future__ import annotations

import contextlib
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ...module_utils._base.depot import entry_name
from ...module_utils._base.download import Unreachable, check_digest, download, fetch, file_name, is_url
from ...module_utils._base.errors import Failure
from ...module_utils._base.files import locked, remove, sha256
from ...module_utils._base.records import load
from ...module_utils._build.store import read_build
from ...module_utils._release.conda import conda_specs
from ...module_utils._release.install import wheels_entry, with_requirements_beside
from ...module_utils._release.release import ReleaseSpec, package_name
from ...module_utils._release.verify import CHECK_LIBRARIES, checks_entry
from ...module_utils._tools import mkl
from ...module_utils._tools import toolkit as toolkits
from .._plan.downloads import Download, build_download_name
from . import conda, programs, wheels
from .builds import fetch_build
from .depot import Depot

_SOURCE_ARCHIVE = re.compile(r"[^@]+@\s*((?:https?|file)://\S+\.(?:tar\.gz|zip)(?:#sha256=\w+)?)")
OLDEST_PYTHON = "3.9"  # for packages that the node's own Python installs, which suit every later one


def collect(wanted: Download, depot: Depot) -> None:
    with locked(depot.root / "needs" / wanted.name, for_hours=True):
        if depot.recorded(wanted.name):
            return
        # Not in the report folder: Bazel and conda cope with neither NFS nor spaces in a path.
        scratch = Path(tempfile.mkdtemp(prefix="tensorsmith-fetch-", dir="/var/tmp"))
        try:
            if wanted.kind == "build":
                fetch_build(wanted, depot, scratch)
            else:
                depot.record(wanted.name, _FETCH[wanted.kind](wanted, depot, scratch))
        except Failure as failure:
            raise Failure(f"The controller cannot fetch {wanted.what}.\n{failure.problem}", failure.remedy) from None
        finally:
            remove(scratch)


def _programs(wanted: Download, depot: Depot, _scratch: Path) -> list[str]:
    architecture, channel = wanted.target.architecture, wanted.target.conda_channel
    return [
        depot.add(
            entry_name("program", name, architecture), {"file": programs.program_for(name, architecture, channel)}
        )
        for name in programs.NAMES
    ]


def _conda(wanted: Download, depot: Depot, scratch: Path) -> list[str]:
    return [conda.fetch(wanted.arguments["specs"], wanted.target, depot, scratch)]


def _checks(wanted: Download, depot: Depot, scratch: Path) -> list[str]:
    return [_for_any_python(checks_entry(wanted.target.architecture), CHECK_LIBRARIES, wanted, depot, scratch)]


def _for_any_python(entry: str, requirements: Sequence[str], wanted: Download, depot: Depot, scratch: Path) -> str:
    pins = wheels.resolve(requirements, (), OLDEST_PYTHON, wanted.target, scratch)
    return depot.name(entry, wheels.fetch(pins, OLDEST_PYTHON, wanted.target, depot, scratch))


def _toolkit(wanted: Download, depot: Depot, scratch: Path) -> list[str]:
    request, architecture = load(toolkits.ToolkitRequest, wanted.arguments), wanted.target.architecture
    if request.name == "mkl":
        return [
            _for_any_python(
                entry_name("mkl", request.version), [mkl.requirement(request.version)], wanted, depot, scratch
            )
        ]
    if not request.accept_license:
        raise toolkits.license_needed(wanted.what)
    if toolkits.tries_nvidia(request):
        try:
            files = dict(toolkits.download_from_nvidia(request, architecture, scratch))
            return [depot.add(toolkits.nvidia_entry(request, architecture), files)]
        except Unreachable:
            if request.origin == "nvidia":
                raise
    specs = toolkits.conda_specs(request)
    with contextlib.suppress(Failure):
        return [conda.fetch(specs, wanted.target, depot, scratch)]
    return [conda.fetch([spec for spec in specs if spec != toolkits.NVTX], wanted.target, depot, scratch)]


def _release(wanted: Download, depot: Depot, scratch: Path) -> list[str]:
    spec, python, location = (
        load(ReleaseSpec, wanted.arguments["spec"]),
        wanted.arguments["python"],
        wanted.arguments["wheel"],
    )
    wheel, entries = Path(location) if location else None, []
    if is_url(location):
        wheel = download(location, scratch / file_name(location), spec.wheel_sha256)
        entries.append(depot.add(entry_name("file", spec.wheel_sha256), {"file": wheel}))
    elif spec.build_key and (build := read_build(copy := Path(wanted.arguments["build_copy"]))):
        wheel = copy / build.wheel

    # Asking such a package what it needs would run its setup.py, which may import TensorFlow.
    archives = {line: found[1] for line in spec.compiled if (found := _SOURCE_ARCHIVE.fullmatch(line))}
    to_compile = sorted(map(package_name, spec.compiled))

    def resolve(*requirements: str) -> list[str]:
        lines = [*requirements, *(line for line in spec.compiled if line not in archives)]
        return with_requirements_beside(
            spec, lambda beside: wheels.resolve([*lines, *beside], spec.constraints, python, wanted.target, scratch)
        )

    if wheel:
        sets = [wheels.without(resolve(spec.main_requirement(wheel)), wheel.name.partition("-")[0])]
    elif spec.build_key:
        # The wheel is yet to be compiled. Its tree declares what it needs, and so does its official twin, if any.
        sets = [resolve(*depot.recorded(build_download_name(spec.build_key)).get("requirements", ()))]
        with contextlib.suppress(Failure):
            sets.append(wheels.without(resolve(spec.main_requirement()), spec.package))
    else:
        sets = [resolve(spec.main_requirement())]
    files = {
        name: digest
        for pins in sets
        for name, digest in wheels.fetch(pins, python, wanted.target, depot, scratch, to_compile).items()
    }
    for address in archives.values():
        address, _hash, digest = address.partition("#sha256=")
        fetch(address, path := scratch / file_name(address))
        check_digest(path, digest or sha256(path), address)
        files |= depot.digests(depot.add(entry_name("file", sha256(path), path.name), {path.name: path}))
    if spec.kind == "conda":
        for numpy in {name.split("-")[1] for name in files if name.startswith("numpy-")}:
            entries.append(conda.fetch(conda_specs(spec, numpy), wanted.target, depot, scratch))
    return [*entries, depot.name(wheels_entry(spec), files)]


_FETCH = {"programs": _programs, "conda": _conda, "checks": _checks, "toolkit": _toolkit, "release": _release}
