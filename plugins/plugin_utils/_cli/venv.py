"""`tensorsmith venv`: an environment for a user's own packages, on top of the release."""

from __future__ import annotations

import argparse
import os
import shlex

from .._running.layering import chosen_by, make_layer, write_interpreter
from .._running.live import look
from .options import add_prefix, text_path

EXAMPLES = ("tensorsmith venv ~/envs/project",)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=text_path, metavar="DIR", help="a new or empty folder")
    parser.add_argument("--without-pip", action="store_true", help="do not download pip if the release lacks it")
    # For `python -m venv`. Releases call it, and they never change.
    parser.add_argument("--interpreter-only", action="store_true", help=argparse.SUPPRESS)
    add_prefix(parser)


def run(options: argparse.Namespace) -> int:
    live = look(options.prefix)
    make = write_interpreter if options.interpreter_only else make_layer
    make(options.folder, options.prefix, live.release, chosen_by(live, os.environ), not options.without_pip)
    if not options.interpreter_only:
        print(f"Made {options.folder}, on {live.spec.package} {live.spec.version}. To use it:")
        print(f"  . {shlex.quote(str(options.folder))}/bin/activate")
    return 0
