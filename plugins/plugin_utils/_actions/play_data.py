"""From a plan to what the later plays of one playbook read: each host's orders, and the groups that they run on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ...module_utils._base.records import plain
from .._plan import audit
from .._plan.model import Plan
from .._plan.operations import Operation
from .._plan.orders import Orders, Work
from .._plan.rollout import plan_rollout
from .._plan.sharing import leaders_of


def play_data(plan: Plan, operation: Operation) -> dict[str, Any]:
    work, rollout = plan.work if operation.does_work else {}, plan_rollout(plan)
    measurements, orders = operation.measurements(plan.builds), operation.orders(plan)
    behind = {name for name, _variant in plan.pending}
    groups = {
        "building": [name for name, each in work.items() if each.builds],
        "exporting": [name for name, each in work.items() if each.exports],
        "sharing": [name for name, each in work.items() if each.followers or each.checks],
        "switching": rollout.hosts if work else (),
        "tidying": [name for name, each in work.items() if each.tidying],
        "measuring": measurements,
        "acting": orders,
        "unreachable": plan.unreachable,
    }
    return {
        "work": {name: for_play(vars(each)) for name, each in work.items()},
        "idle": plain(Work()),
        "measurements": {name: for_play(vars(each)) for name, each in measurements.items()},
        "orders": for_play(orders),
        "batches": list(rollout.batches),
        "waiting": list(rollout.hosts[rollout.batches[0] :]),
        "leaders": {node.name: leader.name for node, leader in leaders_of(plan.nodes).items() if node.name in behind},
        "findings": audit.findings_of(plan) if operation.audits else [],
        "members": members(groups),
    }


def for_play(orders: Orders) -> dict[str, list[dict[str, Any]]]:
    """As plain data, in which each request of an order is whole: it has the order's destination too."""

    def whole(parts: dict[str, Any]) -> dict[str, Any]:
        destination = parts.pop("destination", {})
        return {name: destination | part if isinstance(part, dict) else part for name, part in parts.items()}

    return {name: list(map(whole, plain(own))) for name, own in orders.items()}


def members(groups: Mapping[str, Iterable[str]]) -> list[dict[str, Any]]:
    """For add_host. A group's hosts run in the order in which they were added, so those that switch come first."""
    found: dict[str, list[str]] = {name: [] for name in groups.get("switching", ())}
    for group, hosts in groups.items():
        for host in hosts:
            found.setdefault(host, []).append(f"__tensorsmith_{group}")
    return [{"name": name, "groups": own} for name, own in found.items()]
