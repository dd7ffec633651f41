"""All that one build would download. Only Bazel knows its share, so the build is set up on the controller."""

from __future__ import annotations

import platform
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...module_utils._base.context import Offer, Outcome
from ...module_utils._base.depot import entry_name
from ...module_utils._base.download import Unreachable, download, is_url
from ...module_utils._base.errors import Failure
from ...module_utils._base.files import sha256
from ...module_utils._base.folders import pack
from ...module_utils._base.process import SYSTEM_PATH, clean_environment
from ...module_utils._base.records import load
from ...module_utils._build import workspace
from ...module_utils._build.configure import configure
from ...module_utils._build.repositories import repositories_entry
from ...module_utils._source import prepare as sources
from ...module_utils._source.origin import is_git
from ...module_utils._source.tree import Tree, read_folder
from ...module_utils._tools import bazel, python_env, toolchain
from ...module_utils._tools import toolkit as toolkits
from ...module_utils._tools.installers import Installers
from ...module_utils._tools.requirements import Packages, placeholder, with_extras
from .._plan.downloads import Download
from . import conda, wheels
from .depot import Depot
from .here import run_here
from .repositories import fetch_repositories
from .sources import digested, packed


@dataclass(frozen=True)
class _Bench:
    need: Download
    depot: Depot
    scratch: Path

    def run(self, work: Callable[[Installers], Outcome], supply: Callable[[str], Path | None] | None = None) -> Any:
        offer = Offer(self.depot.all_entries())

        def find(name: str) -> Path | None:
            return self.depot.packed(name) if name in offer.names else supply and supply(name)

        return run_here(work, self.scratch / "prefix", self.need.target.conda_channel, offer, find).values


def fetch_build(need: Download, depot: Depot, scratch: Path) -> None:
    build, bench = need.arguments, _Bench(need, depot, scratch)
    if platform.machine() != need.target.architecture:
        raise Failure(
            f"Bazel downloads for the machine that it runs on, and the controller is not {need.target.architecture}.",
            "Make the bundle on a connected machine of that architecture.",
        )
    tools = bench.run(lambda here: toolchain.provide(_toolchain(build), here))
    source, entries = _source(bench, tools["path"])
    tree = read_folder(Path(source["source"]))
    _resolve_releases(bench, tree)
    request, more = _bazel(bench, source["source"])
    entries += [*more, _python_packages(bench, tree)]
    python = python_env.PythonRequest(
        build["python_version"], source["source"], build["options"]["package"], tuple(build["python"]["constraints"])
    )
    arguments = {
        "source": source["source"],
        "bazel": bench.run(lambda here: bazel.provide(request, here))["bazel"],
        "python": bench.run(lambda here: python_env.provide(python, here))["python"],
        "compiler": tools["compiler"].path if tools["compiler"] else "",
        "path": tools["path"],
        "options": build["options"],
        "toolkits": build["toolkits"] | {each["name"]: _toolkit(bench, each) for each in build["to_install"]},
        "work_dir": str(scratch / "work"),
    }
    place = load(workspace.WorkspaceRequest, arguments)
    bench.run(lambda here: configure(place, here.context))
    cache = depot.root / "bazel" / build["key"]  # kept, so that a fetch that fails loses nothing
    files = fetch_repositories(workspace.open_workspace(place), source["repositories"], cache, build["offline"])
    entries.append(depot.add(repositories_entry(build["key"]), files))
    lite = build["options"]["package"] == "tflite_runtime"
    depot.record(need.name, entries, requirements=(tree.lite_requirements or ("numpy",)) if lite else tree.requirements)


def _resolve_releases(bench: _Bench, tree: Tree) -> None:
    """A builder that downloads via the controller has no index to try the wheel's requirements on."""
    build = bench.need.arguments
    wheel = placeholder(tree, build["options"]["package"], bench.scratch)
    for each in (load(Packages, release) for release in build["releases"]):
        wanted = [with_extras(wheel, each.extras), *each.pip_packages]
        wheels.resolve(wanted, each.constraints, build["python_version"], bench.need.target, bench.scratch)


def _toolchain(build: dict[str, Any]) -> toolchain.ToolchainRequest:
    """The builder's kind of compiler, as that decides which toolchains Bazel downloads."""
    compiler = build["compiler"]
    family = "none" if compiler["origin"] == "hermetic" else compiler["family"]
    return toolchain.ToolchainRequest(family, compiler["version"], libcxx=build["options"]["libcxx"])


def _source(bench: _Bench, path: list[str]) -> tuple[Any, list[str]]:
    given = {**bench.need.arguments["source"], "dest": str(bench.scratch / "source"), "cache": "", "path": path}
    request = load(sources.SourceRequest, digested(dict(given)))
    entry, archive = entry_name("file", sources.remote_identity(request)), bench.scratch / "archive"
    git = is_git(request.location, request.ref)
    remote = git or is_url(request.location)
    if remote and not bench.depot.digests(entry):
        if git:
            (checkout := bench.scratch / "checkout").mkdir()
            sources.checkout(request, checkout, {**clean_environment(), "PATH": ":".join([*path, SYSTEM_PATH])})
            pack({"source": checkout}, archive)
        else:
            download(request.location, archive, request.sha256)
        bench.depot.add(entry, {"file": archive})
    found = bench.run(
        lambda here: sources.prepare(request, here.context), lambda name: packed(name, given, bench.scratch)
    )
    return found, [entry] * remote


def _bazel(bench: _Bench, source: str) -> tuple[bazel.BazelRequest, list[str]]:
    """The entries, and the request that gives the controller the very Bazel that the builder will get from them."""
    given, target = bench.need.arguments["bazel"], bench.need.target
    request = load(
        bazel.BazelRequest, {**given, "source": source, "version": "" if "/" in given["version"] else given["version"]}
    )
    accepted, version = bazel.wanted(request, request.version)

    def release_file(name: str) -> str:
        entry = entry_name("file", name)
        if not bench.depot.digests(entry):
            bench.depot.add(entry, {"file": bazel.download_release(request, version, name, bench.scratch / name)})
        return entry

    if request.origin == "source":
        jdk = conda.fetch([f"openjdk={bazel.jdk_for(version)}"], target, bench.depot, bench.scratch)
        return replace(request, origin="auto", sha256=""), [jdk, release_file(f"bazel-{version}-dist.zip")]
    if request.origin != "conda-forge":
        try:
            return replace(request, origin="binary"), [release_file(bazel.binary_name(version, target.architecture))]
        except Unreachable:
            if request.origin == "binary":
                raise
    entry = conda.fetch(bazel.conda_specs(accepted), target, bench.depot, bench.scratch)
    return replace(request, origin="conda-forge"), [entry]


def _python_packages(bench: _Bench, tree: Tree) -> str:
    build, target = bench.need.arguments, bench.need.target
    version, constraints = build["python_version"], build["python"]["constraints"]
    requirements = python_env.build_requirements(tree, build["options"]["package"])
    entry = python_env.build_entry(version, requirements, constraints, target.architecture)
    if not bench.depot.digests(entry):
        pins = wheels.resolve(requirements, constraints, version, target, bench.scratch)
        bench.depot.name(entry, wheels.fetch(pins, version, target, bench.depot, bench.scratch))
    return entry


def _toolkit(bench: _Bench, given: dict[str, Any]) -> str:
    files = {sha256(Path(path)): Path(path) for path in given["archives"]}
    archives = [{"name": path.name, "sha256": digest} for digest, path in files.items()]
    request = load(toolkits.ToolkitRequest, {**given, "archives": archives})
    found = bench.run(
        lambda here: toolkits.provide(request, here), lambda name: files.get(name.removeprefix("archive-"))
    )
    return str(found["path"])
