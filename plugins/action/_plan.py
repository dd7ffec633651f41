"""Plans for all hosts of the play at once, shows the plan, and writes the reports."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Any

from ..module_utils._base.errors import Failure
from ..module_utils._base.files import write_json
from ..module_utils._base.network import using
from ..module_utils._base.records import now, plain
from ..module_utils._provision.installers import own_indexes
from ..plugin_utils._actions.base import Action

_FETCHING = ("plan", "site", "build", "deploy", "bundle")


class ActionModule(Action):
    _requires_connection = False

    def act(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        from ..plugin_utils._actions.hosts import hosts_from, survey_results
        from ..plugin_utils._actions.orders import orders_for
        from ..plugin_utils._actions.saved_surveys import survey_file
        from ..plugin_utils._actions.site import network_of, site_settings
        from ..plugin_utils._plan.inputs import resolve
        from ..plugin_utils._plan.needs import needs_of
        from ..plugin_utils._plan.planner import make_plan
        from ..plugin_utils._plan.report import as_data, as_text
        from ..plugin_utils._supply.arrange import arrange, own_files

        groups, purpose = variables["groups"], arguments.get("purpose") or "plan"
        results = survey_results(variables)
        targets = set(groups["tensorflow"]) if "tensorflow" in groups else None
        builders = set(groups.get("tensorflow_builders", ()))
        try:
            hosts = hosts_from(results, targets, builders, purpose)
            wanted = {settings for host in hosts if host.target for settings in host.settings.variants.values()}
            reports = Path(hosts[0].settings.base.report_dir)
            with contextlib.ExitStack() as stack:
                with contextlib.suppress(Failure):  # the plan names it
                    stack.enter_context(using(*network_of(site_settings(variables, self._templar.template))))
                inputs, indexes = {settings: resolve(settings) for settings in wanted}, own_indexes()
            plan = make_plan(hosts, inputs, bool(builders), purpose, now())
            needs = needs_of(plan, indexes, everything=purpose == "bundle") if purpose in _FETCHING else {}
            supply, to_fetch = arrange(plan, needs, reports)
            files = (
                own_files(plan, {name: each.get("settings", {}) for name, each in results.items()})
                if purpose == "bundle"
                else None
            )
            orders, data = orders_for(plan, purpose), as_data(plan)
            if purpose != "audit":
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
        if (count := len(data["problems"])) and purpose != "audit":
            raise Failure(
                f"The plan has {count} problem{'s' * (count > 1)}, shown above and in {reports / 'plan.json'}.",
                "Nothing was changed.",
            )
        return {
            **orders,
            "plan": data,
            "reports": str(reports),
            "supply": supply,
            "to_fetch": to_fetch,
            "own_files": plain(files),
        }
