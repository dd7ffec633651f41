"""`tensorsmith diagnose`: why a build or a run failed."""

from __future__ import annotations

import argparse
from pathlib import Path

from ...module_utils._diagnosis.diagnose import as_text, diagnose
from .options import add_json, print_json

EXAMPLES = (
    "tensorsmith diagnose build.log",
    "head -n 9000 slurm-4711.out | tensorsmith diagnose -",
)
STATUSES = {"0": "the log shows no failure", "1": "the log shows a failure"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", type=Path, help="any build or run log, gzipped or not. - is standard input")
    add_json(parser)


def run(options: argparse.Namespace) -> int:
    diagnosis = diagnose(options.log)
    if options.json:
        print_json(diagnosis)
    else:
        print(as_text(diagnosis))
    return int(bool(diagnosis.first_error))
