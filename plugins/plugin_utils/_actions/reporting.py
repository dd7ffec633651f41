"""Writes the report from what the tasks of this run have registered."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...module_utils._base.records import plain
from .._report.data import measured_now
from .._report.page import write_report


def report(plan: dict[str, Any], folder: Path, variables: Mapping[str, Any]) -> str:
    """Returns what to show: this run's measurements, and where the report is."""
    tuned, benchmarked = (
        [
            each
            for host in variables["__tensorsmith"]["measurements"]
            for each in plain(variables["hostvars"][host].get(name, {})).get("results", ())
            if "report" in each
        ]
        for name in ("__tuned", "__benchmarked")
    )
    write_report(plan, folder, tuned, benchmarked)
    return "\n".join([*measured_now(tuned, benchmarked), f"The report is {folder / 'report.html'}\n"])
