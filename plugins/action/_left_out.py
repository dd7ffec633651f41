"""Fails a host that the run could not serve."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._actions.base import Action


class ActionModule(Action):
    _requires_connection = False

    def act(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        return {"failed": True, "msg": arguments["reason"], "exception": None}
