"""Plans a rollback, a prune or an uninstall for all hosts of the play at once."""

from __future__ import annotations

from typing import Any

from ..module_utils._base.errors import Failure
from ..plugin_utils._actions.base import Action


class ActionModule(Action):
    _requires_connection = False

    def act(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        from ..plugin_utils._actions.hosts import surveyed_nodes
        from ..plugin_utils._actions.orders import members
        from ..plugin_utils._plan import upkeep
        from ..plugin_utils._plan.model import FindingsCollector
        from ..plugin_utils._plan.plan_data import findings_as_data
        from ..plugin_utils._plan.plan_text import findings_as_text

        nodes, unreachable = surveyed_nodes(variables)
        findings, limited, purpose = FindingsCollector(), bool(variables.get("ansible_limit")), arguments["purpose"]
        if purpose == "rollback":
            orders = upkeep.plan_rollback(nodes, limited, findings)
        elif purpose == "prune":
            orders = upkeep.plan_prune(nodes, findings)
        else:
            orders = upkeep.plan_uninstall(nodes, limited, findings)
        for paragraph in findings_as_text(findings_as_data(findings)):
            self._display.display(paragraph + "\n")
        if findings.problems:
            raise Failure(f"The {purpose} has a problem, shown above.", "Nothing was changed.")
        if purpose == "rollback":
            self._display.display(upkeep.rollback_as_text(orders))
        return {"orders": orders, "members": members({"acting": orders, "unreachable": unreachable})}
