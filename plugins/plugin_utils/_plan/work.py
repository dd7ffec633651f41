"""Turns builds into each host's pending work: the arguments of the roles that are to run there."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ...module_utils._base.records import plain
from ...module_utils._host.slurm_client import Slurm
from ...module_utils._release.instructions import TELLTALE
from ...module_utils._tools.compilers import Compiler
from ...module_utils._tools.requirements import Packages
from .model import Build, Node, NodeVariant, Recipe, Work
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
        pending = [variant for variant in build.variants if is_pending(build, variant, tuning)]
        behind |= {(variant.node.name, variant.name) for variant in pending if not build.deferred}
        to_act = {leaders[variant.node] for variant in pending}
        installing = [variant for variant in build.variants if variant.node in to_act]
        for variant in () if build.deferred else installing:
            own, spec = work[variant.node.name], release_of(build, variant)
            own.hostname = variant.node.survey.hostname
            more = {"shared": variant.node in shared, "change": changes.get(spec.name, now)}
            own.releases.append({**_release_arguments(build, variant, tuning), **more})
            _add(own.deploy_toolkits, toolkit_arguments(variant.node, variant, to_build=False))
        for variant in () if build.deferred else pending:
            if leaders[variant.node] is not variant.node and is_unproven(build, variant):
                work[leaders[variant.node].name].followers[variant.node.name] = variant.node.survey.hostname
                work[variant.node.name].checks.append(check_arguments(build, variant))
        if build.recipe:
            _assign_build(build, build.recipe, [variant.node for variant in installing], work)
    return dict(work), behind


def _assign_build(build: Build, recipe: Recipe, installers: Sequence[Node], work: dict[str, Work]) -> None:
    supplier = recipe.holder or recipe.builder
    lacking = [node for node in installers if build.key not in node.installed.wheels]
    # The controller reads the wheel to compare it with its model, or to fetch its dependencies.
    to_read = bool(installers and build.variants[0].settings.like) or any(
        node.base.downloads == "controller" or (node.base.downloads == "auto" and len(installers) > 1)
        for node in installers
    )
    if lacking and recipe.holder is None and all(each["key"] != build.key for each in work[supplier.name].builds):
        work[supplier.name].builds.append(build_arguments(build, recipe))
        _add(work[supplier.name].build_toolkits, toolkit_arguments(supplier, build.variants[0], to_build=True))
    elsewhere = any(node.volume(node.store) != supplier.volume(supplier.store) for node in lacking)
    if not build.deferred and (to_read or elsewhere):
        _add(work[supplier.name].exports, [{"src": f"{supplier.store}/{build.key}", "dest": transit(build)}])


def check_arguments(build: Build, variant: NodeVariant) -> dict[str, Any]:
    return {
        "prefix": variant.node.prefix,
        "release": release_of(build, variant).name,
        "system_packages": system_packages(variant),
    }


def _add(items: list[dict[str, Any]], more: list[dict[str, Any]]) -> None:
    items += [item for item in more if item not in items]


def transit(build: Build) -> str:
    return f"{build.variants[0].settings.report_dir}/wheels/{build.key}"


def _release_arguments(build: Build, variant: NodeVariant, tuning: Tuning) -> dict[str, Any]:
    compiled_for = build.recipe.compiled_for.features if build.recipe else frozenset()
    return {
        **plain(release_of(build, variant)),
        "prefix": variant.node.prefix,
        "store": variant.node.store,
        "variant": variant.name,
        "default": is_default(variant),
        "profile": variant.settings.profile,
        "allocator": variant.settings.allocator,
        "tuning": tuning.get(release_of(build, variant).tuning_key, {}),
        "wheel": variant.settings.wheel if variant.inputs.wheel else "",
        "build_copy": transit(build) if build.recipe else "",
        "instruction_sets": [name for name in TELLTALE if name in compiled_for],
        "class_flags": [*sorted(variant.node.cpu.features - {"sse3"}), *variant.node.gpu_marks],  # Linux has no "sse3"
        "system_packages": system_packages(variant),
        "modulefiles": variant.settings.modulefiles and variant.node.path(variant.settings.modulefiles),
        "module_refresh": list(variant.settings.module_refresh),
        "gpu": plain(variant.gpu) or {},
        "conda_channel": variant.settings.conda_channel,
    }


def release_packages(build: Build, builder: Node) -> list[Packages]:
    """For the builder to try, or the controller for it. It cannot judge packages of an index that it does not use."""
    known = set(builder.survey.indexes)
    found = (
        packages_of(variant)
        if builder.downloads_via_controller or known >= set(variant.node.survey.indexes)
        else dataclasses.replace(packages_of(variant), pip_packages=())
        for variant in build.variants
    )
    return list(dict.fromkeys(found))


def build_arguments(build: Build, recipe: Recipe) -> dict[str, Any]:
    variant, builder, compiler = build.variants[0], recipe.builder, recipe.compiler
    settings, source = variant.settings, variant.inputs.source
    if source is None:
        raise ValueError("Only a source build has a recipe.")
    software, own = builder.software(settings.modules), builder.settings_for(variant.name)
    has_python = not recipe.container and any(each.path == variant.interpreter for each in software.pythons)
    named_bazel = settings.bazel.startswith(("/", "~"))
    return {
        "key": build.key,
        "releases": [] if builder.downloads_via_controller else plain(release_packages(build, builder)),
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
            "version": variant.inputs.version,
            "patches": list(settings.patches),
            "fixes": list(variant.release.fixes_for(variant.python)),
            "repositories": dict(settings.repository_overrides),
        },
        "python": {
            "python": variant.interpreter if has_python else variant.python,
            "constraints": list(variant.release.pins),
        },
        "bazel": {
            "version": builder.path(settings.bazel) if named_bazel else settings.bazel and recipe.setup.bazel,
            "origin": settings.bazel_origin,
            "mirror": settings.bazel_mirror,
            "sha256": settings.bazel_sha256,
        },
        "work_dir": f"{builder.build_dir}/{build.key}",
        "toolkits": homes(builder, toolkits_for(builder, variant, to_build=True)),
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
        "fed": builder.downloads_via_controller,
        "offline": settings.bazel_offline,
    }


def _compiler_to_provide(recipe: Recipe, on_builder: Sequence[Compiler]) -> str:
    """As the role toolchain takes it: none where Bazel or the image brings one, else a path or a family."""
    compiler = recipe.compiler
    if compiler.origin == "hermetic" or (recipe.container and compiler.origin != "conda-forge"):
        return "none"
    present = not recipe.container and any(each.path == compiler.path for each in on_builder)
    return compiler.path if present else compiler.family
