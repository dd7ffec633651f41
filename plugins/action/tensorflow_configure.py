"""Ansible's usual action, which also takes the `request` of our role."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import normal

from ..module_utils._build.workspace import WorkspaceRequest
from ..plugin_utils._actions.requests import public_arguments
from ..plugin_utils._actions.secrets import for_module, revealed


class ActionModule(normal.ActionModule):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        self._task.args = for_module(public_arguments(revealed(self._task.args), WorkspaceRequest))
        result: dict[str, Any] = super().run(tmp, task_vars)
        result.pop("failure", None)  # `msg` says the same
        return result
