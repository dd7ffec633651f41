"""Real programs that the tests run on this machine, or copy to a node."""

from __future__ import annotations

import subprocess
import tarfile
from pathlib import Path

from .cache import cached


def official_bazel(version: str) -> Path:
    """The Bazel team publishes a few of its old binaries as npm packages."""

    def download(folder: Path) -> None:
        command = ["npm", "pack", "--silent", f"@bazel/bazel-linux_x64@{version}"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        with tarfile.open(next(folder.glob("*.tgz"))) as archive:
            archive.extract(f"package/bazel-{version}-linux-x86_64", folder, filter="data")

    return cached(f"bazel-{version}", download) / f"package/bazel-{version}-linux-x86_64"
