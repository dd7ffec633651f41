"""Runs a subcommand, and turns each way in which it can end into an exit status."""

from __future__ import annotations

import os
import select
import sys
from collections.abc import Mapping

from ...module_utils._base.errors import Failure, explained
from .parsers import make_parsers, subcommand

_LIBRARIES = {"archspec": "archspec", "iced_x86": "iced-x86", "argcomplete": "argcomplete"}


def dispatch(commands: Mapping[str, str], words: list[str]) -> int:
    try:
        return _parse_and_run(commands, words)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        if not (unread := _unread_outputs()):  # some other pipe, which is our fault and must show
            raise
        for number in unread:
            _discard(number)
        return 141


def _parse_and_run(commands: Mapping[str, str], words: list[str]) -> int:
    try:
        with explained():
            try:
                if "_ARGCOMPLETE" in os.environ:  # the shell asks, by way of the script of `tensorsmith completion`
                    subcommand("completion").complete()
                parser, _own = make_parsers(commands, [word for word in words if not word.startswith("-")][:1])
                options = parser.parse_args(words)
                return int(subcommand(options.subcommand).run(options))
            except ModuleNotFoundError as error:
                if not (library := _LIBRARIES.get((error.name or "").partition(".")[0])):
                    raise
                raise Failure(
                    f"This needs the library {library}.",
                    f"On a node, run site.yml for it. Elsewhere, run: {sys.executable} -m pip install {library}",
                ) from None
            finally:
                _flush()
    except Failure as failure:
        print(f"tensorsmith: {failure}", file=sys.stderr)
        return 2


def _flush() -> None:
    """Here, and not as Python exits, where an error can no longer be caught."""
    try:
        print(end="", flush=True)
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            _discard(1)
        raise


def _unread_outputs() -> list[int]:
    poll = select.poll()
    for number in (1, 2):
        poll.register(number, select.POLLERR | select.POLLHUP)
    return [number for number, events in poll.poll(0) if events & (select.POLLERR | select.POLLHUP)]


def _discard(number: int) -> None:
    """Python tries once more to write what it holds as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), number)
