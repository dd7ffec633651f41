"""The `tensorsmith` command. Each subcommand is a file beside this one, which is imported only when it is used."""

from __future__ import annotations

import sys

COMMANDS = {
    "run": "start a command bound, preloaded and tuned for its allocation",
    "env": "show the settings that a job gets, each with its reason",
    "topology": "show the CPUs and memory that this process may use",
    "bench": "compare builds and settings",
    "tune": "search for the best settings, and keep them",
    "freeze": "freeze a model, and optimise it for inference",
    "doctor": "check this installation, as this user, on this node",
    "diagnose": "name the cause of a failed build or run, and the remedy",
    "inspect": "show how a wheel was built, or how two differ",
}


def main(arguments: list[str] | None = None) -> int:
    words = sys.argv[1:] if arguments is None else arguments
    if words[:2] == ["run", "--"] and words[2:]:  # importing argparse would double the cost of every such start
        from .._running.start import own_prefix, start_plainly

        start_plainly(own_prefix(), words[2:])
    return _parse_and_run(words)


def _parse_and_run(words: list[str]) -> int:
    import argparse
    import importlib

    from .._base.errors import Failure, explained

    parser = argparse.ArgumentParser(
        prog="tensorsmith",
        description="Works with the TensorFlow that Tensorsmith installed.",
        epilog="The exit status is 2 for wrong usage or input. Each command's --help gives its others.",
    )
    commands = parser.add_subparsers(dest="subcommand", required=True, metavar="COMMAND")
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
