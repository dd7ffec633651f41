"""The action of the modules that have something to say to the operator: see meta/runtime.yml."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._actions.base import Action


class ActionModule(Action):
    def act(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        result: dict[str, Any] = self._execute_module(module_args=arguments, task_vars=variables)
        for line in result.get("messages", ()):
            self._display.display(f"{variables['inventory_hostname']}: {line}")
        return result
