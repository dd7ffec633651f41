"""`tensorsmith freeze`: freezes a model, optimises it for inference, and proves the result."""

from __future__ import annotations

import argparse
import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...module_utils._base.errors import Failure
from ...module_utils._base.text import table
from ...module_utils._in_release.engines import PACKAGES, PRECISIONS
from .._freeze.environment import has_unguarded_load, users_python
from .._freeze.freezer import FreezeRequest, freeze
from .._freeze.race import Entrant, entrants_for
from .._measuring.trials import arena
from .._measuring.workloads import of_model
from .measuring import add_limit, end_cleanly_on_signals
from .options import add_json, add_prefix, add_shapes, count, print_json, say

EXAMPLES = (
    "tensorsmith freeze model.keras frozen/",
    "tensorsmith freeze checkpoints/ frozen/ --outputs scores",
    "tensorsmith freeze --engine auto --batch 32 model.keras fast/",
    "tensorsmith freeze --import my_layers.py model.keras frozen/",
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
        "--import",
        dest="imports",
        action="append",
        default=[],
        metavar="MODULE",
        help="a module or Python file that defines the model's own layers; may be repeated",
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
    engine = options.engine
    workload = replace(
        of_model(options.model, "", options.batch, dict(options.shape)),
        inputs=options.inputs,
        outputs=options.outputs,
        signature=options.signature,
        samples=options.samples and os.path.abspath(options.samples),
        own_names=bool(engine),
        imports=tuple(options.imports),
    )
    if options.precision != "full" and not (workload.samples and engine):
        raise Failure(
            "Reduced precision changes results, so it is checked on real inputs.",
            "Give --engine, and --samples with a .npz file that has an array of examples for each input.",
        )
    if not 0 <= options.tolerance < math.inf:
        raise Failure(f"--tolerance {options.tolerance} is no share of an output.", "Give a number such as 0.05.")
    if os.path.lexists(out) or not out.parent.is_dir():
        problem = f"{out} exists already." if os.path.lexists(out) else f"{out.parent} is no folder."
        raise Failure(problem, "Name a new folder.")
    live, venv = users_python(options.prefix, workload.profile)
    if live.spec.package != "tensorflow" or workload.kind == "lite":
        raise Failure(
            "Freezing needs the full TensorFlow, and one of its models.", "A .tflite model is frozen already."
        )
    if options.precision == "bfloat16" and "bfloat16" not in live.site.traits.has:
        raise Failure("This CPU has no bfloat16 instructions.", "Keep full precision, or try --precision int8.")
    entrants = entrants_for(engine, options.precision, live.engines) if engine else [Entrant("tf")]
    end_cleanly_on_signals()
    with arena(live.prefix, options.trial_limit, venv) as ring:
        request = FreezeRequest(workload, out, entrants, options.tolerance, times_load=bool(engine))
        made, winner = freeze(request, live, ring, say)
    if winner.engine != "tf" and has_unguarded_load(live):
        say(
            f"tensorsmith.load in this release is too old to guard {winner.engine}, so it will use TensorFlow. "
            "A release that is installed from now on opens this folder at full speed. Ask your admin for one."
        )
    if options.json:
        chosen = {"engine": winner.engine, "precision": winner.precision, "engines": entrants}
        print_json({"path": str(out), **made, "error": winner.error, "speedup": winner.speedup, **chosen})
    else:
        _show(out, made, winner, entrants if engine else [], options.batch)
    return 0


def _show(out: Path, made: dict[str, Any], winner: Entrant, entrants: Sequence[Entrant], batch: int) -> None:
    print(f"{out}: {made['nodes'][1]} nodes, from {made['nodes'][0]}; {made['folded']} batch normalisations folded.")
    print(f"Inputs: {', '.join(made['inputs'])}. Outputs: {', '.join(made['outputs'])}.")
    if made["dropped_signatures"]:
        print(f"Dropped signatures: {', '.join(made['dropped_signatures'])}. Freeze each with --signature.")
    if made["left_out"]:
        print(f"Left out, to keep the results: {', '.join(made['left_out'])}.")
    if entrants:
        rows = [
            [each.name, *([f"{each.speed:.2f}x", f"{each.error:.1e}"] if each.speed else ["dropped", "-"])]
            for each in sorted(entrants, key=lambda each: -each.speed)
        ]
        print(table(["ENGINE", "SPEED", "ERROR"], rows))
        print(f"Kept {winner.name}. In Python: model = tensorsmith.load({str(out)!r})")
    if winner.only_timed_shape:
        print(f"{winner.engine} serves the timed shape, and TensorFlow all others. {winner.only_timed_shape}")
    print(
        f"Outputs differ by {winner.error:.1e} of the largest. Speed at batch {batch}: {winner.speedup} the original's."
    )
