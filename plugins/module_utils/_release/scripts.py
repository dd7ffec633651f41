"""The two shell scripts that users meet. Neither holds anything that depends on the node or on a release."""

from __future__ import annotations

import shlex

_LAUNCHER = r"""#!/bin/sh
# Starts the program of this name from the release that is live for this node. Written by Tensorsmith.
prefix=@PREFIX@

# On a node that no run has seen (a new one, or a stateless one), take the most capable class that it can run.
best_class() {
    . /etc/os-release
    case $ID in ubuntu) ;; *) VERSION_ID=${VERSION_ID%%.*} ;; esac
    here="$(uname -m) $ID$VERSION_ID"
    flags=" $(sed -n -E '/^(flags|Features)/{s/.*: //p;q}' /proc/cpuinfo) "
    flags="$flags$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
        sed 's/^/sm/; s/\.//' | tr '\n' ' ')"
    most=-1
    for needs in "$prefix"/live/*/.needs; do
        [ -r "$needs" ] && { read -r system && read -r wanted; } <"$needs" && [ "$system" = "$here" ] || continue
        count=0
        for flag in $wanted; do
            case $flags in *" $flag "*) count=$((count + 1)) ;; *) continue 2 ;; esac
        done
        [ "$count" -le "$most" ] || { most=$count; best=${needs%/*}; }
    done
    printf %s "${best-}"
}

fail() {
    echo "tensorsmith: $1" >&2
    exit 127
}

# The link is followed once, here. A switch after this moment does not reach the running job.
find_release() {
    read -r host </proc/sys/kernel/hostname
    class=$prefix/nodes/$host
    [ -d "$class" ] || class=$(best_class)
    [ -n "$class" ] || fail "no release in $prefix can run on $host. Add it to the inventory and run site.yml."
    cd -P "$class/${TENSORSMITH_VARIANT:-.default}" 2>/dev/null ||
        fail "$host has no variant ${TENSORSMITH_VARIANT-}. It has: $(cd "$class" && echo *)"
    printf %s "$PWD"
}

# For this process only: Python's start-up hook takes it out of the environment again.
preload() {
    [ -r "$1" ] || return 0
    export LD_PRELOAD="${LD_PRELOAD:+$LD_PRELOAD:}$1"
    export TENSORSMITH_PRELOADS="${TENSORSMITH_PRELOADS:+$TENSORSMITH_PRELOADS:}$1"
}

release=$(find_release) || exit
[ -x "$release/env/bin/${0##*/}" ] || fail "$release has no program ${0##*/}."
. "$release/environment.sh"
exec "$release/env/bin/${0##*/}" "$@"
"""

_ACTIVATE = r"""# Puts this TensorFlow's `python` first on PATH, until `deactivate`. Written by Tensorsmith.
#   . PREFIX/activate [VARIANT]
# Where `.` passes on no argument (dash), export TENSORSMITH_VARIANT instead.

_tensorsmith_variants() {
    find @PREFIX@/live -mindepth 2 -maxdepth 2 ! -name '.*' -printf '%f\n' | sort -u
}

_tensorsmith_activate() {
    if [ -n "$1" ] && ! _tensorsmith_variants | grep -xF -- "$1" >/dev/null; then
        echo "activate: there is no variant $1. There are:" $(_tensorsmith_variants) >&2
        return 1
    fi
    [ -z "$1" ] || export TENSORSMITH_VARIANT="$1"
    _tensorsmith_leave_path
    export PATH=@PREFIX@/bin:"$PATH"
    hash -r 2>/dev/null || true
}

_tensorsmith_leave_path() {
    _tensorsmith_path=:$PATH:
    case $_tensorsmith_path in
    *:@PREFIX@/bin:*)
        _tensorsmith_path=${_tensorsmith_path%%:@PREFIX@/bin:*}:${_tensorsmith_path#*:@PREFIX@/bin:}
        _tensorsmith_path=${_tensorsmith_path#:}
        PATH=${_tensorsmith_path%:}
        ;;
    esac
    unset _tensorsmith_path
}

deactivate() {
    _tensorsmith_leave_path
    unset TENSORSMITH_VARIANT
    unset -f deactivate _tensorsmith_variants _tensorsmith_activate _tensorsmith_leave_path
    hash -r 2>/dev/null || true
}

# Sourced with no argument, a script sees those of the job script around it, which name no variant.
if [ -n "${BASH_VERSION-}" ] && eval '[ "${BASH_ARGV[0]-}" != "${BASH_SOURCE[0]}" ]'; then
    _tensorsmith_activate "${1-}"
elif [ -n "${ZSH_VERSION-}" ] && _tensorsmith_variants | grep -xF -- "${1-}" >/dev/null; then
    _tensorsmith_activate "${1-}"
else
    _tensorsmith_activate ""
fi
"""


def launcher(prefix: str) -> str:
    return _LAUNCHER.replace("@PREFIX@", shlex.quote(prefix))


def activate_script(prefix: str) -> str:
    return _ACTIVATE.replace("@PREFIX@", shlex.quote(prefix))
