"""Puts in place what Bazel would download for a build, as the controller has fetched it."""

from __future__ import annotations

from pathlib import Path

from .._base.archives import unpack
from .._base.context import Context, Outcome
from .._base.depot import entry_name, supplied
from .._base.files import children, locked, staging

CACHE, FOLDERS = "cache.tar", "folders.tar"


def repositories_entry(key: str) -> str:
    return entry_name("repositories", key)


def place_repositories(key: str, work: Path, cache_dir: Path, context: Context) -> Outcome:
    """Downloads that have a digest go to Bazel's cache. The other repositories come whole, to be used as overrides."""
    home = work / "fetched"
    if not context.check_mode:
        with supplied(repositories_entry(key), "Bazel's downloads", context, work) as folder, locked(home):
            if folder:
                unpack(folder / CACHE, cache_dir / "repositories")
            if folder and not home.exists():
                with staging(home) as partial:
                    unpack(folder / FOLDERS, partial)
    return Outcome(True, {"repositories": {path.name: str(path) for path in children(home)}})
