"""The entries that a run will add to the journals, and the number of the change that each is part of."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ...module_utils._base.destination import Destination
from ...module_utils._release.history import ClassState, Entry, entries_for, is_fixed
from ...module_utils._upkeep.tidy import TidyRequest
from .command import command_digest
from .model import Caller, Change, FindingsCollector, Node, Plan
from .orders import Order, Work
from .retiring import retirements
from .sharing import by_volume, choose_leader
from .site_modules import has_old_style, style_of
from .sleepers import sleep_marks


class Numbering:
    """A new change gets a number above all that any journal has, so no clock decides what a rollback undoes."""

    def __init__(self, nodes: Iterable[Node], caller: Caller) -> None:
        self.orders: dict[tuple[str, str], tuple[int, str]] = {}
        self.next = caller.last_number + 1
        for state in (state for node in nodes for state in node.installed.classes.values()):
            self.next = max(self.next, state.order[0] + 1)
            for name, switch in (pair for pair in state.switches.items() if not pair[1].undone):
                key = name, _on_every_class(state.links.get(name, ""), state)
                self.orders[key] = max(switch.order, self.orders.get(key, switch.order))

    def of(self, state: ClassState, entries: Sequence[Entry]) -> tuple[int, str]:
        """A class that only catches up with a change that it missed joins that change."""
        after = state.after(*entries)
        keys = [(each.name, _on_every_class(each.after, after)) for each in entries if each.action != "name"]
        known = [self.orders.get(key, (0, "")) for key in keys]
        joins = known and (0, "") not in known and max(known) >= state.order
        return max(known) if joins else (self.next, "")


def _on_every_class(target: str, state: ClassState) -> str:
    """Each class has a release of its own, and their fixed name is what they have in common."""
    fixed_names = (name for name, release in state.links.items() if release == target and is_fixed(name))
    return min(fixed_names, default=target)


def plan_changes(
    work: Mapping[str, Work],
    leaders: Mapping[Node, Node],
    caller: Caller,
    whole: bool,
    sleepers: Sequence[str],
    findings: FindingsCollector,
) -> tuple[dict[str, Work], tuple[Change, ...]]:
    """The work, with its switches numbered and the tidying added. `whole` says that the run sees every node."""
    numbering, planned, changes = Numbering(leaders, caller), dict(work), []
    for team_leaders in by_volume(dict.fromkeys(leaders.values())):
        awake = {node.node_class: _as_left(node, work.get(node.name, Work())) for node in team_leaders}
        for node in team_leaders:
            own, state, orders, entries = work.get(node.name, Work()), node.state, [], []
            # The default goes first, so that users of a new prefix never get another.
            for order in sorted(own.releases, key=lambda order: (not order.activate.default, not order.activate.head)):
                switches = entries_for(node.node_class, state, order.activate)
                number, label = numbering.of(node.state, switches)
                request = replace(order.activate, seen=node.state.count, number=number, change=label, by=caller.run.by)
                orders.append(replace(order, activate=request))
                entries += [replace(each, number=number) for each in switches]
                state = state.after(*switches)
            classes = {node.node_class: state}
            if whole and node is choose_leader(team_leaders):  # it acts for the classes that have no node
                led = {each.node_class for each in team_leaders}
                classes |= {name: each for name, each in node.installed.classes.items() if name not in led}
            retired = []
            for name, after in classes.items():
                before = node.state if name == node.node_class else after
                gone = retirements(node, name, after, findings)
                number, label = numbering.of(before, gone)
                gone = [
                    replace(each, number=number, change=label, by=caller.run.by, why=node.base.reason) for each in gone
                ]
                retired += gone
                if all_entries := (*(entries if name == node.node_class else ()), *gone):
                    changes.append(Change(node, name, before, all_entries))
            marks = sleep_marks(node, awake, sleepers, findings) if node is choose_leader(team_leaders) else {}
            tidy = TidyRequest(tuple(retired), node.base.module_refresh, style_of(node.base), marks)
            tidying = [Order(Destination(node.prefix), tidy)]
            is_dated = has_old_command(node) or has_old_style(node)  # A switch brings both up to date.
            due = retired or marks or node.installed.untidy or (is_dated and not orders)
            if due or orders:
                planned[node.name] = replace(own, releases=tuple(orders), tidying=tuple(tidying if due else ()))
    return planned, tuple(changes)


def _as_left(node: Node, work: Work) -> ClassState:
    state = node.state
    for order in work.releases:
        state = state.after(*entries_for(node.node_class, state, order.activate))
    return state


def old_commands(plan: Plan) -> list[str]:
    """The hosts that get a new `tensorsmith` command, and no release."""
    idle = {name for name, work in plan.work.items() if work.tidying and not work.releases}
    return [node.name for node in plan.nodes if node.name in idle and has_old_command(node)]


def has_old_command(node: Node) -> bool:
    return node.installed.command not in ("", command_digest())
