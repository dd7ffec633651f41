"""The root filesystem that every node starts from: Debian 12 with sshd and Python, and nothing else."""

from __future__ import annotations

import hashlib
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .cache import cached

RECIPE = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:8]


def image() -> Path:
    """The image, under a name that changes with its recipe."""
    return cached(f"image-{RECIPE}", bootstrap)


def bootstrap(root: Path, before: Sequence[str] = (), options: Sequence[str] = ()) -> None:
    """`before` starts each command, and `options` are for mmdebstrap."""
    command = ["mmdebstrap", "--quiet", "--variant=apt", "--include=mount,openssh-server,python3", *options]
    # In its own mount namespace, so that an interrupt leaves nothing mounted.
    subprocess.run([*before, "unshare", "--mount", *command, "bookworm", root], check=True, stdin=subprocess.DEVNULL)
    user = ["useradd", "--create-home", "--shell=/bin/bash", "--password", "*", "scientist"]
    subprocess.run([*before, "chroot", root, *user], check=True)
    no_services = root / "usr/sbin/policy-rc.d"
    no_services.write_text("#!/bin/sh\nexit 101\n")
    no_services.chmod(0o755)


def mirror() -> str:
    """The Debian mirror that the image came from."""
    return (image() / "etc/apt/sources.list").read_text().split()[1]
