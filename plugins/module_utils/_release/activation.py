"""Makes a verified release live, by one atomic switch of a link."""

from __future__ import annotations

import os
import platform
import socket
from collections.abc import Sequence
from pathlib import Path

from .._base.context import Context, Outcome
from .._base.errors import Failure
from .._base.files import link, link_target, locked, read_json, read_text, write_text
from .._base.layout import Prefix
from .._survey.machine import operating_system
from .release import MANIFEST, is_verified
from .scripts import activate_script, launcher

DEFAULT = ".default"
LAUNCHER = ".launch"


def is_serving(prefix: Prefix, release: str) -> bool:
    """Whether the release is verified, and everything that leads users to it is in place."""
    return (
        is_verified(prefix, release)
        and all(read_text(path) == text for path, text in _scripts(prefix).items())
        and all(link_target(path) == LAUNCHER for path in _programs(prefix, release))
    )


def activate(
    prefix: Prefix, release: str, variant: str, default: bool, needs: Sequence[str], context: Context
) -> Outcome:
    """`needs` are the CPU flags of the release's class, by which a node outside the inventory finds it."""
    values = {"activate": str(prefix.root / "activate")}
    if not is_verified(prefix, release):
        if context.check_mode:
            return Outcome(True, values, after=f"{variant}: {release}\n")
        raise Failure(f"{release} has not passed verification.", "Verify it first.")
    node_class = read_json(prefix.release(release) / MANIFEST)["node_class"]
    live = prefix.live(node_class)
    texts = {
        live / ".needs": f"{platform.machine()} {operating_system().name}\n{' '.join(needs)}\n",
        **_scripts(prefix),
    }
    links = {
        **dict.fromkeys(_programs(prefix, release), LAUNCHER),
        live / variant: f"../../releases/{release}",
        **({live / DEFAULT: variant} if default or not (live / DEFAULT).exists() else {}),
        prefix.node(socket.gethostname()): f"../live/{node_class}",
    }
    previous = link_target(live / variant)
    changed = any(read_text(path) != text for path, text in texts.items())
    changed = changed or any(link_target(path) != target for path, target in links.items())
    if changed and not context.check_mode:
        with locked(live):
            for path, text in texts.items():
                write_text(path, text, executable=path.name == LAUNCHER)
            if previous and previous != links[live / variant]:
                link(live / f".previous-{variant}", previous)
            for path, target in links.items():
                link(path, target)
    before = f"{variant}: {os.path.basename(previous)}\n" if previous else ""
    return Outcome(changed, values, before, f"{variant}: {release}\n")


def _scripts(prefix: Prefix) -> dict[Path, str]:
    root = prefix.root
    return {root / "bin" / LAUNCHER: launcher(str(root)), root / "activate": activate_script(str(root))}


def _programs(prefix: Prefix, release: str) -> list[Path]:
    """A launcher's name for `python` and for each command that the release's packages bring."""
    return [prefix.root / "bin" / name for name in read_json(prefix.release(release) / MANIFEST)["programs"]]
