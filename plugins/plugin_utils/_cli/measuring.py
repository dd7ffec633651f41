"""What `bench` and `tune` share: the choice of workloads, and the check that the node is quiet."""

from __future__ import annotations

import argparse
import signal

from ...module_utils._base.errors import Failure
from .._measuring import workloads
from .._measuring.trials import LIMIT_SECONDS, busy_share
from .._measuring.workloads import Workload
from .options import add_json, add_prefix, add_profile, add_shapes, count, say, seconds

BUSY = 0.15


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--workload",
        action="append",
        default=[],
        choices=list(workloads.built_in()),
        help="a built-in workload; may be repeated",
    )
    parser.add_argument(
        "--size",
        type=count,
        default=workloads.MATMUL_SIZE,
        help="the number of rows and columns in matmul's matrices (default: %(default)s)",
    )
    parser.add_argument("--model", help="your own SavedModel, Keras file or .tflite file")
    parser.add_argument("--batch", type=count, help="the batch size for --model")
    add_shapes(parser)
    add_profile(parser)
    add_limit(parser)
    parser.add_argument("--force", action="store_true", help="measure even if the node is busy")
    add_prefix(parser)
    add_json(parser)
    parser.add_argument("command", nargs="*", metavar="-- COMMAND", help="your own command, which is timed as a whole")


def add_limit(parser: argparse.ArgumentParser) -> None:
    help_text = "the longest that one start or step may take (default: %(default)s seconds)"
    parser.add_argument("--trial-limit", type=seconds, default=LIMIT_SECONDS, metavar="TIME", help=help_text)


def named_workloads(options: argparse.Namespace, profile: str) -> list[Workload]:
    return [
        *(workloads.built_in(options.size)[name] for name in options.workload),
        *(
            [workloads.of_model(options.model, options.profile, options.batch, dict(options.shape))]
            if options.model
            else []
        ),
        *([workloads.of_command(options.command, profile)] if options.command else []),
    ]


def end_cleanly_on_signals() -> None:
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)


def check_quiet(force: bool) -> list[str]:
    """Returns the warning, if there is one."""
    end_cleanly_on_signals()
    if busy_share() <= BUSY or (share := busy_share()) <= BUSY:
        return []
    problem = f"Other work is using {share:.0%} of these CPUs, which spoils any measurement."
    if not force:
        raise Failure(problem, "Wait, take an exclusive allocation, or give --force.")
    say(problem)
    return [problem]
