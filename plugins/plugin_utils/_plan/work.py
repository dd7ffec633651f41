"""Turns builds into each host's pending work: the arguments of the roles that are to run there."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ...module_utils._base.records import plain
from ...module_utils._build.job import Slurm
from ...module_utils._provision.compilers import Compiler
from ...module_utils._provision.requirements import Packages
from ...module_utils._release.instructions import TELLTALE
from .model import Build, Node, Recipe, Wish, Work
from .recipes import source_dir
from .releases import (
    Tuning,
    is_default,
    is_pending,
    is_unproven,
    newest_tuning,
    packages_of,
    release_of,
    system_packages,
    toolkit_arguments,
)
from .toolkits import homes, toolkits_for


def assign_work(
    builds: Sequence[Build], leaders: Mapping[Node, Node], shared: Collection[Node], now: str
) -> tuple[dict[str, Work], set[tuple[str, str]]]:
    """The work by host, and the hosts and variants that are pending. `now` marks what goes live for the first time."""
    work: dict[str, Work] = collections.defaultdict(Work)
    tuning, behind = newest_tuning(builds), set()
    changes = {name: time for node in leaders for name, time in node.installed.changes.items()}
    for build in builds:
        pending = [wish for wish in build.wishes if is_pending(build, wish, tuning)]
        behind |= {(wish.node.name, wish.variant) for wish in pending if not build.deferred}
        to_act = {leaders[wish.node] for wish in pending}
        installing = [wish for wish in build.wishes if wish.node in to_act]
        for wish in () if build.deferred else installing:
            own, spec = work[wish.node.name], release_of(build, wish)
            own.hostname = wish.node.survey.hostname
            more = {"shared": wish.node in shared, "change": changes.get(spec.name, now)}
            own.releases.append({**_release_arguments(build, wish, tuning), **more})
            _add(own.deploy_toolkits, toolkit_arguments(wish.node, wish, to_build=False))
        for wish in () if build.deferred else pending:
            if leaders[wish.node] is not wish.node and is_unproven(build, wish):
                work[leaders[wish.node].name].followers[wish.node.name] = wish.node.survey.hostname
                work[wish.node.name].checks.append(check_arguments(build, wish))
        if build.recipe:
            _assign_build(build, build.recipe, [wish.node for wish in installing], work)
    return dict(work), behind


def _assign_build(build: Build, recipe: Recipe, installers: Sequence[Node], work: dict[str, Work]) -> None:
    supplier = recipe.holder or recipe.builder
    lacking = [node for node in installers if build.key not in node.installed.wheels]
    # The controller reads the wheel to compare it with its model, or to fetch its dependencies.
    to_read = bool(installers and build.wishes[0].settings.like) or any(
        node.base.downloads == "controller" or (node.base.downloads == "auto" and len(installers) > 1)
        for node in installers
    )
    if lacking and recipe.holder is None and all(each["key"] != build.key for each in work[supplier.name].builds):
        work[supplier.name].builds.append(build_arguments(build, recipe))
        _add(work[supplier.name].build_toolkits, toolkit_arguments(supplier, build.wishes[0], to_build=True))
    elsewhere = any(node.volume(node.store) != supplier.volume(supplier.store) for node in lacking)
    if not build.deferred and (to_read or elsewhere):
        _add(work[supplier.name].exports, [{"src": f"{supplier.store}/{build.key}", "dest": transit(build)}])


def check_arguments(build: Build, wish: Wish) -> dict[str, Any]:
    return {
        "prefix": wish.node.prefix,
        "release": release_of(build, wish).name,
        "system_packages": system_packages(wish),
    }


def _add(items: list[dict[str, Any]], more: list[dict[str, Any]]) -> None:
    items += [item for item in more if item not in items]


def transit(build: Build) -> str:
    return f"{build.wishes[0].settings.report_dir}/wheels/{build.key}"


def _release_arguments(build: Build, wish: Wish, tuning: Tuning) -> dict[str, Any]:
    compiled_for = build.recipe.compiled_for.features if build.recipe else frozenset()
    return {
        **plain(release_of(build, wish)),
        "prefix": wish.node.prefix,
        "store": wish.node.store,
        "variant": wish.variant,
        "default": is_default(wish),
        "profile": wish.settings.profile,
        "allocator": wish.settings.allocator,
        "tuning": tuning.get(release_of(build, wish).tuning_key, {}),
        "wheel": wish.settings.wheel if wish.inputs.wheel else "",
        "build_copy": transit(build) if build.recipe else "",
        "instruction_sets": [name for name in TELLTALE if name in compiled_for],
        "class_flags": [*sorted(wish.node.cpu.features - {"sse3"}), *wish.node.gpu_marks],  # Linux has no "sse3"
        "system_packages": system_packages(wish),
        "modulefiles": wish.settings.modulefiles and wish.node.path(wish.settings.modulefiles),
        "module_refresh": list(wish.settings.module_refresh),
        "gpu": plain(wish.gpu) or {},
        "conda_channel": wish.settings.conda_channel,
    }


def release_packages(build: Build, builder: Node) -> list[Packages]:
    """For the builder to try, or the controller for it. It cannot judge packages of an index that it does not use."""
    known = set(builder.survey.indexes)
    found = (
        packages_of(wish)
        if builder.fed or known >= set(wish.node.survey.indexes)
        else dataclasses.replace(packages_of(wish), pip_packages=())
        for wish in build.wishes
    )
    return list(dict.fromkeys(found))


def build_arguments(build: Build, recipe: Recipe) -> dict[str, Any]:
    wish, builder, compiler = build.wishes[0], recipe.builder, recipe.compiler
    settings, source = wish.settings, wish.inputs.source
    if source is None:
        raise ValueError("Only a source build has a recipe.")
    software, own = builder.software(settings.modules), builder.settings_for(wish.variant)
    has_python = not recipe.container and any(each.path == wish.interpreter for each in software.pythons)
    named_bazel = settings.bazel.startswith(("/", "~"))
    return {
        "key": build.key,
        "releases": [] if builder.fed else plain(release_packages(build, builder)),
        "container": recipe.container,
        "prefix": builder.prefix,
        "conda_channel": settings.conda_channel,
        "modules": list(settings.modules),
        "toolchain": {
            "compiler": _compiler_to_provide(recipe, software.compilers),
            "version": compiler.version,
            "origin": "conda-forge" if compiler.origin == "conda-forge" else "auto",
            "glibc": recipe.glibc_headers,
            "packages": [] if recipe.container else list(own.system_packages),
        },
        "source": {
            "dest": source_dir(builder, build.key),
            "cache": f"{builder.build_dir}/sources",
            "location": source.location,
            "sha256": source.sha256,
            "ref": source.ref,
            "version": wish.inputs.version,
            "patches": list(settings.patches),
            "fixes": list(wish.release.fixes_for(wish.python)),
            "repositories": dict(settings.repository_overrides),
        },
        "python": {
            "python": wish.interpreter if has_python else wish.python,
            "constraints": list(wish.release.pins),
        },
        "bazel": {
            "version": builder.path(settings.bazel) if named_bazel else settings.bazel and recipe.setup.bazel,
            "origin": settings.bazel_origin,
            "mirror": settings.bazel_mirror,
            "sha256": settings.bazel_sha256,
        },
        "work_dir": f"{builder.build_dir}/{build.key}",
        "toolkits": homes(builder, toolkits_for(builder, wish, to_build=True)),
        # The builder reads these two off the toolkits.
        "options": {
            name: value for name, value in plain(recipe.options).items() if name not in ("tensorrt_version", "sycl")
        },
        # Unless they are set, these follow the machine that compiles, which under Slurm is another.
        "jobs": own.bazel_jobs,
        "memory_mib": own.bazel_memory,
        "heap_mib": own.bazel_heap,
        "store": builder.store,
        "cache_dir": recipe.setup.cache_dir,
        "cache_mib": own.cache_size,
        "wait": settings.wait,
        "executor": own.executor,
        "slurm": {field.name: plain(getattr(own, f"slurm_{field.name}")) for field in dataclasses.fields(Slurm)},
        "fed": builder.fed,
        "offline": settings.bazel_offline,
    }


def _compiler_to_provide(recipe: Recipe, on_builder: Sequence[Compiler]) -> str:
    """As the role toolchain takes it: none where Bazel or the image brings one, else a path or a family."""
    compiler = recipe.compiler
    if compiler.origin == "hermetic" or (recipe.container and compiler.origin != "conda-forge"):
        return "none"
    present = not recipe.container and any(each.path == compiler.path for each in on_builder)
    return compiler.path if present else compiler.family
