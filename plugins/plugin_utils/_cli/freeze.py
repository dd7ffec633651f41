"""`tensorsmith freeze`: freezes a model, optimises it for inference, and proves the result."""

from __future__ import annotations

import argparse
import json
import os
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...module_utils._base.errors import Failure
from ...module_utils._base.files import read_json, remove, write_text
from ...module_utils._base.text import table
from ...module_utils._in_release.engines import DESCRIPTION, PACKAGES, PRECISIONS, file_of
from .._measuring.race import Entrant, entrants_for, race
from .._measuring.trials import Timing, arena, side_for
from .._measuring.workloads import of_model
from .._running.live import look
from .measuring import add_limit, end_cleanly_on_signals
from .options import add_json, add_prefix, add_shapes, count, print_json, say

EXAMPLES = (
    "tensorsmith freeze model.keras frozen/",
    "tensorsmith freeze checkpoints/ frozen/ --outputs scores",
    "tensorsmith freeze --engine auto --batch 32 model.keras fast/",
    "tensorsmith freeze --engine auto --precision int8 --samples inputs.npz model.keras small/",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "OUT becomes a SavedModel with no variables, and also holds the bare graph as frozen_graph.pb. "
        "In Python, tensorsmith.load(OUT) opens it on the engine that was chosen."
    )
    parser.add_argument("model", help="a SavedModel, a .keras or .h5 file, or a TF 1 checkpoint")
    parser.add_argument("out", type=Path, help="a folder that does not exist yet")
    parser.add_argument(
        "--signature", default="", help="the SavedModel's signature to freeze (default: serving_default)"
    )
    for name in ("inputs", "outputs"):
        parser.add_argument(
            f"--{name}",
            type=lambda text: tuple(text.split(",")),
            default=(),
            metavar="NODES",
            help=f"a checkpoint's {name}",
        )
    parser.add_argument(
        "--batch", type=count, default=1, help="the batch size for checking and timing the model (default: 1)"
    )
    parser.add_argument(
        "--engine",
        choices=("auto", *PACKAGES),
        default="",
        help="the engine that runs the model; `auto` times each installed engine, and keeps the fastest",
    )
    parser.add_argument(
        "--precision",
        choices=list(PRECISIONS),
        default="full",
        help="the precision to compute in; a lower one changes results (default: %(default)s)",
    )
    parser.add_argument(
        "--samples",
        default="",
        metavar="FILE",
        help="a .npz or .npy file of real inputs, on which the outputs are checked",
    )
    parser.add_argument(
        "--tolerance",
        type=float,
        default=0.05,
        metavar="SHARE",
        help="the error that reduced precision may have, relative to the largest output (default: %(default)s)",
    )
    add_shapes(parser)
    add_limit(parser)
    add_prefix(parser)
    add_json(parser)


def run(options: argparse.Namespace) -> int:
    out = options.out.absolute()
    workload = of_model(options.model, "", options.batch, dict(options.shape))
    workload = replace(workload, inputs=options.inputs, outputs=options.outputs, signature=options.signature)
    samples, engine = options.samples and os.path.abspath(options.samples), options.engine
    workload = replace(workload, samples=samples, own_names=bool(engine))
    if options.precision != "full" and not (samples and engine):
        raise Failure(
            "Reduced precision changes results, so it is checked on real inputs.",
            "Give --engine, and --samples with a .npz file that has an array of examples for each input.",
        )
    if out.exists() or not out.parent.is_dir():
        raise Failure(f"{out} exists already." if out.exists() else f"{out.parent} is no folder.", "Name a new folder.")
    live = look(options.prefix, profile=workload.profile)
    if live.spec.package != "tensorflow" or workload.kind == "lite":
        raise Failure(
            "Freezing needs the full TensorFlow, and one of its models.", "A .tflite model is frozen already."
        )
    if options.precision == "bfloat16" and "bfloat16" not in live.site.traits.has:
        raise Failure("This CPU has no bfloat16 instructions.", "Keep full precision, or try --precision int8.")
    entrants = entrants_for(engine, options.precision, live.engines) if engine else [Entrant("tf")]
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

        def compare(running: Sequence[Entrant]) -> list[Timing]:
            own = [
                replace(side, frozen=True, engine=engine and each.engine, precision=each.precision) for each in running
            ]
            return ring.compare(workload, [side, *own])

        winner = race(entrants, compare, options.tolerance, say)
        _keep(Path(folder, "model"), winner, entrants)
        Path(folder, "model").rename(out)
    if options.json:
        chosen = {"engine": winner.engine, "precision": winner.precision, "engines": entrants}
        print_json({"path": str(out), **made, "error": winner.error, "speedup": winner.speedup, **chosen})
        return 0
    print(f"{out}: {made['nodes'][1]} nodes, from {made['nodes'][0]}; {made['folded']} batch normalisations folded.")
    print(f"Inputs: {', '.join(made['inputs'])}. Outputs: {', '.join(made['outputs'])}.")
    if engine:
        rows = [
            [each.name, *([f"{each.speed:.2f}x", f"{each.error:.1e}"] if each.speed else ["dropped", "-"])]
            for each in sorted(entrants, key=lambda each: -each.speed)
        ]
        print(table(["ENGINE", "SPEED", "ERROR"], rows))
        print(f"Kept {winner.name}. In Python: model = tensorsmith.load({str(out)!r})")
    print(
        f"Outputs differ by {winner.error:.1e} of the largest. "
        f"Speed at batch {options.batch}: {winner.speedup} the original's."
    )
    return 0


def _keep(folder: Path, winner: Entrant, entrants: Sequence[Entrant]) -> None:
    for each in (each for each in entrants if each is not winner):
        remove(Path(file_of(str(folder), each.engine, each.precision)).parent)
    chosen = {"engine": winner.engine, "precision": winner.precision, "error": winner.error}
    write_text(folder / DESCRIPTION, json.dumps(read_json(folder / DESCRIPTION) | chosen, indent=2) + "\n")
