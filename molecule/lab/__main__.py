"""`python -m lab`, run from the molecule folder."""

from __future__ import annotations

import argparse
import shutil
import sys
from pathlib import Path

from . import debian, nodes
from .cache import LabError, cache_dir


def main() -> None:
    parser = argparse.ArgumentParser(prog="lab", description="Throw-away Debian nodes for the scenarios.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, purpose in (("up", "start nodes"), ("supervise", "what `up` leaves running")):
        command = commands.add_parser(name, help=purpose)
        command.add_argument("state", type=Path)
        command.add_argument("names", nargs="+")
        command.add_argument("--owner", type=int, help="remove the nodes when this process ends")
    commands.add_parser("down", help="stop and remove nodes").add_argument("state", type=Path)
    commands.add_parser("kit", help="link the offline build kit at a path").add_argument("link", type=Path)
    commands.add_parser("farm", help="copy the programs of a build farm to a path").add_argument("copy", type=Path)
    debs = commands.add_parser("debs", help="download a package, and what a node lacks for it, into a new folder")
    debs.add_argument("folder", type=Path)
    debs.add_argument("package")
    commands.add_parser("clean", help="remove the cached image and kit")
    arguments = parser.parse_args()

    if arguments.command == "up":
        nodes.up(arguments.state.absolute(), arguments.names, arguments.owner)
    elif arguments.command == "supervise":
        nodes.supervise(arguments.state, arguments.names, arguments.owner)
    elif arguments.command == "down":
        nodes.down(arguments.state.absolute())
    elif arguments.command == "kit":
        from .kit import kit

        arguments.link.unlink(missing_ok=True)
        arguments.link.symlink_to(kit())
    elif arguments.command == "farm":
        from .farm import farm

        shutil.copytree(farm(), arguments.copy, symlinks=True)
    elif arguments.command == "debs":
        debian.download_for_a_node(arguments.package, arguments.folder)
    else:
        shutil.rmtree(cache_dir(), ignore_errors=True)


if __name__ == "__main__":
    try:
        main()
    except LabError as error:
        sys.exit(str(error))
