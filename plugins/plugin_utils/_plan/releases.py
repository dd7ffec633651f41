"""The release that a wish comes to, and whether its node has it."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

from ...module_utils._base.records import plain
from ...module_utils._provision.requirements import Packages
from ...module_utils._release.release import NAME, Spec
from .command import command_digest
from .maths import blas_of, mkl_request, mkl_root
from .model import Build, Node, Wish
from .toolkits import gpu_packages, homes, toolkits_for

Tuning = dict[str, dict[str, Any]]


def release_of(build: Build, wish: Wish) -> Spec:
    settings = wish.settings
    name, extras, more = gpu_packages(wish)
    spec = Spec(
        package=settings.package,
        version=wish.inputs.version,
        python=wish.interpreter,
        node_class=wish.node.node_class,
        build_key=build.key if build.recipe else "",
        wheel_sha256=wish.inputs.wheel.sha256 if wish.inputs.wheel else "",
        pip_packages=(*more, *settings.pip_packages),
        constraints=wish.pins,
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
    return dataclasses.replace(spec, revision=_revision(spec.base_name, wish.node))


def packages_of(wish: Wish) -> Packages:
    _name, extras, more = gpu_packages(wish)
    return Packages((*more, *wish.settings.pip_packages), wish.pins, extras, wish.settings.environment)


def _revision(base_name: str, node: Node) -> int:
    """The node's latest of that release, or the next one if that is damaged."""
    named = (parts for parts in map(NAME.fullmatch, node.installed.releases) if parts and parts["base"] == base_name)
    number, name = max(((int(parts["revision"] or 0), parts[0]) for parts in named), default=(0, ""))
    return max(number, 1) + 1 if name in node.installed.damaged else number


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


def is_unproven(build: Build, wish: Wish) -> bool:
    """Whether the release has yet to be seen working on this node."""
    installed, name = wish.node.installed, release_of(build, wish).name
    return (
        installed.node_class != wish.node.node_class
        or installed.live.get(wish.variant) != name
        or name in installed.unchecked
        or any(package in wish.node.survey.absent_packages for package in system_packages(wish))
    )


def is_pending(build: Build, wish: Wish, tuning: Tuning) -> bool:
    installed, spec = wish.node.installed, release_of(build, wish)
    return (
        is_unproven(build, wish)
        or installed.profiles.get(spec.name) != f"{wish.settings.profile} {wish.settings.allocator}"
        or any(
            result["time"] > installed.tuning.get(spec.tuning_key, {}).get(profile, {}).get("time", "")
            for profile, result in tuning.get(spec.tuning_key, {}).items()
        )
        or (is_default(wish) and installed.default != wish.variant)
        or installed.published != (wish.settings.modulefiles and wish.node.path(wish.settings.modulefiles))
        or bool(toolkit_arguments(wish.node, wish, to_build=False))
        or installed.command != command_digest()
    )


def system_packages(wish: Wish) -> list[str]:
    return [*wish.settings.system_packages, *wish.driver_packages]


def toolkit_arguments(node: Node, wish: Wish, to_build: bool, even_present: bool = False) -> list[dict[str, Any]]:
    """For each toolkit that is still to be installed on the node."""
    present = () if even_present else node.installed.toolkits
    requests = toolkits_for(node, wish, to_build)
    pending = [
        {
            **plain(requests[name]),
            "archives": list(getattr(wish.settings, f"{name}_archives")),
            "prefix": node.prefix,
            "conda_channel": wish.settings.conda_channel,
        }
        for name, home in homes(node, requests).items()
        if not requests[name].path and home not in present
    ]
    if wish.settings.mkl and not to_build and not mkl_request(wish).path and mkl_root(wish) not in present:
        pending.append({"name": "mkl", "prefix": node.prefix, "version": mkl_request(wish).version})
    return pending
