"""The `tensorsmith` command. Each subcommand is a file beside this one, which is imported only when it is used."""

from __future__ import annotations

import argparse
import importlib
import sys
from collections.abc import Sequence

from .._base.errors import Failure, explained

COMMANDS = {
    "doctor": "check this installation, as this user, on this node",
    "inspect": "show how a wheel was built, or how two differ",
}


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    parser = argparse.ArgumentParser(
        prog="tensorsmith",
        description="Works with the TensorFlow that Tensorsmith installed.",
        epilog="The exit status is 2 for wrong usage or input. Each command's --help gives its others.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        own = commands.add_parser(name, help=purpose, description=purpose[0].upper() + purpose[1:] + ".")
        if words[:1] == [name]:
            module = importlib.import_module(f"{__package__}.{name}")
            module.add_arguments(own)
    options = parser.parse_args(words)
    try:
        with explained():
            return int(module.run(options))
    except Failure as failure:
        print(f"tensorsmith: {failure}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
