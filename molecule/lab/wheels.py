"""Wheels from the Python index, as files."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

import uv

from .cache import cached


def official_wheel(requirement: str, python: str) -> Path:
    def download(folder: Path) -> None:
        pip = [uv.find_uv_bin(), "tool", "run", "--quiet", "--python", sys.executable, "pip"]
        platforms = [f"--platform=manylinux{kind}_x86_64" for kind in ("2010", "2014", "_2_27")]
        wanted = ["--no-deps", "--no-cache-dir", "--only-binary=:all:", f"--python-version={python}", *platforms]
        subprocess.run([*pip, "download", "--quiet", *wanted, f"--dest={folder}", requirement], check=True)

    return next(cached(f"wheel-{requirement}-{python}", download).glob("*.whl"))
