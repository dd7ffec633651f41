"""Plans for all hosts of the play at once, shows the plan, and stops the run if it has a problem."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..module_utils._base.errors import Failure
from ..plugin_utils._actions.base import Action

if TYPE_CHECKING:
    from ..plugin_utils._plan.model import Upkeep


class ActionModule(Action):
    _requires_connection = False

    def act(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        from ..plugin_utils._actions.hosts import surveyed_cluster
        from ..plugin_utils._actions.planning import plan_run
        from ..plugin_utils._plan.operations import OPERATIONS
        from ..plugin_utils._plan.plan_text import as_text

        name = arguments.get("operation") or "plan"
        operation = OPERATIONS[name]
        if operation.upkeep:
            cluster = surveyed_cluster(variables, operation)
            return self._upkeep(name, operation.upkeep(cluster), cluster.unreachable)
        try:
            result = plan_run(operation, variables, self._templar.template)
        except OSError as error:
            raise Failure(
                f"On the controller: {error}",
                "Correct the permissions, or set tensorflow_report_dir to a folder of yours.",
            ) from None
        if operation.audits:  # the audit lists the problems among its findings
            return result
        self._display.display(as_text(result["plan"]))
        if count := len(result["plan"]["problems"]):
            raise Failure(
                f"The plan has {count} problem{'s' * (count > 1)}, shown above and in {result['reports']}/plan.json.",
                "Nothing was changed.",
            )
        return result

    def _upkeep(self, name: str, planned: Upkeep, unreachable: Sequence[str]) -> dict[str, Any]:
        from ..plugin_utils._actions.play_data import for_play, members
        from ..plugin_utils._plan.plan_data import findings_as_data
        from ..plugin_utils._plan.plan_text import findings_as_text

        for paragraph in findings_as_text(findings_as_data(planned.findings)):
            self._display.display(paragraph + "\n")
        if planned.findings.problems:
            raise Failure(f"The {name} has a problem, shown above.", "Nothing was changed.")
        if planned.text:
            self._display.display(planned.text)
        groups = {"acting": planned.orders, "unreachable": unreachable}
        return {"orders": for_play(planned.orders), "members": members(groups)}
