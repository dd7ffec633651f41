"""Shows the builds that the survey found, and says which of them a cancel would stop."""

from __future__ import annotations

from typing import Any

from ..module_utils._base.records import plain
from ..plugin_utils._actions.base import Action


class ActionModule(Action):
    _requires_connection = False

    def act(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        from ..plugin_utils._actions.hosts import surveyed_nodes
        from ..plugin_utils._plan.status import as_text, builds_on, unfinished

        nodes, left_out = surveyed_nodes(variables)
        builds = builds_on(nodes)
        self._display.display(as_text(builds, left_out))
        return {"builds": [plain(status) for _node, status in builds], "unfinished": unfinished(builds)}
