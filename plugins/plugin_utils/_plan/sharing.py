"""Nodes of one class on one prefix are a team. Its leader installs, and the others only check the result."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ...module_utils._base.errors import Failure
from .model import Build, FindingsCollector, Node
from .releases import release_of


def by_volume(nodes: Iterable[Node]) -> list[list[Node]]:
    found: dict[str, list[Node]] = {}
    for node in nodes:
        found.setdefault(node.volume(node.prefix), []).append(node)
    return list(found.values())


def choose_leader(nodes: Iterable[Node]) -> Node:
    """One that may write. Then one that is reached through Slurm, as the others may be busy; then the strongest."""

    def rank(node: Node) -> tuple[bool, bool, int, str]:
        place = node.survey.places.get(node.prefix)
        return bool(place and not place.writable), not node.base.slurm_node, -node.survey.cpus, node.name

    return min(nodes, key=rank)


def leaders_of(nodes: Iterable[Node]) -> dict[Node, Node]:
    teams: dict[tuple[str, str], list[Node]] = {}
    for node in nodes:
        if node.host.target:
            teams.setdefault((node.volume(node.prefix), node.node_class), []).append(node)
    return {node: leader for team in teams.values() for leader in [choose_leader(team)] for node in team}


def sharers(nodes: Sequence[Node]) -> set[Node]:
    """Those whose prefix other nodes use too, in this run or not."""
    return {
        node
        for group in by_volume(nodes)
        for node in group
        if len(group) > 1
        or node.base.shared
        or node.base.slurm_node
        or (node.base.shared is None and (place := node.survey.places.get(node.prefix)) and place.on_network)
    }


def check_sharing(
    nodes: Sequence[Node], builds: Sequence[Build], leaders: dict[Node, Node], findings: FindingsCollector
) -> None:
    for group in by_volume(nodes):
        if len({node.survey.architecture for node in group}) > 1:
            problem = f"{group[0].prefix} is shared by nodes of two architectures, whose tools cannot be mixed."
            findings.refuse((node.name for node in group), Failure(problem, "Give each its own tensorflow_prefix."))
    wanted: dict[Node, dict[str, str]] = {}
    for build in builds:
        for variant in build.variants:
            wanted.setdefault(variant.node, {})[variant.name] = release_of(build, variant).name
    for node, own in wanted.items():
        if own != wanted.get(leaders[node], own):
            findings.refuse(
                [leaders[node].name, node.name],
                Failure(
                    f"These nodes share {node.prefix} and are of one class, but would get different releases.",
                    "Give them the same settings. If their Pythons differ, name a common one in tensorflow_python.",
                ),
            )
