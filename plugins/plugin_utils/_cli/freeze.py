"""`tensorsmith freeze`: freezes a model, optimises it for inference, and proves the result."""

from __future__ import annotations

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from ...module_utils._base.errors import Failure
from ...module_utils._base.statistics import estimate
from .._measuring.trials import TOLERANCE, Timing, arena, side_for
from .._measuring.workloads import of_model
from .._running.live import look
from .measuring import add_limit, end_cleanly_on_signals
from .options import add_json, add_prefix, add_shapes, count, print_json, say

EXAMPLES = (
    "tensorsmith freeze model.keras frozen/",
    "tensorsmith freeze checkpoints/ frozen/ --outputs scores",
)
ROUNDS = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "OUT becomes a SavedModel with no variables, and also holds the bare graph as frozen_graph.pb."
    parser.add_argument("model", help="a SavedModel, a .keras or .h5 file, or a TF 1 checkpoint")
    parser.add_argument("out", type=Path, help="a folder that does not exist yet")
    parser.add_argument("--signature", default="", help="of a SavedModel (default: serving_default)")
    for name in ("inputs", "outputs"):
        parser.add_argument(
            f"--{name}",
            type=lambda text: tuple(text.split(",")),
            default=(),
            metavar="NODES",
            help=f"a checkpoint's {name}",
        )
    parser.add_argument("--batch", type=count, default=1, help="for the check and the timing (default: 1)")
    add_shapes(parser)
    add_limit(parser)
    add_prefix(parser)
    add_json(parser)


def run(options: argparse.Namespace) -> int:
    out = options.out.absolute()
    workload = of_model(options.model, "", options.batch, dict(options.shape))
    workload = replace(workload, inputs=options.inputs, outputs=options.outputs, signature=options.signature)
    if out.exists() or not out.parent.is_dir():
        raise Failure(f"{out} exists already." if out.exists() else f"{out.parent} is no folder.", "Name a new folder.")
    live = look(options.prefix, profile=workload.profile)
    if live.spec.package != "tensorflow" or workload.kind == "lite":
        raise Failure(
            "Freezing needs the full TensorFlow, and one of its models.", "A .tflite model is frozen already."
        )
    end_cleanly_on_signals()
    # Full precision, and one process: only the graph is to differ.
    side = side_for(
        live.release, live.site.traits, live.profile, {**live.choices, "instances": "one", "precision": "full"}, False
    )
    with (
        arena(live.prefix, options.trial_limit) as ring,
        tempfile.TemporaryDirectory(dir=out.parent, prefix=".frozen-") as folder,
    ):
        say("Freezing.")
        made = ring.freeze(workload, live.release, f"{folder}/model")
        ratios = []
        for number in range(ROUNDS):
            say(f"Comparing with the original, round {number + 1} of {ROUNDS}.")
            original, frozen = ring.compare(workload, [side, replace(side, frozen=True)])
            error = _checked(original, frozen)
            ratios.append(frozen.over(original))
        Path(folder, "model").rename(out)
    gain = estimate(ratios)
    if options.json:
        print_json({"path": str(out), **made, "error": error, "speedup": gain})
    else:
        print(
            f"{out}: {made['nodes'][1]} nodes, from {made['nodes'][0]}; {made['folded']} batch normalisations folded."
        )
        print(f"Inputs: {', '.join(made['inputs'])}. Outputs: {', '.join(made['outputs'])}.")
        print(f"Outputs differ by {error:.1e} of the largest. Speed at batch {options.batch}: {gain} the original's.")
    return 0


def _checked(original: Timing, frozen: Timing) -> float:
    for name, timing in (("model", original), ("frozen model", frozen)):
        if timing.failure:
            raise Failure(
                f"The {name} does not run, so nothing was written. {timing.failure.problem}", timing.failure.remedy
            )
    error = frozen.error(original)
    if error > TOLERANCE or not original.outputs:
        raise Failure(
            f"The frozen model's outputs differ by {error:.1e} of the largest, so nothing was written."
            if original.outputs
            else "The model has no output of numbers to compare, so nothing was written.",
            "Export it for inference: with training=False, and nothing random in it.",
        )
    return error
