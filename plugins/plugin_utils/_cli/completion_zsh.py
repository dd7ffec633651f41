"""The completion script for zsh. It can be evaluated, or be saved as `_tensorsmith` in a folder of `fpath`."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping

from .grammar import Argument, Grammar

_ACTIONS = {"file": "_files", "folder": "_files -/", "command": "_tensorsmith_command", "text": " "}

_SCRIPT = """\
#compdef tensorsmith
# Written by `tensorsmith completion zsh`.

_tensorsmith_command() {{
    if [[ $words[1] == -- ]] && (( CURRENT > 1 )); then
        shift words
        (( CURRENT-- ))
    fi
    _normal
}}

_tensorsmith() {{
    local -a subcommands=({subcommands})
    if (( CURRENT == 2 )); then
        _arguments : {options} '1:command:{{_describe command subcommands}}'
        return
    fi
    shift words
    (( CURRENT-- ))
    case $words[1] in
{cases}
    esac
}}

if [[ $funcstack[1] == _tensorsmith ]]; then
    _tensorsmith "$@"
else
    compdef _tensorsmith tensorsmith
fi
"""


def script(top: Grammar, commands: Mapping[str, Grammar]) -> str:
    cases = (
        f"    {name}) _arguments -S : {_words([*_options(grammar), *_positionals(grammar)])} ;;"
        for name, grammar in commands.items()
    )
    return _SCRIPT.format(
        subcommands=_words(f"{name}:{grammar.purpose}" for name, grammar in commands.items()),
        options=_words(_options(top)),
        cases="\n".join(cases),
    )


def _options(grammar: Grammar) -> Iterator[str]:
    for option in grammar.options:
        for flag in option.flags:
            start, about = "*" * option.repeats + flag, f"[{_escaped(option.help)}]"
            yield start + about if option.kind == "switch" else f"{start}={about}:{_value(option)}"


def _positionals(grammar: Grammar) -> Iterator[str]:
    for each in grammar.positionals:
        # The options that follow a command are its own.
        yield ("(-)*:::" if each.kind == "command" else "*:" if each.repeats else ":") + _value(each)


def _value(argument: Argument) -> str:
    action = f"({' '.join(map(_escaped, argument.choices))})" if argument.choices else _ACTIONS[argument.kind]
    return f"{_escaped(argument.name)}:{action}"


def _escaped(text: str) -> str:
    return re.sub(r"([\\\[\]:])", r"\\\1", text)


def _words(words: Iterable[str]) -> str:
    return " \\\n        ".join(map(shlex.quote, words))
