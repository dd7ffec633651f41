"""Plans for all hosts of the play at once, shows the plan, and writes the reports."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..module_utils._base.errors import Failure
from ..module_utils._base.files import write_json
from ..module_utils._base.records import plain
from ..plugin_utils._actions.base import Action


class ActionModule(Action):
    _requires_connection = False

    def act(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        from ..plugin_utils._actions.hosts import hosts_from, survey_file, survey_results
        from ..plugin_utils._plan.inputs import resolve
        from ..plugin_utils._plan.measurements import assign_measurements
        from ..plugin_utils._plan.planner import make_plan
        from ..plugin_utils._plan.report import as_data, as_text

        groups, purpose = variables["groups"], arguments.get("purpose") or "plan"
        results = survey_results(variables)
        targets = set(groups["tensorflow"]) if "tensorflow" in groups else None
        builders = set(groups.get("tensorflow_builders", ()))
        hosts = hosts_from(results, targets, builders, purpose not in ("plan", "report"))
        wanted = {settings for host in hosts if host.target for settings in host.settings.variants.values()}
        reports = Path(hosts[0].settings.base.report_dir)
        try:
            plan = make_plan(hosts, {settings: resolve(settings) for settings in wanted}, bool(builders), purpose)
            data = as_data(plan)
            self._display.display(as_text(data))
            write_json(reports / "plan.json", data)
            for host in hosts:
                if host.survey and not host.settings.base.surveys:
                    write_json(survey_file(str(reports / "surveys"), host.name), host.survey)
        except OSError as error:
            raise Failure(
                f"On the controller: {error}",
                "Correct the permissions, or set tensorflow_report_dir to a folder of yours.",
            ) from None
        if count := len(data["problems"]):
            raise Failure(
                f"The plan has {count} problem{'s' * (count > 1)}, shown above and in {reports / 'plan.json'}.",
                "Nothing was changed.",
            )
        return {
            "plan": data,
            "work": plain(plan.work),
            "measurements": plain(assign_measurements(plan.builds, purpose)),
            "reports": str(reports),
        }
