"""The part that nearly every request to a node has."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .layout import Prefix
from .records import load


@dataclass(frozen=True)
class Destination:
    prefix: str
    conda_channel: str = "conda-forge"


def prefix_of(request: Mapping[str, Any]) -> Prefix:
    return Prefix(Path(expanded(load(Destination, request).prefix)))


def expanded(path: str) -> str:
    """As Ansible expands an argument of type `path`."""
    return os.path.expanduser(os.path.expandvars(path))
