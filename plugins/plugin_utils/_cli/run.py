"""`tensorsmith run`: starts a command bound, preloaded and tuned for its allocation."""

from __future__ import annotations

import argparse
import functools
import os

from ...module_utils._base.errors import Failure
from ...module_utils._host.topology import Topology, read_topology
from ...module_utils._in_release.startup import slurm_tasks_here
from ...module_utils._nvidia.devices import visible_gpus
from ...module_utils._nvidia.variables import DEVICE_ORDER, VISIBLE_DEVICES
from .._running import placement
from .._running.binding import bind
from .._running.instances import supervise
from .._running.placement import Place
from .._running.start import start
from .options import add_prefix, add_profile, count, say

EXAMPLES = (
    "tensorsmith run -- python train.py",
    "tensorsmith run --numa-node 1 -- python train.py",
    "tensorsmith run --profile throughput --instances numa -- python predict.py",
    "srun -n 4 tensorsmith run -- python train.py",
    "srun -N 2 tensorsmith run --multi-worker -- python train.py",
)
STATUSES = {"other": "the command's own status, or that of the first copy to fail"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Each copy gets its number (from 0) in TENSORSMITH_INSTANCE, and the count of copies in TENSORSMITH_INSTANCES."
    )
    add_profile(parser, "none")
    parser.add_argument(
        "--instances",
        type=lambda text: text if text in ("numa", "tuned") else count(text),
        metavar="N",
        help="start N copies on separate cores; `numa` starts one for each NUMA node, and `tuned` the number that "
        "tune found best",
    )
    parser.add_argument("--cpus", default="", metavar="LIST", help="bind to these CPUs, such as 0-7, and their memory")
    parser.add_argument("--numa-node", type=int, metavar="N", help="bind to this NUMA node's CPUs and memory")
    parser.add_argument(
        "--multi-worker",
        action="store_true",
        help="under srun, set TF_CONFIG so that the step's tasks train together; your own TF_CONFIG wins",
    )
    add_prefix(parser)
    parser.add_argument(
        "command", nargs=argparse.REMAINDER, metavar="-- COMMAND", help="what to start, with its arguments"
    )


def run(options: argparse.Namespace) -> int:
    command = options.command[options.command[:1] == ["--"] :]
    if not command:
        raise Failure("No command is given.", "Put it after --, as in: tensorsmith run -- python train.py")
    variables = {"TENSORSMITH_PROFILE": options.profile} if options.profile else {}
    topology = placement.narrow(read_topology(), options.cpus, options.numa_node)
    gpus = visible_gpus(os.environ)
    named = bool(options.cpus) or options.numa_node is not None
    own = placement.place_on(topology, topology.cores) if named else None
    rank = 0
    tasks = 1
    if (here := slurm_tasks_here()) > 1:
        number = int(os.environ.get("SLURM_LOCALID", 0)) % here
        places = placement.slurm_places(read_topology(confined=False), topology, here, os.environ)
        own = places[number]
        topology = topology.only(places[number].cpus)
        if len(gpus) > 1:
            gpus = {name: gpus[name] for name in placement.assign_gpus(places, gpus)[number].split(",")}
            variables |= _showing(",".join(gpus))
    if "SLURM_STEP_ID" in os.environ:
        rank = int(os.environ.get("SLURM_PROCID", 0))
        tasks = int(os.environ.get("SLURM_STEP_NUM_TASKS", 1))

    def become(place: Place | None, more: dict[str, str]) -> None:
        if place and (fallback := bind(place)):
            say(f"tensorsmith: {fallback}.")
        os.environ.update(place.variables if place else {})
        start(str(options.prefix.root), command, variables | more)

    if not options.instances:
        become(own, _as_worker(options, 0, 1))
    places = _places(options, topology)
    shown = placement.assign_gpus(places, gpus) if len(gpus) > 1 else [""] * len(places)
    shard = [
        {"TENSORSMITH_INSTANCE": str(rank * len(places) + n), "TENSORSMITH_INSTANCES": str(tasks * len(places))}
        | _as_worker(options, n, len(places))
        for n in range(len(places))
    ]
    return supervise(
        [functools.partial(become, place, shard[n] | _showing(shown[n])) for n, place in enumerate(places)]
    )


def _places(options: argparse.Namespace, topology: Topology) -> list[Place]:
    if options.instances == "numa":
        return placement.by_node(topology)
    if options.instances != "tuned":
        return placement.split(topology, options.instances)
    from .._measuring.trials import instance_count
    from .._running.live import look

    return placement.split(topology, instance_count(look(options.prefix, profile=options.profile).choices, topology))


def _as_worker(options: argparse.Namespace, instance: int, instances: int) -> dict[str, str]:
    if not options.multi_worker:
        return {}
    from .._running.multi_worker import worker_variables

    return worker_variables(os.environ, instance, instances)


def _showing(gpus: str) -> dict[str, str]:
    order = os.environ.get(DEVICE_ORDER, "PCI_BUS_ID")
    return {VISIBLE_DEVICES: gpus, DEVICE_ORDER: order} if gpus else {}
