"""From what the survey step registered for each host to the planner's input."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from typing import Any

from ...module_utils._base.errors import Failure
from ...module_utils._base.records import load, plain
from ...module_utils._gpu.toolkits import TITLES
from ...module_utils._survey.survey import Survey
from .._plan.like import borrowed_settings
from .._plan.model import Host, Node
from .._plan.parsing import Parsed, parse
from .saved_surveys import read_survey
from .saved_surveys import survey_file as survey_file


def survey_request(settings: Parsed) -> dict[str, Any]:
    """The survey module's arguments: the places and programs that these settings make it worth looking at."""
    variants = settings.variants.values()
    named = (value for each in variants for value in (each.python, each.compiler, each.bazel))
    return {
        "prefix": settings.base.prefix,
        "build_dir": settings.base.build_dir,
        "store": settings.base.store,
        "programs": sorted({value for value in named if value.startswith(("/", "~"))}),
        "toolkits": sorted(
            {path for each in variants for name in (*TITLES, "mkl") if (path := getattr(each, f"{name}_path"))}
        ),
        "containers": any(each.container for each in variants),
        "images": sorted({name for each in variants if (name := each.container_image or each.container_base)}),
        "module_sets": [list(modules) for modules in dict.fromkeys(each.modules for each in variants) if modules],
        "packages": sorted(
            {name for each in variants for name in (*each.system_packages, *each.nvidia_driver_packages)}
        ),
    }


def hosts_from(
    results: Mapping[str, Mapping[str, Any]], targets: Collection[str] | None, builders: Collection[str], acting: bool
) -> list[Host]:
    """`targets` is None without a group `tensorflow`. `acting` says that the plan will be carried out."""
    parsed: dict[str, Parsed] = {}  # most hosts have the same settings
    hosts = []
    for name, result in results.items():
        text = json.dumps(result.get("settings", {}), default=str)
        if text not in parsed:
            parsed[text] = parse(json.loads(text), borrowed_settings)
        survey, failure = None, None
        try:
            survey = _survey(name, result, parsed[text], acting)
        except Failure as error:
            failure = error
        hosts.append(Host(name, parsed[text], survey, failure, targets is None or name in targets, name in builders))
    return hosts


def _survey(name: str, result: Mapping[str, Any], settings: Parsed, acting: bool) -> Survey | None:
    if result.get("problem"):
        raise Failure(result["problem"], result["remedy"])
    if settings.base.surveys and acting:
        raise Failure(
            "tensorflow_surveys is set, and a saved survey may be out of date.",
            "Use it with playbooks/plan.yml only. Leave it unset for a run that changes nodes.",
        )
    if settings.base.surveys:
        return read_survey(settings.base.surveys, name)
    return load(Survey, result["survey"]) if result.get("survey") else None


def survey_results(variables: Mapping[str, Any]) -> dict[str, Any]:
    return {name: plain(variables["hostvars"][name]["survey_result"]) for name in variables["ansible_play_hosts"]}


def surveyed_nodes(variables: Mapping[str, Any]) -> tuple[list[Node], list[str]]:
    """For playbooks that need no plan: the nodes, and the names of the hosts that gave no survey."""
    hosts = hosts_from(survey_results(variables), None, (), acting=True)
    for host in hosts:
        if host.settings.problems:
            raise host.settings.problems[0]
    return [Node(host, host.survey) for host in hosts if host.survey], [host.name for host in hosts if not host.survey]
