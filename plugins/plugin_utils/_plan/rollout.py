"""The order in which hosts switch, and in which batches."""

from __future__ import annotations

from dataclasses import dataclass

from .model import Plan
from .sharing import leaders_of


@dataclass(frozen=True)
class Rollout:
    hosts: tuple[str, ...]
    batches: tuple[int, ...]  # as Ansible's `serial` takes them: the last size is repeated


def plan_rollout(plan: Plan) -> Rollout:
    """On a shared prefix a class switches as one, so its leader stands for it."""
    leaders = leaders_of(plan.nodes)
    named = {name for node in leaders for name in node.base.canary}
    acting = [node for node in leaders if node.name in plan.work and plan.work[node.name].releases]
    first = {leaders[node] for node in leaders if node.name in named}
    canaries = [node.name for node in acting if node in first]
    rest = [node.name for node in acting if node not in first]
    size = next((node.base.batch for node in acting if node.base.batch), "100%")
    count = -(-len(acting) * int(size[:-1]) // 100) if size.endswith("%") else int(size)
    return Rollout((*canaries, *rest), tuple(filter(None, (len(canaries), max(count, 1)))))
