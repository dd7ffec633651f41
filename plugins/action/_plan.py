"""Plans for all hosts of the play at once, shows the plan, and stops the run if it has a problem."""

from __future__ import annotations

from typing import Any

from ..module_utils._base.errors import Failure
from ..plugin_utils._actions.base import Action


class ActionModule(Action):
    _requires_connection = False

    def act(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        from ..plugin_utils._actions.planning import plan_run
        from ..plugin_utils._plan.plan_text import as_text

        purpose = arguments.get("purpose") or "plan"
        try:
            result = plan_run(purpose, variables, self._templar.template)
        except OSError as error:
            raise Failure(
                f"On the controller: {error}",
                "Correct the permissions, or set tensorflow_report_dir to a folder of yours.",
            ) from None
        if purpose == "audit":  # which lists the problems among its findings
            return result
        self._display.display(as_text(result["plan"]))
        if count := len(result["plan"]["problems"]):
            raise Failure(
                f"The plan has {count} problem{'s' * (count > 1)}, shown above and in {result['reports']}/plan.json.",
                "Nothing was changed.",
            )
        return result
