"""`tensorsmith venv`: an environment for a user's own packages, on top of the release."""

from __future__ import annotations

import argparse
import os
import shlex
from pathlib import Path

from .._running.layering import chosen_by, make_layer
from .._running.live import look
from .options import add_prefix

EXAMPLES = ("tensorsmith venv ~/envs/project",)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=lambda path: Path(os.path.abspath(path)), metavar="DIR", help="a new or empty folder"
    )
    parser.add_argument("--without-pip", action="store_true", help="install no pip, which needs the package index")
    add_prefix(parser)


def run(options: argparse.Namespace) -> int:
    live = look(options.prefix)
    make_layer(options.folder, options.prefix, live.release, chosen_by(live, os.environ), not options.without_pip)
    print(f"Made {options.folder}, on {live.spec.package} {live.spec.version}. To use it:")
    print(f"  . {shlex.quote(str(options.folder))}/bin/activate")
    return 0
