"""From a plan to what the later plays of one playbook read: each host's part, and the groups that they run on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ...module_utils._base.records import plain
from .._plan import audit
from .._plan.measurements import assign_measurements
from .._plan.model import Plan, Work
from .._plan.rollout import plan_rollout
from .._plan.sharing import choose_leader, leaders_of
from .._plan.work import check_arguments


def orders_for(plan: Plan, purpose: str) -> dict[str, Any]:
    work = plan.work if purpose in ("site", "build", "deploy") else {}
    measurements, rollout = assign_measurements(plan.builds, purpose), plan_rollout(plan)
    makers = {"audit": audit.files_to_examine, "verify": _checks, "package": _packages}
    orders = makers[purpose](plan) if purpose in makers else {}
    behind = {name for name, _variant in plan.pending}
    groups = {
        "building": [name for name, each in work.items() if each.builds],
        "exporting": [name for name, each in work.items() if each.exports],
        "sharing": [name for name, each in work.items() if each.followers or each.checks],
        "switching": rollout.hosts if work else (),
        "measuring": measurements,
        "acting": orders,
        "unreachable": plan.unreachable,
    }
    return {
        "work": plain(work),
        "idle": plain(Work()),
        "measurements": plain(measurements),
        "orders": orders,
        "batches": list(rollout.batches),
        "waiting": list(rollout.hosts[rollout.batches[0] :]),
        "leaders": {node.name: leader.name for node, leader in leaders_of(plan.nodes).items() if node.name in behind},
        "findings": audit.findings_of(plan) if purpose == "audit" else [],
        "members": members(groups),
    }


def members(groups: Mapping[str, Iterable[str]]) -> list[dict[str, Any]]:
    """For add_host. A group's hosts run in the order in which they were added, so those that switch come first."""
    found: dict[str, list[str]] = {name: [] for name in groups.get("switching", ())}
    for group, hosts in groups.items():
        for host in hosts:
            found.setdefault(host, []).append(f"__tensorsmith_{group}")
    return [{"name": name, "groups": own} for name, own in found.items()]


def _checks(plan: Plan) -> dict[str, list[dict[str, Any]]]:
    found: dict[str, list[dict[str, Any]]] = {}
    for build in plan.builds:
        for variant in build.variants:
            found.setdefault(variant.node.name, []).append(check_arguments(build, variant))
    return found


def _packages(plan: Plan) -> dict[str, list[dict[str, Any]]]:
    """One for each class, from one of its nodes."""
    classes: dict[str, list[Any]] = {}
    for node in (node for node in plan.nodes if node.host.target):
        classes.setdefault(node.node_class, []).append(node)
    return {
        node.name: [
            {
                "prefix": node.prefix,
                "node_class": name,
                "formats": list(node.base.package_formats),
                "rpm_based": bool(node.survey.system.family and "debian" not in node.survey.system.family.ids),
                "system_packages": sorted(
                    {p for each in node.host.settings.variants.values() for p in each.system_packages}
                ),
                "modulefiles": node.base.modulefiles and node.path(node.base.modulefiles),
                "conda_channel": node.base.conda_channel,
            }
        ]
        for name, nodes in classes.items()
        for node in [choose_leader(nodes)]
    }
