"""The steps of one planning run, from the hosts' surveys to the reports and to what the later plays read."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...module_utils._base.errors import Failure
from ...module_utils._base.files import write_json
from ...module_utils._base.network import using
from ...module_utils._base.process import redact
from ...module_utils._base.records import plain, with_texts
from ...module_utils._tools.clients import own_indexes
from .._plan.downloads import downloads_of
from .._plan.inputs import resolve
from .._plan.model import FindingsCollector, Host
from .._plan.operations import Operation
from .._plan.plan_data import as_data
from .._plan.planner import make_plan
from .._supply.arrange import arrange, bundled_builds, own_files
from .._supply.requirements import check_requirements
from .caller import caller_of, remember_number
from .play_data import play_data
from .saved_surveys import survey_file
from .site import network_of, site_settings


def plan_run(
    operation: Operation,
    hosts: Sequence[Host],
    results: Mapping[str, Any],
    variables: Mapping[str, Any],
    template: Callable[[Any], Any],
) -> dict[str, Any]:
    """`results` are those of the survey step. What is wrong is in the result's `plan`, under `problems`."""
    builders = variables["groups"].get("tensorflow_builders", ())
    reports = Path(hosts[0].settings.base.report_dir)

    wanted = {settings for host in hosts if host.target for settings in host.settings.variants.values()}
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(Failure):  # the plan names it
            stack.enter_context(using(*network_of(site_settings(variables, template))))
        inputs = {settings: resolve(settings, bundled_builds(settings)) for settings in wanted}
        plan, indexes = make_plan(hosts, inputs, bool(builders), operation, caller_of(hosts, variables)), own_indexes()
        findings = FindingsCollector.after(plan.findings)  # for the steps that need the network or the depot
        if operation.fetches and not plan.findings.problems:
            check_requirements(plan, indexes, findings)

    downloads = downloads_of(plan, indexes, operation.makes_bundle, findings) if operation.fetches else {}
    supply, to_fetch = arrange(plan, downloads, reports, findings)
    given = {name: each.get("settings", {}) for name, each in results.items()}
    files = own_files(plan, given, findings) if operation.makes_bundle else None

    data = with_texts(as_data(replace(plan, findings=findings.frozen())), redact)
    _save(data, hosts, reports)
    if operation.does_work:
        remember_number(plan, str(reports))
    return {
        **play_data(plan, operation),
        "plan": data,
        "reports": str(reports),
        "supply": supply,
        "to_fetch": to_fetch,
        "own_files": plain(files),
    }


def _save(data: Mapping[str, Any], hosts: Sequence[Host], reports: Path) -> None:
    write_json(reports / "plan.json", data)
    for host in hosts:
        if host.survey and not host.settings.base.surveys:
            write_json(survey_file(str(reports / "surveys"), host.name), host.survey)
