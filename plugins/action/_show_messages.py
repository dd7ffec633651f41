"""The action of the modules that need no file from the controller. It shows their messages: see meta/runtime.yml."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._actions.base import Action
from ..plugin_utils._actions.requests import merged


class ActionModule(Action):
    def act(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        request = merged(arguments["request"])
        result = self.execute({"request": request}, variables)
        for line in result.get("messages", ()):
            self._display.display(f"{variables['inventory_hostname']}: {line}")
        return result
