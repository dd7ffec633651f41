"""The names of the groups that a plan makes, one for each kind of work."""

from __future__ import annotations

import re
from collections.abc import Iterable


def group_name(plan: int, task: str) -> str:
    return f"__tensorsmith_{plan}_{task}"


def latest_plan(groups: Iterable[str]) -> int:
    return max((int(found[1]) for name in groups if (found := re.match(r"__tensorsmith_(\d+)_", name))), default=0)
