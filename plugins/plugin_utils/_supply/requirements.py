"""Resolves, while planning, the packages of each release whose wheel is yet to be compiled.

The builder tries them too, with the nodes' own indexes. So whatever cannot be judged here is passed over.
"""

from __future__ import annotations

import tempfile
from collections.abc import Collection
from pathlib import Path

from ...module_utils._base.errors import Failure
from ...module_utils._provision.requirements import NO_SOLUTION, REMEDY, Packages, placeholder, with_extras
from .._plan.model import Plan, Wish
from .._plan.needs import Target
from .._plan.releases import packages_of
from . import wheels

_IMPATIENT = {"UV_HTTP_TIMEOUT": "10", "UV_HTTP_CONNECT_TIMEOUT": "5", "UV_HTTP_RETRIES": "0"}


def check_requirements(plan: Plan, indexes: Collection[str]) -> None:
    """`indexes` are the controller's."""
    to_compile = {each["key"] for work in plan.work.values() for each in work.builds}
    for build in (build for build in plan.builds if build.key in to_compile):
        alike: dict[Packages, list[Wish]] = {}
        for wish in build.wishes:
            same_index = wish.node.fed or set(wish.node.survey.indexes) <= set(indexes)
            if wish.settings.pip_packages and same_index and not wish.node.base.bundle:
                alike.setdefault(packages_of(wish), []).append(wish)
        for packages, wishes in alike.items():
            with plan.findings.noting(*(wish.node.name for wish in wishes)), tempfile.TemporaryDirectory() as folder:
                _check(wishes[0], packages, Path(folder))


def _check(wish: Wish, packages: Packages, scratch: Path) -> None:
    source, settings = wish.inputs.source, wish.settings
    if source and source.read:
        main: object = placeholder(source.tree, settings.package, scratch)
        wanted = with_extras(main, packages.extras)
    elif settings.source or settings.source_ref or settings.patches:
        return
    else:  # upstream's tree declares what its official wheel does
        wanted = f"{with_extras(settings.package, packages.extras)}=={wish.inputs.version}"
    target = Target(*wish.node.platform[::2], settings.conda_channel)

    def fault(*requirements: str) -> str:
        try:
            wheels.resolve(requirements, packages.constraints, wish.python, target, scratch, _IMPATIENT)
        except Failure as failure:
            return failure.problem
        return ""

    # If it does not resolve by itself either, the index is out of reach or lacks the official wheel.
    if NO_SOLUTION in (said := fault(wanted, *packages.pip_packages)) and not fault(wanted):
        subject = f"{settings.package} {wish.inputs.version} on Python {wish.python}"
        raise Failure(f"tensorflow_pip_packages does not suit {subject}.\n{said.partition(chr(10))[2]}", REMEDY)
