"""Writes report.html and report.json, and says what this run has measured."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..module_utils._base.records import plain
from ..plugin_utils._actions.base import Action


class ActionModule(Action):
    _requires_connection = False

    def act(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        from ..plugin_utils._actions.reporting import report

        if not self._task.check_mode:
            self._display.display(report(plain(arguments["plan"]), Path(arguments["folder"]), variables))
        return {}
