"""The completion script for bash. It does not need the package bash-completion."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Mapping

from .grammar import Argument, Grammar

_SCRIPT = """\
# Written by `tensorsmith completion bash`.

# Sets `kind` and `choices` for a subcommand's option, its Nth positional argument, or - for the options themselves.
_tensorsmith_takes() {
    kind= choices=
    case "$1 $2" in
@CASES@
    esac
}

_tensorsmith() {
    local word glue= words=() subcommand= option= position=0 ended= inside= kind choices
    for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do # bash splits words at = and :
        if [[ ${#words[@]} -gt 0 && ($word == [=:] || $glue) ]]; then words[-1]+=$word; else words+=("$word"); fi
        if [[ $word == [=:] ]]; then glue=1; else glue=; fi
    done
    for word in "${words[@]:0:${#words[@]}-1}"; do
        if [[ $option ]]; then
            option=
        elif [[ ! $ended && $word == -- ]]; then
            ended=1
        elif [[ ! $ended && $word == -?* ]]; then
            _tensorsmith_takes "$subcommand" "$word"
            if [[ $kind ]]; then option=$word; fi
        elif [[ ! $subcommand ]]; then
            subcommand=$word
        else
            _tensorsmith_takes "$subcommand" "$position"
            if [[ $kind == command ]]; then inside=1 ended=1; fi
            position=$((position + 1))
        fi
    done

    word=${words[-1]}
    if [[ $inside ]]; then
        kind=file
    elif [[ $option ]]; then
        _tensorsmith_takes "$subcommand" "$option"
    elif [[ ! $ended && $word == --*=* ]]; then
        _tensorsmith_takes "$subcommand" "${word%%=*}"
    else
        _tensorsmith_takes "$subcommand" "$position"
        if [[ ! $ended && ($word == -* || ! $kind) ]]; then _tensorsmith_takes "$subcommand" -; fi
    fi

    COMPREPLY=()
    case $kind in
    choice) mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$2") ;;
    command) compopt -o filenames && mapfile -t COMPREPLY < <(compgen -c -- "$2") ;;
    file) compopt -o default ;;
    folder) compopt -o dirnames ;;
    esac
}

complete -F _tensorsmith tensorsmith
"""


def script(top: Grammar, commands: Mapping[str, Grammar]) -> str:
    cases = [case for name, grammar in {"": top, **commands}.items() for case in _cases(name, grammar)]
    return _SCRIPT.replace("@CASES@", "\n".join(f"    {case} ;;" for case in cases))


def _cases(name: str, grammar: Grammar) -> Iterator[str]:
    flags = " ".join(flag for option in grammar.options for flag in option.flags)
    yield f"'{name} -') kind=choice choices={shlex.quote(flags)}"
    for option in grammar.options:
        if option.kind != "switch":
            yield " | ".join(f"'{name} {flag}'" for flag in option.flags) + f") {_takes(option)}"
    for position, each in enumerate(grammar.positionals):
        yield f"'{name} '{'[0-9]*' if each.repeats else position}) {_takes(each)}"


def _takes(argument: Argument) -> str:
    return f"kind={argument.kind}" + (f" choices={shlex.quote(' '.join(argument.choices))}" if argument.choices else "")
