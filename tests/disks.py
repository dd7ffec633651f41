"""A small real filesystem that a test can fill."""

import contextlib
import functools
import os
import subprocess


@functools.cache
def can_mount():
    return os.geteuid() == 0 and subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode == 0


@contextlib.contextmanager
def small_disk(folder):
    folder.mkdir(exist_ok=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m,nr_inodes=6k,mode=755", "tmpfs", folder], check=True)
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextlib.contextmanager
def filled(folder):
    """No byte and no inode is free in the block, but for those that it frees."""
    usage = os.statvfs(folder)
    paths = [folder / f"filler-{number}" for number in range(usage.f_favail)]
    for path in paths:
        os.mknod(path)
    with paths[0].open("wb") as stream:
        os.posix_fallocate(stream.fileno(), 0, os.statvfs(folder).f_bavail * usage.f_frsize)
    assert (os.statvfs(folder).f_bavail, os.statvfs(folder).f_favail) == (0, 0)
    try:
        yield
    finally:
        for path in paths:
            os.unlink(path)
