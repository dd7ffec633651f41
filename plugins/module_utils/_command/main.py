"""The `tensorsmith` command."""

from __future__ import annotations

import argparse
import json
import os
import textwrap
from collections.abc import Sequence
from pathlib import Path

from .._base.layout import Prefix, default_prefix
from .._base.records import plain


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="tensorsmith", description="Works with the TensorFlow that Tensorsmith installed."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    doctor = commands.add_parser(
        "doctor",
        help="check this installation, as this user, on this node",
        epilog="The exit status is 0 if all is well, 1 if a check fails, and 2 for wrong usage.",
    )
    doctor.add_argument("--prefix", type=Path, default=_own_prefix(), help="the installation (default: %(default)s)")
    doctor.add_argument("--json", action="store_true", help="print the checks as JSON")
    options = parser.parse_args(arguments)
    return _doctor(Prefix(options.prefix.resolve()), options.json)


def _own_prefix() -> str:
    in_home = default_prefix(root=False, home=str(Path.home()))
    return os.environ.get("TENSORSMITH_PREFIX") or (in_home if os.path.isdir(in_home) else default_prefix(True, ""))


def _doctor(prefix: Prefix, as_json: bool) -> int:
    from .doctor import examine

    checks = []
    for check in examine(prefix):
        checks.append(check)
        if not as_json:
            text = "\n".join(filter(None, (check.detail, check.remedy)))
            print(
                f"{'ok' if check.passed else 'BROKEN':7}{check.name:16}{textwrap.indent(text, ' ' * 23).lstrip()}",
                flush=True,
            )
    passed = all(check.passed for check in checks)
    if as_json:
        print(json.dumps({"passed": passed, "checks": plain(checks)}, indent=2))
    return 0 if passed else 1
