"""Rollback, prune and uninstall, planned from the surveys alone: they need no source, no index and no network."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...module_utils._base.errors import Failure
from ...module_utils._base.layout import not_ours
from ...module_utils._base.text import host_list, table
from ...module_utils._base.versions import numbers
from ...module_utils._upkeep.prefix_state import LiveVariant, PrefixState
from ...module_utils._upkeep.uninstall import in_use
from .model import FindingsCollector, Node
from .sharing import by_volume, choose_leader

Orders = dict[str, list[dict[str, Any]]]  # by host, a module's arguments


def plan_rollback(nodes: Sequence[Node], limited: bool, findings: FindingsCollector) -> Orders:
    """Undoes the latest change, wherever it is live. Run again, it only catches up with nodes that missed it."""
    held = []
    for actor, group in _prefixes(nodes, findings):
        classes = {_held(node).node_class for node in group}
        held += [(actor, each) for each in _held(actor).variants if not limited or each.node_class in classes]
    latest = max((variant.switch.change for _actor, variant in held), default="")
    orders: Orders = {}
    for actor, variant in held:
        wanted = actor.base.rollback_to
        if wanted:
            target = _named(wanted, variant, _held(actor))
        else:
            target = variant.previous if variant.switch.change == latest and not variant.switch.rolled_back else ""
        if target in _held(actor).sound and target != variant.live:
            order = {"prefix": actor.prefix, "release": target, "variant": variant.name}
            orders.setdefault(actor.name, []).append({**order, "module_refresh": list(actor.base.module_refresh)})
        elif target and target != variant.live:
            findings.refuse([actor.name], _no_target(f"{target} is gone or damaged.", actor))
    _check_rollback(held, latest, orders, findings)
    return orders


def _named(wanted: str, variant: LiveVariant, holdings: PrefixState) -> str:
    """A release's name counts for a variant on which it has been live."""
    if wanted in (variant.live, variant.previous, *variant.versions.values()):
        return wanted
    if holdings.sound.get(wanted) == variant.node_class:
        return wanted if sum(each.node_class == variant.node_class for each in holdings.variants) == 1 else ""
    versions = [version for version in variant.versions if f"{version}.".startswith(f"{wanted}.")]
    return variant.versions[max(versions, key=numbers)] if versions else ""


def _check_rollback(
    held: Sequence[tuple[Node, LiveVariant]], latest: str, orders: Orders, findings: FindingsCollector
) -> None:
    for actor in dict.fromkeys(actor for actor, _variant in held if actor.name not in orders):
        own, wanted = [variant for each, variant in held if each is actor], actor.base.rollback_to
        undone = [variant for variant in own if variant.switch.change == latest]
        if wanted and not any(_named(wanted, variant, _held(actor)) for variant in own):
            if orders:
                findings.warn([actor.name], f"Has no {wanted}, and stays as it is.")
            else:
                findings.refuse([actor.name], _no_target(f"There is no {wanted} to go back to.", actor))
        elif not wanted and undone and not any(variant.previous for variant in undone):
            if orders or any(variant.switch.rolled_back for _actor, variant in held):
                findings.warn([actor.name], "Had no release before this one, and stays as it is.")
            else:
                findings.refuse([actor.name], _no_target("Nothing was live before the latest change.", actor))


def _no_target(problem: str, actor: Node) -> Failure:
    return Failure(
        problem, f"Set tensorflow_rollback_to to one of: {', '.join(_held(actor).sound) or '(none is left)'}."
    )


def rollback_as_text(orders: Orders) -> str:
    hosts: dict[tuple[str, str], list[str]] = {}
    for host, order in ((host, order) for host, own in orders.items() for order in own):
        hosts.setdefault((order["variant"], order["release"]), []).append(host)
    rows = [[host_list(names), *key] for key, names in hosts.items()]
    if not rows:
        return "There is nothing left to roll back. To go further, set tensorflow_rollback_to.\n"
    return (
        table(["SWITCHED BY", "VARIANT", "BACK TO"], rows)
        + "\n\nRestore the earlier settings too, or the next site.yml switches forward again.\n"
    )


def plan_prune(nodes: Sequence[Node], findings: FindingsCollector) -> Orders:
    return {
        actor.name: [
            {
                "prefix": actor.prefix,
                "pins": sorted({pin for node in group for pin in node.base.pin}),
                "in_use": sorted({name for node in group for name in _held(node).in_use}),
                "module_refresh": list(actor.base.module_refresh),
            }
        ]
        for actor, group in _prefixes(nodes, findings)
    }


def plan_uninstall(nodes: Sequence[Node], limited: bool, findings: FindingsCollector) -> Orders:
    actors = dict(_prefixes(nodes, findings))
    for node in nodes:
        for name in _held(node).in_use[:1]:
            findings.refuse([node.name], in_use(name))
        if any(build.state == "running" for build in node.installed.builds):
            findings.refuse([node.name], Failure("A build is running.", "Stop it first, with tensorsmith.hpc.cancel."))
    return {
        node.name: [
            {
                "prefix": node.prefix,
                "whole": node in actors,
                "only_for": [each.survey.hostname for each in actors.get(node, ()) if limited],
                "build_dir": node.build_dir,
                "modulefiles": node.base.modulefiles and node.path(node.base.modulefiles),
            }
        ]
        for node in nodes
    }


def _prefixes(nodes: Sequence[Node], findings: FindingsCollector) -> list[tuple[Node, list[Node]]]:
    """For each prefix of ours, the node that acts on it, and all that use it."""
    found = []
    for group in by_volume(nodes):
        actor = choose_leader(group)
        if _held(actor).ours:
            found.append((actor, group))
        elif _held(actor).exists:
            findings.refuse((node.name for node in group), not_ours(actor.prefix))
    return found


def _held(node: Node) -> PrefixState:
    return node.survey.holdings or PrefixState()
