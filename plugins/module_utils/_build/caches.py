"""Bazel's caches: the local ones' size, and the remote one's password."""

from __future__ import annotations

import contextlib
import os
import urllib.parse
from collections.abc import Iterator
from pathlib import Path

from .._base.files import read_text, write_private
from .job import Job

DEFAULT_MIB = 50 * 1024


def trim(folder: Path, limit_mib: int) -> None:
    """Deletes the least recently used entries. Bazel touches those that it uses, and takes a missing one for a miss."""
    entries = []
    for part in ("disk", "repositories"):
        for parent, _folders, names in os.walk(folder / part):
            for path in (os.path.join(parent, name) for name in names):
                with contextlib.suppress(OSError):
                    status = os.lstat(path)
                    entries.append((status.st_mtime, status.st_size, path))
    excess = sum(size for _time, size, _path in entries) - (limit_mib << 20)
    for _time, size, path in sorted(entries):
        if excess <= 0:
            break
        with contextlib.suppress(OSError):
            os.unlink(path)
            excess -= size


@contextlib.contextmanager
def login(job: Job, work: Path) -> Iterator[dict[str, str]]:
    """Variables that give Bazel the password in a netrc file. A flag would show in `ps`, and in Bazel's own logs."""
    if not job.remote_cache_login:
        yield {}
        return
    user, _colon, password = map(urllib.parse.unquote, job.remote_cache_login.partition(":"))
    own = read_text(Path.home() / ".netrc") or ""
    write_private(
        work / "netrc",
        f"machine {urllib.parse.urlsplit(job.remote_cache).hostname} login {user} password {password}\n{own}",
    )
    try:
        yield {"NETRC": str(work / "netrc")}
    finally:
        (work / "netrc").unlink(missing_ok=True)
