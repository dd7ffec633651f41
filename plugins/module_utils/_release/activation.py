"""Makes a verified release live, by one atomic switch of a link."""

from __future__ import annotations

import os
import platform
import shlex
import socket
from dataclasses import dataclass
from pathlib import Path

from .._base.context import Context, Outcome
from .._base.errors import Failure
from .._base.files import link, link_target, locked, read_json, read_text, write_json, write_text
from .._base.layout import Prefix
from .._base.process import attempt, last_lines
from .._base.records import load, now
from .._host.machine import operating_system
from . import modulefiles
from .release import MANIFEST, is_verified
from .scripts import activate_script, launcher

DEFAULT = ".default"
LAUNCHER = ".launch"


@dataclass(frozen=True)
class ActivateRequest:
    release: str
    variant: str = "default"
    default: bool = False
    class_flags: tuple[str, ...] = ()  # by which a node outside the inventory finds its class
    hostnames: tuple[str, ...] = ()  # the nodes on which it has run; without any, this one
    change: str = ""  # when this release first went live anywhere; without it, now
    modulefiles: str = ""  # a folder of the site's
    module_refresh: tuple[str, ...] = ()  # a command


@dataclass(frozen=True)
class RollbackRequest:
    release: str
    variant: str
    module_refresh: tuple[str, ...] = ()


@dataclass(frozen=True)
class Switch:
    """The latest one of a variant."""

    change: str = ""
    rolled_back: bool = False
    format: int = 1


def last_switch(live: Path, variant: str) -> Switch:
    return load(Switch, read_json(live / f".switched-{variant}"))


def is_serving(prefix: Prefix, release: str) -> bool:
    """Whether the release is verified, and everything that leads users to it is in place."""
    return (
        is_verified(prefix, release)
        and all(
            read_text(path) == text for path, text in {**_scripts(prefix), **modulefiles.modulefiles(prefix)}.items()
        )
        and all(link_target(path) == LAUNCHER for path in _programs(prefix, release))
    )


def activate(prefix: Prefix, request: ActivateRequest, context: Context) -> Outcome:
    release, variant = request.release, request.variant
    values, after = {"activate": str(prefix.root / "activate")}, f"{variant}: {release}\n"
    if not is_verified(prefix, release):
        if context.check_mode:
            return Outcome(True, values, after=after)
        raise Failure(f"{release} has not passed verification.", "Verify it first.")
    node_class = read_json(prefix.release(release) / MANIFEST)["node_class"]
    live, hostnames = prefix.live(node_class), request.hostnames or (socket.gethostname(),)
    texts = {
        live / ".needs": f"{platform.machine()} {operating_system().name}\n{' '.join(request.class_flags)}\n",
        **_scripts(prefix),
        **{prefix.checked(release, name): "" for name in hostnames},
    }
    links = {
        **({live / DEFAULT: variant} if request.default or not (live / DEFAULT).exists() else {}),
        **{prefix.node(name): f"../live/{node_class}" for name in hostnames},
    }
    previous = os.path.basename(link_target(live / variant) or "")
    changed = (
        not is_serving(prefix, release)
        or any(read_text(path) != text for path, text in texts.items())
        or any(link_target(path) != target for path, target in {**links, **_links(prefix, release, variant)}.items())
        or bool(request.modulefiles and not modulefiles.is_published(prefix, request.modulefiles))
    )
    warnings: tuple[str, ...] = ()
    if changed and not context.check_mode:
        with locked(prefix.live("")):
            if request.modulefiles:
                modulefiles.publish(prefix, request.modulefiles)
            for path, text in texts.items():
                write_text(path, text, executable=path.name == LAUNCHER)
            _switch(prefix, release, variant, Switch(request.change or now()))
            for path, target in links.items():
                link(path, target)
            modulefiles.write_modulefiles(prefix)
        warnings = refresh_modules(request.module_refresh)
    return Outcome(changed, values, previous and f"{variant}: {previous}\n", after, warnings)


def roll_back(prefix: Prefix, request: RollbackRequest, context: Context) -> Outcome:
    release, variant = request.release, request.variant
    if not is_verified(prefix, release) or prefix.drift(release).exists():
        raise Failure(f"{release} is gone or damaged.", "Name another in tensorflow_rollback_to.")
    live = prefix.live(read_json(prefix.release(release) / MANIFEST)["node_class"])
    previous = os.path.basename(link_target(live / variant) or "")
    if previous != release and not context.check_mode:
        with locked(prefix.live("")):
            _switch(prefix, release, variant, Switch(last_switch(live, variant).change, rolled_back=True))
            modulefiles.write_modulefiles(prefix)
    warnings = refresh_modules(request.module_refresh) if previous != release and not context.check_mode else ()
    return Outcome(previous != release, {}, f"{variant}: {previous}\n", f"{variant}: {release}\n", warnings)


def refresh_modules(command: tuple[str, ...]) -> tuple[str, ...]:
    """Runs the site's command for Lmod's cache, in a login shell. Returns any warning."""
    if command and (done := attempt(["bash", "-lc", '"$@"', "bash", *command], timeout=1800)).returncode != 0:
        return (f"{shlex.join(command)} failed, so `module avail` may be stale.\n{last_lines(done.stderr, 3)}",)
    return ()


def _switch(prefix: Prefix, release: str, variant: str, record: Switch) -> None:
    """The variant's own link comes last, so whatever is killed before it has changed nothing for users."""
    links = _links(prefix, release, variant)
    own, target = links.popitem()
    for path, leads_to in links.items():
        link(path, leads_to)
    if (previous := link_target(own)) != target:
        if previous:
            link(own.with_name(f".previous-{variant}"), previous)
        if not record.rolled_back:
            write_json(own.with_name(f".switched-{variant}"), record)
        link(own, target)
        write_json(own.with_name(f".switched-{variant}"), record)


def _links(prefix: Prefix, release: str, variant: str) -> dict[Path, str]:
    manifest = read_json(prefix.release(release) / MANIFEST)
    live, target = prefix.live(manifest["node_class"]), f"../../releases/{release}"
    programs = dict.fromkeys(_programs(prefix, release), LAUNCHER)
    return {**programs, live / f".{variant}@{manifest['version']}": target, live / variant: target}


def _scripts(prefix: Prefix) -> dict[Path, str]:
    root = prefix.root
    return {root / "bin" / LAUNCHER: launcher(str(root)), root / "activate": activate_script(str(root))}


def _programs(prefix: Prefix, release: str) -> list[Path]:
    """A launcher's name for `python` and for each command that the release's packages bring."""
    return [prefix.root / "bin" / name for name in read_json(prefix.release(release) / MANIFEST)["programs"]]
