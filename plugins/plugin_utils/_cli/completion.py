"""`tensorsmith completion`: a shell's completion script, made from the parsers."""

from __future__ import annotations

import argparse

from . import completion_bash, completion_zsh
from .grammar import read_grammar
from .main import COMMANDS
from .parsers import make_parsers

EXAMPLES = (
    'eval "$(tensorsmith completion bash)"    # in ~/.bashrc',
    'eval "$(tensorsmith completion zsh)"     # in ~/.zshrc, after compinit',
    "tensorsmith completion bash > /etc/bash_completion.d/tensorsmith",
)
_SHELLS = {"bash": completion_bash.script, "zsh": completion_zsh.script}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=list(_SHELLS), help="the shell that is to read it")


def run(options: argparse.Namespace) -> int:
    top, parsers = make_parsers(COMMANDS, COMMANDS)
    commands = {name: read_grammar(parser, COMMANDS[name]) for name, parser in parsers.items()}
    print(_SHELLS[options.shell](read_grammar(top, ""), commands), end="")
    return 0
