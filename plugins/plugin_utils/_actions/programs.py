"""uv and micromamba for a node's architecture, obtained on the controller through its own package clients."""

from __future__ import annotations

import asyncio
import importlib.metadata
import os
import platform
import sys
from pathlib import Path
from typing import Any

from ...module_utils._base.errors import Failure
from ...module_utils._base.files import locked, staging
from ...module_utils._base.process import run
from ...module_utils._provision.installers import client_environment

_CONDA_PLATFORMS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}


def uv_for(architecture: str) -> Path:
    import uv

    _check(architecture)
    if (sys.platform, platform.machine()) == ("linux", architecture):
        return Path(uv.find_uv_bin())
    version = importlib.metadata.version("uv")
    home = _cache() / f"uv-{version}-{architecture}"
    with locked(home):
        if not home.exists():
            with staging(home) as partial:
                target = [
                    "--python",
                    sys.executable,
                    "--python-platform",
                    f"{architecture}-manylinux_2_28",
                    "--target",
                    str(partial),
                ]
                run(
                    [uv.find_uv_bin(), "pip", "install", "--quiet", "--only-binary=:all:", *target, f"uv=={version}"],
                    f"The controller cannot get uv for {architecture}.",
                    "Check that it reaches its package index.",
                    client_environment(),
                )
    return home / "bin/uv"


def micromamba_for(architecture: str, channel: str) -> Path:
    import rattler

    async def install(dest: Path) -> None:
        subdir: Any = _CONDA_PLATFORMS[architecture]
        machine = [
            rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
            for name, version in (("__glibc", "2.17"), ("__unix", "0"), ("__linux", "4"))
        ]
        gateway = rattler.Gateway(cache_dir=_cache() / "conda")
        records = await rattler.solve(
            [channel], ["micromamba>=2,<3"], gateway=gateway, platforms=[subdir, "noarch"], virtual_packages=machine
        )
        # The program is linked statically, so its dependencies are not needed.
        wanted = [record for record in records if record.name.normalized == "micromamba"]
        await rattler.install(wanted, dest, cache_dir=_cache() / "conda", show_progress=False)

    _check(architecture)
    home = _cache() / f"micromamba-{architecture}"
    with locked(home):
        if not home.exists():
            with staging(home) as partial:
                try:
                    asyncio.run(install(partial))
                except Exception as error:  # rattler's errors have no common base
                    raise Failure(
                        f"The controller cannot get micromamba from {channel}: {error}",
                        "Check that it reaches the channel, or name a mirror in tensorflow_conda_channel.",
                    ) from None
    return home / "bin/micromamba"


def _check(architecture: str) -> None:
    if architecture not in _CONDA_PLATFORMS:
        raise Failure(f"This node is {architecture}.", f"Use a node that is {' or '.join(_CONDA_PLATFORMS)}.")


def _cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tensorsmith"
