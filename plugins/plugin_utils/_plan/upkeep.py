"""Rollback, prune and uninstall, planned from the surveys alone: they need no source, no index and no network."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._base.destination import Destination
from ...module_utils._base.errors import Failure
from ...module_utils._base.layout import not_ours
from ...module_utils._base.text import host_list, table
from ...module_utils._base.versions import numbers
from ...module_utils._release.activation import RollbackRequest
from ...module_utils._upkeep.prefix_state import LiveVariant, PrefixState
from ...module_utils._upkeep.prune import PruneRequest
from ...module_utils._upkeep.uninstall import UninstallRequest, in_use
from .model import Cluster, FindingsCollector, Node, Upkeep
from .orders import Order
from .sharing import by_volume, choose_leader

Rollbacks = dict[str, list[Order[RollbackRequest]]]  # by host


def plan_rollback(cluster: Cluster) -> Upkeep:
    """Undoes the latest change, wherever it is live. Run again, it only catches up with nodes that missed it."""
    held, findings = [], FindingsCollector()
    for actor, group in _prefixes(cluster.nodes, findings):
        classes = {_state_of(node).node_class for node in group}
        held += [
            (actor, each) for each in _state_of(actor).variants if not cluster.limited or each.node_class in classes
        ]
    latest = max((variant.switch.change for _actor, variant in held), default="")
    orders: Rollbacks = {}
    for actor, variant in held:
        wanted = actor.base.rollback_to
        if wanted:
            target = _named(wanted, variant, _state_of(actor))
        else:
            target = variant.previous if variant.switch.change == latest and not variant.switch.rolled_back else ""
        if target in _state_of(actor).sound and target != variant.live:
            request = RollbackRequest(target, variant.name, actor.base.module_refresh)
            orders.setdefault(actor.name, []).append(Order(Destination(actor.prefix), request))
        elif target and target != variant.live:
            findings.refuse([actor.name], _no_target(f"{target} is gone or damaged.", actor))
    _check_rollback(held, latest, orders, findings)
    return Upkeep(orders, findings.frozen(), _rollback_as_text(orders))


def _named(wanted: str, variant: LiveVariant, state: PrefixState) -> str:
    """A release's name counts for a variant on which it has been live."""
    if wanted in (variant.live, variant.previous, *variant.versions.values()):
        return wanted
    if state.sound.get(wanted) == variant.node_class:
        return wanted if sum(each.node_class == variant.node_class for each in state.variants) == 1 else ""
    versions = [version for version in variant.versions if f"{version}.".startswith(f"{wanted}.")]
    return variant.versions[max(versions, key=numbers)] if versions else ""


def _check_rollback(
    held: Sequence[tuple[Node, LiveVariant]], latest: str, orders: Rollbacks, findings: FindingsCollector
) -> None:
    for actor in dict.fromkeys(actor for actor, _variant in held if actor.name not in orders):
        own, wanted = [variant for each, variant in held if each is actor], actor.base.rollback_to
        undone = [variant for variant in own if variant.switch.change == latest]
        if wanted and not any(_named(wanted, variant, _state_of(actor)) for variant in own):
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
        problem, f"Set tensorflow_rollback_to to one of: {', '.join(_state_of(actor).sound) or '(none is left)'}."
    )


def _rollback_as_text(orders: Rollbacks) -> str:
    hosts: dict[tuple[str, str], list[str]] = {}
    for host, order in ((host, order) for host, own in orders.items() for order in own):
        hosts.setdefault((order.request.variant, order.request.release), []).append(host)
    rows = [[host_list(names), *key] for key, names in hosts.items()]
    if not rows:
        return "There is nothing left to roll back. To go further, set tensorflow_rollback_to.\n"
    return (
        table(["SWITCHED BY", "VARIANT", "BACK TO"], rows)
        + "\n\nRestore the earlier settings too, or the next site.yml switches forward again.\n"
    )


def plan_prune(cluster: Cluster) -> Upkeep:
    orders, findings = {}, FindingsCollector()
    for actor, group in _prefixes(cluster.nodes, findings):
        request = PruneRequest(
            pins=tuple(sorted({pin for node in group for pin in node.base.pin})),
            in_use=tuple(sorted({name for node in group for name in _state_of(node).in_use})),
            module_refresh=actor.base.module_refresh,
        )
        orders[actor.name] = [Order(Destination(actor.prefix), request)]
    return Upkeep(orders, findings.frozen())


def plan_uninstall(cluster: Cluster) -> Upkeep:
    orders, findings = {}, FindingsCollector()
    actors = dict(_prefixes(cluster.nodes, findings))
    for node in cluster.nodes:
        for name in _state_of(node).in_use[:1]:
            findings.refuse([node.name], in_use(name))
        if any(build.state == "running" for build in node.installed.builds):
            findings.refuse([node.name], Failure("A build is running.", "Stop it first, with tensorsmith.hpc.cancel."))
        only_for = tuple(each.survey.hostname for each in actors.get(node, ()) if cluster.limited)
        request = UninstallRequest(node in actors, only_for, node.build_dir, node.modulefiles)
        orders[node.name] = [Order(Destination(node.prefix), request)]
    return Upkeep(orders, findings.frozen())


def _prefixes(nodes: Sequence[Node], findings: FindingsCollector) -> list[tuple[Node, list[Node]]]:
    """For each prefix of ours, the node that acts on it, and all that use it."""
    found = []
    for group in by_volume(nodes):
        actor = choose_leader(group)
        if _state_of(actor).ours:
            found.append((actor, group))
        elif _state_of(actor).exists:
            findings.refuse((node.name for node in group), not_ours(actor.prefix))
    return found


def _state_of(node: Node) -> PrefixState:
    return node.survey.holdings or PrefixState()
