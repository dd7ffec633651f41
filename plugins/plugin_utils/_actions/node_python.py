"""A Python for Ansible and our modules, on a node whose own is too old or missing. Only a POSIX shell is used."""

from __future__ import annotations

import shlex
from dataclasses import dataclass

from ...module_utils._base.errors import Failure
from ...module_utils._base.layout import FORMAT, OWN_NAMES

OLDEST, INSTALLED = "3.9", "3.12"
HOME = "tools/ansible-python"

_LOOK = r"""
case $1 in "") [ "$(id -u)" = 0 ] && prefix=/opt/tensorflow || prefix=$HOME/.local/opt/tensorflow ;;
    "~"*) prefix=$HOME${1#?} ;; *) prefix=$1 ;; esac
home=$prefix/$2 found=
[ -e "$home/.complete" ] && ours=$home/bin/python3 || ours=false
for python in python3 python3.13 python3.12 python3.11 python3.10 python3.9 "$ours"; do
    found=$("$python" -c 'import sys; assert sys.version_info >= (3, 9); print(sys.executable)' 2>/dev/null) && break
done
printf '\nlooked|%s|%s|%s|%s|%s\n' "$prefix" "$(uname -m)" "$(getconf GNU_LIBC_VERSION)" "$found" "$(python3 -V 2>&1)"
"""
# Nodes may share the prefix. So a new one appears with its marker in it, as in `Prefix.claim`, the marker is looked for
# after the names that another node may be adding, and Python is installed under a lock.
_INSTALL = r"""
set -e
prefix=$1 home=$1/$2 files=$3 names=$4 format=$5
near=$prefix
until [ -d "$near" ]; do near=$(dirname "$near"); done
[ -n "$(find "$near" -maxdepth 0 -perm -2020)" ] && umask 002 || umask 022
mark() { echo "{\"format\": $format, \"made_folder\": $2}" >"$1/tensorsmith.json"; }
if [ ! -e "$prefix" ]; then
    partial=$(mktemp -u "$(dirname "$prefix")/.$(basename "$prefix").XXXXXXXXXXXX")
    { mkdir -p "$partial" && mark "$partial" true && mv -T "$partial" "$prefix"; } 2>/dev/null || rm -rf "$partial"
fi
mkdir -p "$prefix"
for name in $names; do
    if [ -e "$prefix/$name" ] && [ ! -e "$prefix/tensorsmith.json" ]; then
        echo "$prefix was not made by Tensorsmith, and already holds $name."
        exit 1
    fi
done
[ -e "$prefix/tensorsmith.json" ] || mark "$prefix" false
mkdir -p "$prefix/tools" "$prefix/cache/conda"
exec 9>>"$prefix/tools/.ansible-python.lock"
flock 9
[ ! -e "$home/.complete" ] || exit 0
rm -rf "$home"
install "$files/micromamba" "$prefix/cache/micromamba"
HOME=$prefix/cache/conda "$prefix/cache/micromamba" create --yes --quiet --offline --root-prefix "$prefix/cache/conda" \
    --prefix "$home" --file "$files/explicit.txt"
touch "$home/.complete"
"""


@dataclass(frozen=True)
class Looked:
    prefix: str
    architecture: str
    glibc: str
    python: str  # one that suits, if there is any
    own: str  # what python3 says of itself

    @property
    def failure(self) -> Failure:
        has = f"has {self.own}" if self.own.startswith("Python") else "has no Python"
        return Failure(
            f"This node {has}, and {OLDEST} or newer is needed.",
            "Run tensorsmith.hpc.bootstrap, which puts one under the prefix. Or install python3.11 (RHEL 8) or "
            "python311 (SLES 15).",
        )


def look_command(prefix: str) -> str:
    return shlex.join(["sh", "-c", _LOOK, "sh", prefix, HOME])


def read_look(output: str) -> Looked | None:
    words = output.replace("\r", "").rpartition("\nlooked|")[2].partition("\n")[0].split("|", 4)
    return Looked(words[0], words[1], words[2].removeprefix("glibc "), *words[3:]) if len(words) == 5 else None


def install_command(prefix: str, files: str) -> str:
    """`files` is a folder on the node with micromamba, the packages, and explicit.txt."""
    return shlex.join(["sh", "-c", _INSTALL, "sh", prefix, HOME, files, " ".join(OWN_NAMES), str(FORMAT)])
