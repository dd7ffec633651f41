"""`tensorsmith inspect`: how a wheel was built, or how two differ."""

from __future__ import annotations

import argparse
from pathlib import Path

from ...module_utils._base.records import plain
from ...module_utils._base.text import table
from .._inspection.wheel import inspect_wheel
from .._inspection.wording import LABELS, differences, in_words, untold
from .options import add_json, print_json, use_check_libraries

EXAMPLES = (
    "tensorsmith inspect tensorflow.whl",
    "tensorsmith inspect ours.whl theirs.whl --json",
)
STATUSES = {"1": "the two wheels differ"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "None of the wheel's code is run."
    parser.add_argument("wheel", type=Path, help="a wheel of TensorFlow or tflite_runtime")
    parser.add_argument("other", type=Path, nargs="?", help="a wheel to compare it with")
    add_json(parser)


def run(options: argparse.Namespace) -> int:
    use_check_libraries()
    facts = [inspect_wheel(path) for path in (options.wheel, options.other) if path]
    changed = differences(in_words(facts[0]), in_words(facts[-1]))
    if options.json:
        keys = [key for key, label in LABELS.items() if label in changed]
        pairs = {key: [plain(each)[key] for each in facts] for key in keys}
        print_json({"wheels": facts, "differences": pairs} if options.other else facts[0])
        return int(bool(changed))
    if not options.other:
        print(table(["wheel", options.wheel.name], [list(row) for row in in_words(facts[0]).items()]))
    elif changed:
        print(table(["", "FIRST", "SECOND"], [[label, *pair] for label, pair in changed.items()]))
    else:
        print("No difference found.")
    print("\nCould not tell:", *untold(*facts), sep="\n  ")
    return int(bool(changed))
