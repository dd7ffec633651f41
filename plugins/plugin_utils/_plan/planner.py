"""The planner: a pure function from settings, surveys and resolved inputs to a plan, or to every problem at once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ...module_utils._base.errors import Failure
from .builds import group_builds
from .cpus import ARCHITECTURES
from .inputs import Inputs
from .model import Findings, Host, Node, Plan, Work
from .readiness import obstacles
from .settings import Settings
from .wishes import wishes_of
from .work import assign_work


def make_plan(
    hosts: Sequence[Host], inputs: Mapping[Settings, Inputs], has_builders: bool = False, purpose: str = "plan"
) -> Plan:
    """`inputs` has an entry for each variant of each host that is a target."""
    findings = Findings()
    for host in hosts:
        _note_settings(host, inputs, findings)
    nodes = [node for host in hosts if (node := _node(host, findings))]
    unreachable = tuple(host.name for host in hosts if host.survey is None and host.failure is None)
    if unreachable and len(unreachable) == len(hosts):
        findings.refuse(
            unreachable, Failure("No host can be reached.", "Check the inventory with: ansible all -m ping")
        )
    elif unreachable:
        findings.warn(unreachable, "Cannot be reached, and is left out. The next run catches up.")

    wishes = [wish for node in nodes if node.host.target for wish in wishes_of(node, inputs, findings)]
    builds = group_builds(wishes, nodes, has_builders, findings)
    work = assign_work(builds)
    if purpose in ("tune", "benchmark") and (behind := [name for name, each in work.items() if each.releases]):
        findings.refuse(
            behind, Failure("This node does not have what the settings ask for yet.", "Run site.yml first.")
        )
    planned = {wish.node.name for build in builds for wish in build.wishes}
    for node in nodes:
        # A node whose settings gave no build is still told about its prefix.
        for failure in obstacles(
            node, work.get(node.name, Work()), undecided=node.host.target and node.name not in planned
        ):
            findings.refuse([node.name], failure)
    return Plan(tuple(nodes), tuple(builds), work, findings, unreachable)


def _note_settings(host: Host, inputs: Mapping[Settings, Inputs], findings: Findings) -> None:
    for failure in host.settings.problems:
        findings.refuse([host.name], failure)
    for name in host.settings.ignored:
        findings.warn([host.name], f"{name} is not a setting, and has no effect.")
    for settings in host.settings.variants.values() if host.target else ():
        for failure in inputs[settings].problems:
            findings.refuse([host.name], failure)
        for warning in inputs[settings].warnings:
            findings.warn([host.name], warning)


def _node(host: Host, findings: Findings) -> Node | None:
    survey, failure = host.survey, host.failure
    if survey and survey.architecture not in ARCHITECTURES:
        failure = Failure(
            f"This node is {survey.architecture}; {' and '.join(ARCHITECTURES)} are supported.",
            "Take it out of the inventory's tensorflow group.",
        )
    elif survey and not survey.system.glibc:
        failure = Failure(
            "This node is not a Linux with glibc, which TensorFlow needs.",
            "Take it out of the inventory's tensorflow group.",
        )
    if failure:
        findings.refuse([host.name], failure)
    return Node(host, survey) if survey and not failure else None
