"""Holds a switch back if a node that it would reach, or an earlier batch, has failed."""

from __future__ import annotations

from typing import Any

from ..module_utils._base.errors import Failure
from ..module_utils._base.records import plain
from ..module_utils._base.text import host_list
from ..plugin_utils._actions.base import Action


class ActionModule(Action):
    _requires_connection = False

    def act(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        fallen = set(variables["ansible_play_hosts_all"]) - set(variables["ansible_play_hosts"])
        if arguments["waits"] and fallen:
            raise Failure(f"The roll-out stopped, as {host_list(fallen)} failed.", "Mend that, and run again.")
        followers = {each["name"]: each["hostname"] for each in plain(arguments["followers"])}
        results = {
            name: plain(variables["hostvars"][name].get("__checked", {"unreachable": True})) for name in followers
        }
        answered = {name: result for name, result in results.items() if not result.get("unreachable")}
        if failed := [name for name, result in answered.items() if result.get("failed")]:
            raise Failure(
                f"The new release does not work on {host_list(failed)}, so this class keeps the one that it has.",
                "Mend those nodes, or leave them out with --limit. They share the prefix, and would switch too.",
            )
        return {"hostnames": [followers[name] for name in answered]}
