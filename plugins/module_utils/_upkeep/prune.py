"""Removes the releases that nobody needs, and the download cache. Wheels and tools stay."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from .._base.context import Context, Outcome
from .._base.errors import Failure
from .._base.files import children, link_target, locked, remove, try_lock
from .._base.layout import Prefix
from .._release.activation import refresh_modules
from .._release.modulefiles import write_modulefiles
from .._release.release import NAME
from .prefix_state import variants_in
from .usage import unused


@dataclass(frozen=True)
class PruneRequest:
    pins: tuple[str, ...] = ()  # names of releases, or versions
    in_use: tuple[str, ...] = ()  # as seen on the nodes that share the prefix
    module_refresh: tuple[str, ...] = ()


def reason_to_keep(name: str, live: set[str], previous: set[str], request: PruneRequest) -> str:
    parts = NAME.fullmatch(name)
    if parts is None:
        return "not one of ours"
    reasons = {
        "live": name in live,
        "the one before": name in previous,
        "pinned": any(pin == name or f"{parts['version']}.".startswith(f"{pin}.") for pin in request.pins),
        "in use": name in request.in_use,
    }
    return next((reason for reason, holds in reasons.items() if holds), "")


def prune(prefix: Prefix, request: PruneRequest, context: Context) -> Outcome:
    prefix.require_ours()
    _require_no_links(prefix)
    if context.check_mode:
        fates, litter = _set_aside(prefix, request, check_mode=True), _litter(prefix)
    else:
        with locked(prefix.live("")):  # no switch can make one of them live meanwhile
            fates = _set_aside(prefix, request, check_mode=False)
            for link in prefix.live("").glob("*/.*@*"):
                if not link.exists() and not link.parent.is_symlink():
                    link.unlink()
            if prefix.modules.exists():
                write_modulefiles(prefix)
        for path in (litter := _litter(prefix)):
            remove(path)
    gone = [name for name, reason in fates.items() if not reason]
    verb = "would remove" if context.check_mode else "removed"
    messages = [f"kept {name}: {reason}" if reason else f"{verb} {name}" for name, reason in fates.items()]
    return Outcome(
        bool(gone or litter),
        {"messages": messages},
        before="".join(f"{name}\n" for name in gone),
        warnings=refresh_modules(request.module_refresh) if gone and not context.check_mode else (),
    )


def _require_no_links(prefix: Prefix) -> None:
    for path in (prefix.release(""), prefix.state(""), prefix.live(""), prefix.modules, prefix.modules / "tensorflow"):
        if path.is_symlink():
            raise Failure(
                f"{path} is a link to {link_target(path)}, which Tensorsmith did not make, and will not follow.",
                "Put the folder itself there, or mount it there.",
            )


def _set_aside(prefix: Prefix, request: PruneRequest, check_mode: bool) -> dict[str, str]:
    """Each release, with the reason to keep it. The others are renamed, so none is ever seen half removed."""
    variants, fates = variants_in(prefix), {}
    live, previous = {each.live for each in variants}, {each.previous for each in variants}
    for release in children(prefix.release("")):
        fates[release.name] = reason_to_keep(release.name, live, previous, request)
        if not fates[release.name] and _is_worked_on(release):
            fates[release.name] = "being installed"
        if not fates[release.name]:
            with unused(release) as free:
                fates[release.name] = "" if free else "in use"
                if free and not check_mode:
                    release.rename(release.with_name(f".{release.name}.{os.urandom(4).hex()}.removed"))
    return fates


def _is_worked_on(release: Path) -> bool:
    lock = release.with_name(f".{release.name}.lock")
    if not lock.is_file():
        return False
    with lock.open("r+b") as stream:
        return not try_lock(stream)


def _litter(prefix: Prefix) -> list[Path]:
    """What was set aside, what a killed run left, and the cache, unless an install is at work."""
    folder = prefix.release("")
    names = {parts[0]: None for path in folder.glob(".*") if (parts := NAME.match(path.name[1:]))}
    idle = [name for name in names if not _is_worked_on(folder / name)]
    return [
        *(path for name in idle for path in folder.glob(f".{name}.*") if path.suffix != ".lock"),
        *(prefix.state(name) for name in idle if prefix.state(name).exists() and not (folder / name).exists()),
        *(list(prefix.cache.glob("*")) if len(idle) == len(names) and not prefix.cache.is_symlink() else ()),
    ]
