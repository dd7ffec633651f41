"""Writes report.html and report.json, and says what this run has measured."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..module_utils._base.records import plain
from ..plugin_utils._actions.base import Action


class ActionModule(Action):
    _requires_connection = False

    def act(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        from ..plugin_utils._report.data import measured_now
        from ..plugin_utils._report.page import write_report

        if self._task.check_mode:
            return {}
        folder, hosts = Path(arguments["folder"]), variables["__tensorsmith"]["measurements"]
        runs = {
            name: [
                each
                for host in hosts
                for each in plain(variables["hostvars"][host].get(name, {})).get("results", ())
                if "report" in each
            ]
            for name in ("__tuned", "__benchmarked")
        }
        write_report(plain(arguments["plan"]), folder, runs["__tuned"], runs["__benchmarked"])
        self._display.display(
            "\n".join(
                [*measured_now(runs["__tuned"], runs["__benchmarked"]), f"The report is {folder / 'report.html'}\n"]
            )
        )
        return {}
