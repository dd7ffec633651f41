"""Shows what is where, and how to use it."""

from __future__ import annotations

from typing import Any

from ..module_utils._base.records import plain
from ..plugin_utils._actions.base import Action


class ActionModule(Action):
    _requires_connection = False

    def act(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        from ..plugin_utils._plan.report import summary

        self._display.display(summary(plain(arguments["plan"]), variables["ansible_play_hosts"], self._task.check_mode))
        return {}
