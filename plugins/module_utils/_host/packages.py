"""The distribution's packages. Its own command is called, since Ansible's modules need Python bindings."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from .._base.errors import Failure
from .._base.process import attempt, clean_environment, run
from .distributions import System


def absent(system: System, names: Iterable[str]) -> list[str]:
    family = system.family

    def installed(name: str) -> bool:
        if family is None:
            return False
        done = attempt([*family.query, name])
        return done.returncode == 0 and family.installed_mark in done.stdout

    return [name for name in dict.fromkeys(names) if not installed(name)]


def can_install(system: System) -> bool:
    return system.family is not None and os.geteuid() == 0


def install(system: System, names: Sequence[str]) -> None:
    if not names:
        return
    listed = ", ".join(names)
    if system.family is None or not can_install(system):
        raise Failure(f"This user cannot install the packages {listed}.", "Install them, or run with --become.")
    env = {**clean_environment(), "PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "DEBIAN_FRONTEND": "noninteractive"}
    if system.family.refresh:
        attempt(system.family.refresh, env)  # one dead repository must not stop an install from the others
    run(
        [*system.family.install, *names],
        f"The package manager could not install {listed}.",
        "Check the names and the node's package repositories.",
        env,
    )
