"""Downloads that the lab keeps between runs."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable
from pathlib import Path


class LabError(Exception):
    """The lab cannot be set up; the message says why."""


def cache_dir() -> Path:
    return Path(os.environ.get("TENSORSMITH_LAB_CACHE") or Path.home() / ".cache" / "tensorsmith-lab")


def cached(name: str, make: Callable[[Path], None]) -> Path:
    """The folder `name` in the cache, which `make` fills the first time. A half-made one is never seen."""
    final = cache_dir() / name
    if not final.exists():
        partial = final.with_name(name + ".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        try:
            make(partial)
            partial.rename(final)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
    return final
