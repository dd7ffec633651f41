"""Resolves, while planning, the packages of each release whose wheel is yet to be compiled.

The builder tries them too, with the nodes' own indexes. So whatever cannot be judged here is passed over.
"""

from __future__ import annotations

import tempfile
from collections.abc import Collection
from pathlib import Path

from ...module_utils._base.errors import Failure
from ...module_utils._tools.requirements import NO_SOLUTION, REMEDY, Packages, placeholder, with_extras
from .._plan.downloads import Target
from .._plan.model import FindingsCollector, NodeVariant, Plan
from .._plan.releases import packages_of
from . import wheels

_IMPATIENT = {"UV_HTTP_TIMEOUT": "10", "UV_HTTP_CONNECT_TIMEOUT": "5", "UV_HTTP_RETRIES": "0"}


def check_requirements(plan: Plan, indexes: Collection[str], findings: FindingsCollector) -> None:
    """`indexes` are the controller's."""
    for build in (build for build in plan.builds if build.key in plan.to_compile):
        alike: dict[Packages, list[NodeVariant]] = {}
        for variant in build.variants:
            same_index = variant.node.downloads_via_controller or set(variant.node.survey.indexes) <= set(indexes)
            if variant.settings.pip_packages and same_index and not variant.node.base.bundle:
                alike.setdefault(packages_of(variant), []).append(variant)
        for packages, variants in alike.items():
            with (
                findings.noting(*(variant.node.name for variant in variants)),
                tempfile.TemporaryDirectory() as folder,
            ):
                _check(variants[0], packages, Path(folder))


def _check(variant: NodeVariant, packages: Packages, scratch: Path) -> None:
    source, settings = variant.inputs.source, variant.settings
    if source and source.read:
        main: object = placeholder(source.tree, settings.package, scratch)
        wanted = with_extras(main, packages.extras)
    elif settings.source or settings.source_ref or settings.patches:
        return
    else:  # upstream's tree declares what its official wheel does
        wanted = f"{with_extras(settings.package, packages.extras)}=={variant.inputs.version}"
    target = Target(*variant.node.platform[::2], settings.conda_channel)

    subject = f"{settings.package} {variant.inputs.version} on Python {variant.python}"
    problem = f"tensorflow_pip_packages does not suit {subject}."

    def fault(*requirements: str) -> str:
        try:
            wheels.resolve(requirements, packages.constraints, variant.python, target, scratch, _IMPATIENT, problem)
        except Failure as failure:
            return failure.problem
        return ""

    # If it does not resolve by itself either, the index is out of reach or lacks the official wheel.
    if NO_SOLUTION in (found := fault(wanted, *packages.pip_packages)) and not fault(wanted):
        raise Failure(found, REMEDY)
