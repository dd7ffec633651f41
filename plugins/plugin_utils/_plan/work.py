"""Turns builds into each host's pending work: the arguments of the roles that are to run there."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Sequence
from typing import Any

from ...module_utils._base.records import plain
from ...module_utils._build.job import Slurm
from ...module_utils._release.instructions import TELLTALE
from ...module_utils._release.release import Spec
from .._actions.command import command_digest
from .builds import source_dir
from .maths import blas_of, mkl_request, mkl_root
from .model import Build, Node, Recipe, Wish, Work
from .toolkits import gpu_packages, homes, toolkits_for

Tuning = dict[str, dict[str, Any]]


def release_of(build: Build, wish: Wish) -> Spec:
    settings = wish.settings
    name, extras, more = gpu_packages(wish)
    return Spec(
        package=settings.package,
        version=wish.inputs.version,
        python=wish.interpreter,
        node_class=wish.node.node_class,
        build_key=build.key if build.recipe else "",
        wheel_sha256=wish.inputs.wheel.sha256 if wish.inputs.wheel else "",
        pip_packages=(*more, *settings.pip_packages),
        constraints=wish.release.pins,
        modules=settings.modules,
        requirement=(settings.origin == "pypi" and settings.distribution) or name,
        extras=extras,
        gpu=wish.gpu,
        toolkits=homes(wish.node, toolkits_for(wish.node, wish, to_build=False)),
        mkl_root=mkl_root(wish),
        kind=settings.environment,
        blas=blas_of(wish),
        xla=_xla(wish),
    )


def _xla(wish: Wish) -> str:
    if wish.settings.package != "tensorflow" or not (wish.inputs.source or wish.settings.xla):
        return ""
    return "built" if wish.xla else "omitted"


def is_default(wish: Wish) -> bool:
    """What a bare `activate` gives: the variant named default, else the first."""
    variants = wish.node.host.settings.variants
    return wish.variant == ("default" if "default" in variants else next(iter(variants)))


def newest_tuning(builds: Sequence[Build]) -> Tuning:
    """By class and build, then by profile: the latest result that any node has."""
    found: Tuning = {}
    for node in {wish.node for build in builds for wish in build.wishes}:
        for key, results in node.installed.tuning.items():
            for profile, result in results.items():
                if result.get("time", "") > found.setdefault(key, {}).get(profile, {}).get("time", ""):
                    found[key][profile] = result
    return found


def is_pending(build: Build, wish: Wish, tuning: Tuning) -> bool:
    installed, spec = wish.node.installed, release_of(build, wish)
    return (
        installed.node_class != wish.node.node_class
        or installed.live.get(wish.variant) != spec.name
        or installed.profiles.get(spec.name) != f"{wish.settings.profile} {wish.settings.allocator}"
        or any(
            result["time"] > installed.tuning.get(spec.tuning_key, {}).get(profile, {}).get("time", "")
            for profile, result in tuning.get(spec.tuning_key, {}).items()
        )
        or (is_default(wish) and installed.default != wish.variant)
        or any(name in wish.node.survey.absent_packages for name in _system_packages(wish))
        or bool(_toolkit_arguments(wish.node, wish, to_build=False))
        or installed.command != command_digest()
    )


def assign_work(builds: Sequence[Build]) -> dict[str, Work]:
    work: dict[str, Work] = collections.defaultdict(Work)
    tuning = newest_tuning(builds)
    for build in builds:
        pending = [wish for wish in build.wishes if is_pending(build, wish, tuning)]
        for wish in () if build.deferred else pending:
            work[wish.node.name].releases.append(_release_arguments(build, wish, tuning))
            _add(work[wish.node.name].deploy_toolkits, _toolkit_arguments(wish.node, wish, to_build=False))
        lacking = [wish.node for wish in pending if build.key not in wish.node.installed.wheels]
        to_compare = bool(pending and build.wishes[0].settings.like)
        if (recipe := build.recipe) and (lacking or to_compare):
            supplier = recipe.holder or recipe.builder
            own = work[supplier.name]
            if recipe.holder is None and all(each["key"] != build.key for each in own.builds):
                own.builds.append(_build_arguments(build, recipe))
                _add(own.build_toolkits, _toolkit_arguments(recipe.builder, build.wishes[0], to_build=True))
            export = {"src": f"{supplier.store}/{build.key}", "dest": transit(build)}
            if not build.deferred and (to_compare or any(node is not supplier for node in lacking)):
                _add(own.exports, [export])
    return dict(work)


def _add(items: list[dict[str, Any]], more: list[dict[str, Any]]) -> None:
    items += [item for item in more if item not in items]


def _system_packages(wish: Wish) -> list[str]:
    return [*wish.settings.system_packages, *wish.driver_packages]


def _toolkit_arguments(node: Node, wish: Wish, to_build: bool) -> list[dict[str, Any]]:
    """For each toolkit that is still to be installed on the node."""
    requests = toolkits_for(node, wish, to_build)
    pending = [
        {
            **plain(requests[name]),
            "archives": list(getattr(wish.settings, f"{name}_archives")),
            "prefix": node.prefix,
            "conda_channel": wish.settings.conda_channel,
        }
        for name, home in homes(node, requests).items()
        if not requests[name].path and home not in node.installed.toolkits
    ]
    if (
        wish.settings.mkl
        and not to_build
        and not mkl_request(wish).path
        and mkl_root(wish) not in node.installed.toolkits
    ):
        pending.append({"name": "mkl", "prefix": node.prefix, "version": mkl_request(wish).version})
    return pending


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
        "system_packages": _system_packages(wish),
        "gpu": plain(wish.gpu) or {},
        "conda_channel": wish.settings.conda_channel,
    }


def _build_arguments(build: Build, recipe: Recipe) -> dict[str, Any]:
    wish, builder, compiler = build.wishes[0], recipe.builder, recipe.compiler
    settings, source = wish.settings, wish.inputs.source
    assert source is not None
    software, own = builder.software(settings.modules), builder.settings_for(wish.variant)
    present = any(each.path == compiler.path for each in software.compilers)
    in_image = bool(recipe.container) and compiler.origin != "conda-forge"
    return {
        "key": build.key,
        "container": recipe.container,
        "prefix": builder.prefix,
        "conda_channel": settings.conda_channel,
        "modules": list(settings.modules),
        "toolchain": {
            "compiler": "none"
            if compiler.origin == "hermetic" or in_image
            else compiler.path
            if present and not recipe.container
            else compiler.family,
            "version": compiler.version,
            "origin": "conda-forge" if compiler.origin == "conda-forge" else "auto",
            "glibc": recipe.glibc_headers,
            "packages": [] if recipe.container else list(builder.settings_for(wish.variant).system_packages),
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
            "python": wish.interpreter
            if not recipe.container and any(each.path == wish.interpreter for each in software.pythons)
            else wish.python,
            "constraints": list(wish.release.pins),
        },
        "bazel": {
            "version": builder.path(settings.bazel)
            if settings.bazel.startswith(("/", "~"))
            else settings.bazel and recipe.setup.bazel,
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
        "offline": settings.bazel_offline,
    }
