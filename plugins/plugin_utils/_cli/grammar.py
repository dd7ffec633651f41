"""What a parser takes, in the terms that a shell's completion needs."""

from __future__ import annotations

import argparse
from dataclasses import dataclass
from pathlib import Path

# A value's kind follows from its name in --help. Any other of type Path is a file.
_KINDS = {"DIR": "folder", "FILE": "file", "MODEL": "file", "-- COMMAND": "command"}


@dataclass(frozen=True)
class Argument:
    flags: tuple[str, ...]  # none for a positional one
    name: str
    help: str
    kind: str  # switch, choice, file, folder, command or text
    choices: tuple[str, ...]
    repeats: bool


@dataclass(frozen=True)
class Grammar:
    purpose: str
    options: tuple[Argument, ...]
    positionals: tuple[Argument, ...]


def read_grammar(parser: argparse.ArgumentParser, purpose: str) -> Grammar:
    arguments = [_argument(action) for action in parser._actions if action.help != argparse.SUPPRESS]
    return Grammar(
        purpose, tuple(each for each in arguments if each.flags), tuple(each for each in arguments if not each.flags)
    )


def _argument(action: argparse.Action) -> Argument:
    name = str(action.metavar or action.dest).upper()
    kind = "choice" if action.choices else _KINDS.get(name, "file" if action.type is Path else "text")
    return Argument(
        flags=tuple(action.option_strings),
        name=name.strip("-[] ").lower(),
        help=(action.help or "") % vars(action),
        kind="switch" if action.nargs == 0 else kind,
        choices=tuple(map(str, action.choices or ())),
        repeats=isinstance(action, argparse._AppendAction) or action.nargs in ("*", "+", argparse.REMAINDER),
    )
