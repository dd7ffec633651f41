"""The marks that a run puts on the prefixes that it works on, and what it confirms there at its end."""

from __future__ import annotations

from ...module_utils._base.destination import Destination
from ...module_utils._upkeep.runs import RunRequest
from .model import Plan
from .orders import Order, Orders, Work
from .releases import wanted_of


def run_orders(plan: Plan, compiles: bool = True, deploys: bool = True) -> Orders:
    links: dict[str, dict[str, str]] = {}
    for build in (build for build in plan.builds if deploys and not build.deferred):
        for variant in build.variants:
            links.setdefault(variant.node.name, {}).update(wanted_of(build, variant).links)
    orders = {}
    for node in plan.nodes:
        work = plan.work.get(node.name, Work())
        keys = tuple(order.job.key for order in work.builds if compiles)
        if keys or (deploys and (work.releases or work.tidying)):
            request = RunRequest(
                run=plan.caller.run,
                ended=plan.caller.ended,
                build_dir=node.build_dir,
                builds=keys,
                node_class=node.node_class,
                seen=node.state.count,
                links=links.get(node.name, {}),
            )
            orders[node.name] = [Order(Destination(node.prefix), request)]
    return orders
