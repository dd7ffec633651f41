"""From what the survey step registered for each host to the planner's input."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...module_utils._base.errors import Failure
from ...module_utils._base.files import read_json
from ...module_utils._base.records import load, plain
from ...module_utils._survey.survey import Survey
from .._plan.like import borrowed_settings
from .._plan.model import Host, Node
from .._plan.parsing import Parsed, parse
from .._supply.bundle import INDEX, folder_for, open_bundle
from .._supply.own_files import relocated
from .saved_surveys import read_survey

_FROM_SAVED = ("plan", "report", "bundle")


def hosts_from(
    results: Mapping[str, Mapping[str, Any]], targets: Collection[str] | None, builders: Collection[str], purpose: str
) -> list[Host]:
    """`targets` is None without a group `tensorflow`. `purpose` is the playbook's."""
    parsed: dict[str, Parsed] = {}  # most hosts have the same settings
    hosts = []
    for name, result in results.items():
        text = json.dumps(result.get("settings", {}), default=str)
        if text not in parsed:
            parsed[text] = _settings(json.loads(text), purpose)
        survey, failure = None, None
        try:
            survey = _survey(name, result, parsed[text], purpose not in _FROM_SAVED)
        except Failure as error:
            failure = error
        hosts.append(Host(name, parsed[text], survey, failure, targets is None or name in targets, name in builders))
    return hosts


def _settings(given: dict[str, Any], purpose: str) -> Parsed:
    if purpose == "bundle":  # it is planned as for nodes that download nothing
        return parse({**given, "tensorflow_bundle": "", "tensorflow_downloads": "controller"}, borrowed_settings)
    parsed = parse(given, borrowed_settings)
    if not parsed.base.bundle:
        return parsed
    where = Path(parsed.base.bundle), parsed.base.bundle_sha256, Path(parsed.base.report_dir)
    try:
        folder = folder_for(*where) if purpose == "upkeep" else open_bundle(*where)
    except Failure as failure:
        unusable = replace(parsed, base=replace(parsed.base, bundle=""), variants={}, problems=(failure,))
        return parsed if purpose == "upkeep" else unusable
    return parse(relocated(given, read_json(folder / INDEX).get("settings", {}), folder), borrowed_settings)


def _survey(name: str, result: Mapping[str, Any], settings: Parsed, acting: bool) -> Survey | None:
    if name.startswith("\ufeff"):
        raise Failure(
            "The inventory starts with a byte-order mark, which Ansible took for a host's name, or a part of one.",
            "Save it as UTF-8 without one.",
        )
    if result.get("problem"):
        raise Failure(result["problem"], result["remedy"])
    if settings.base.surveys and acting:
        raise Failure(
            "tensorflow_surveys is set, and a saved survey may be out of date.",
            "Use it with the playbooks plan and bundle only. Leave it unset for a run that changes nodes.",
        )
    if settings.base.surveys:
        return read_survey(settings.base.surveys, name)
    return load(Survey, result["survey"]) if result.get("survey") else None


def survey_results(variables: Mapping[str, Any]) -> dict[str, Any]:
    return {name: plain(variables["hostvars"][name]["survey_result"]) for name in variables["ansible_play_hosts"]}


def surveyed_nodes(variables: Mapping[str, Any]) -> tuple[list[Node], list[str]]:
    """For playbooks that need no plan: the nodes, and the names of the hosts that gave no survey."""
    hosts = hosts_from(survey_results(variables), None, (), "upkeep")
    for host in hosts:
        if host.settings.problems or host.failure:
            failure = host.failure or host.settings.problems[0]
            raise Failure(f"{host.name}: {failure.problem}", failure.remedy)
    return [Node(host, host.survey) for host in hosts if host.survey], [host.name for host in hosts if not host.survey]
