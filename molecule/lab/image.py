"""The root filesystem that every node starts from: Debian 12 with sshd and Python, and nothing else."""

from __future__ import annotations

import hashlib
import subprocess
from pathlib import Path

from .cache import cached


def image() -> Path:
    """The image, under a name that changes with its recipe."""
    return cached("image-" + hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:8], _bootstrap)


def _bootstrap(root: Path) -> None:
    command = [
        "mmdebstrap",
        "--quiet",
        "--variant=apt",
        "--include=mount,openssh-server,python3",
        "bookworm",
        str(root),
    ]
    # In its own mount namespace, so that an interrupt leaves nothing mounted.
    subprocess.run(["unshare", "--mount", *command], check=True, stdin=subprocess.DEVNULL)
    subprocess.run(
        ["chroot", str(root), "useradd", "--create-home", "--shell=/bin/bash", "--password", "*", "scientist"],
        check=True,
    )
    no_services = root / "usr/sbin/policy-rc.d"
    no_services.write_text("#!/bin/sh\nexit 101\n")
    no_services.chmod(0o755)


def mirror() -> str:
    """The Debian mirror that the image came from."""
    return (image() / "etc/apt/sources.list").read_text().split()[1]
