"""Joins a plan to the depot or the bundle that serves it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...module_utils._base.errors import Failure
from ...module_utils._base.records import plain
from .._plan.model import Plan
from .._plan.needs import Need
from .bundle import folder_for
from .depot import Depot
from .own_files import OwnFiles


def arrange(plan: Plan, needs: Mapping[str, Sequence[Need]], reports: Path) -> tuple[dict[str, Any], list[Any]]:
    """For each host, where its downloads are; and the needs still to fetch. What a bundle lacks becomes a problem."""
    supply = {}
    to_fetch: dict[str, Need] = {}
    for node in (node for node in plan.nodes if node.fed or node.name in needs):
        own, base = needs.get(node.name, ()), node.base
        folder = folder_for(Path(base.bundle), base.bundle_sha256, reports) if base.bundle else reports / "depot"
        supply[node.name] = {"depot": str(folder), "needs": [need.name for need in own], "only": node.fed}
        lacking = [need for need in own if not Depot(folder).recorded(need.name)]
        if base.bundle and lacking:
            problem = f"{base.bundle} lacks {'; '.join(need.what for need in lacking)}."
            remedy = "Make it again, with these settings and with these nodes' surveys in tensorflow_surveys."
            plan.findings.refuse([node.name], Failure(problem, remedy))
        else:
            to_fetch |= {need.name: need for need in lacking if not (need.optional and need.name in to_fetch)}
    # A build comes after the tools that it uses, and before the release that needs its requirements.
    return supply, plain(sorted(to_fetch.values(), key=lambda need: (need.stage != "build", need.kind == "build")))


def own_files(plan: Plan, given: Mapping[str, Mapping[str, Any]]) -> OwnFiles:
    """`given` are each host's variables."""
    found = OwnFiles()
    for wish in (wish for build in plan.builds for wish in build.wishes):
        with plan.findings.noting(wish.node.name):
            commit = wish.inputs.source.ref if wish.inputs.source else ""
            found.note(given[wish.node.name], wish.variant, wish.settings, commit)
    return found
