"""Options that several subcommands have."""

from __future__ import annotations

import argparse
import os
import sys

from .._base.layout import Prefix, default_prefix


def add_prefix(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--prefix", type=_prefix, default=own_prefix(), help="the installation (default: %(default)s)")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def print_json(data: object) -> None:
    import json

    from .._base.records import plain

    print(json.dumps(plain(data), indent=2))


def own_prefix() -> str:
    in_home = default_prefix(root=False, home=os.path.expanduser("~"))
    return os.environ.get("TENSORSMITH_PREFIX") or (in_home if os.path.isdir(in_home) else default_prefix(True, ""))


def use_check_libraries() -> None:
    """On a node, the libraries that verification installed."""
    sys.path += map(str, sorted(_prefix(own_prefix()).tools.glob("checks-*")))


def _prefix(path: str) -> Prefix:
    from pathlib import Path

    return Prefix(Path(path).resolve())
