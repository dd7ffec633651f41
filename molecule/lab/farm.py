"""The programs of a build farm: BuildGrid's server, and BuildBox for its workers.

`python/`    conda-forge's Python 3.12, with BuildGrid from the Python index
`buildbox/`  Debian sid's BuildBox, with its libraries
`bin/`       scripts that start those programs from wherever this folder is
"""

from __future__ import annotations

import asyncio
import hashlib
import subprocess
import tempfile
from pathlib import Path

import rattler
import uv

from .cache import cached
from .debian import Archive

BUILDGRID = "buildgrid[database]==0.8.16"
_SERVER = 'exec "$here/python/bin/python3" -c "from buildgrid.server.app import cli; cli()" "$@"'
_THROUGH_SIDS_LOADER = (
    'libraries="$here/buildbox/usr/lib/x86_64-linux-gnu"\n'
    'exec "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" "$here/buildbox/usr/bin/${0##*/}" "$@"'
)


def farm() -> Path:
    """The programs, under a name that changes with their recipe."""
    return cached("farm-" + hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:8], _make)


def _make(out: Path) -> None:
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        Archive(Path(scratch), "sid").unpack_with_dependencies("buildbox", out / "buildbox")
        asyncio.run(_install_python(out / "python", Path(scratch, "conda")))
    install = [uv.find_uv_bin(), "pip", "install", "--quiet", "--no-cache", "--python", str(out / "python/bin/python3")]
    subprocess.run([*install, BUILDGRID], check=True)

    (out / "bin").mkdir()
    workers_programs = ("buildbox-casd", "buildbox-worker", "buildbox-run-hosttools")
    for name, lines in {"bgd": _SERVER, **dict.fromkeys(workers_programs, _THROUGH_SIDS_LOADER)}.items():
        script = out / "bin" / name
        script.write_text(f'#!/bin/sh\nhere=$(dirname "$0")/..\n{lines}\n')
        script.chmod(0o755)


async def _install_python(prefix: Path, cache: Path) -> None:
    records = await rattler.solve(["conda-forge"], ["python=3.12"], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, cache_dir=cache, show_progress=False)
