"""Removes the releases that nobody needs, and the download cache. Wheels and tools stay."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from .._base.context import Context, Outcome
from .._base.errors import Failure
from .._base.files import children, is_held, link_target, read_json, remove
from .._base.layout import Prefix
from .._release import journal
from .._release.history import DEFAULT, ClassState, Entry, is_fixed, is_of_version, variant_of
from .._release.release import MANIFEST, NAME, version_of
from .._release.serving import refresh_modules, switching
from .runs import require_idle
from .usage import unused

States = Mapping[str, ClassState]


@dataclass(frozen=True)
class PruneRequest:
    pins: tuple[str, ...] = ()  # names of releases, fixed names, or versions
    in_use: tuple[str, ...] = ()  # as seen on the nodes that share the prefix
    unseen: str = ""  # the nodes, if there are any, whose jobs neither a survey nor a lock would show
    variants: tuple[str, ...] = ()  # those in the settings
    ended: tuple[str, ...] = ()  # runs that left their marks
    module_refresh: tuple[str, ...] = ()
    by: str = ""
    why: str = ""


def is_pinned(release: str, pin: str, states: States) -> bool:
    names = (name for state in states.values() for name, each in state.links.items() if each == release)
    return pin == release or is_of_version(version_of(release), pin) or any(n.endswith(f"@{pin}") for n in names)


def reason_to_keep(release: str, node_class: str, states: States, request: PruneRequest) -> str:
    if not NAME.fullmatch(release):
        return "not one of ours"
    reasons = {
        "live": any(release in state.live.values() for state in states.values()),
        "its version is in tensorflow_versions": any(release in _promised(state) for state in states.values()),
        "the one before": any(
            release == switch.before and name in state.live and not _is_retired(release, state)
            for state in states.values()
            for name, switch in state.switches.items()
        ),
        "pinned": any(is_pinned(release, pin, states) for pin in request.pins),
        "in use": release in request.in_use,
        "nothing shows what is live on its class": node_class not in ("", *states),
    }
    return next((reason for reason, holds in reasons.items() if holds), "")


def prune(prefix: Prefix, request: PruneRequest, context: Context) -> Outcome:
    prefix.require_ours()
    _require_no_links(prefix)
    require_idle(prefix, request.ended)
    states = journal.read_states(prefix)
    by_hand = list(_retired_by_hand(prefix, states, request))
    if context.check_mode:
        states = {
            name: own.after(*(each for each in by_hand if each.node_class == name)) for name, own in states.items()
        }
        fates, litter = _set_aside(prefix, states, request, check_mode=True), _litter(prefix)
    else:
        with switching(prefix):  # no run can begin meanwhile, and no switch can make one of them live
            require_idle(prefix, request.ended)
            for entry in by_hand:
                journal.switch(prefix, entry)
            states = journal.read_states(prefix)
            fates = _set_aside(prefix, states, request, check_mode=False)
            for entry in _dead_names(prefix, states, request):
                journal.switch(prefix, entry)
            for path in (litter := _litter(prefix)):
                remove(path)
    gone = [name for name, reason in fates.items() if not reason]
    verb = "would remove" if context.check_mode else "removed"
    messages = [f"kept {name}: {reason}" if reason else f"{verb} {name}" for name, reason in fates.items()]
    held = [path for path in litter if os.path.lexists(path) and not context.check_mode]
    messages += [f"left {path}: a process here has a file of it open. The next prune removes it" for path in held]
    return Outcome(
        bool(gone or len(litter) > len(held)),
        {"messages": messages},
        before="".join(f"{name}\n" for name in gone),
        warnings=refresh_modules(request.module_refresh) if gone and not context.check_mode else (),
    )


def _require_no_links(prefix: Prefix) -> None:
    for path in (prefix.release(""), prefix.state(""), prefix.live(""), prefix.modules, prefix.modules / "tensorflow"):
        if path.is_symlink():
            raise Failure(
                f"{path} is a link to {link_target(path)}, which Tensorsmith did not make, and will not follow.",
                "Replace the link with the folder itself, or with a mount.",
            )


def _is_retired(release: str, state: ClassState) -> bool:
    return release in state.gone.values() and release not in state.links.values()


def _promised(state: ClassState) -> set[str]:
    """The releases behind the fixed names of the kept versions, which papers may cite."""
    kept = [name.split("@") for name in state.live if "@" in name]
    return {
        release
        for name, release in state.links.items()
        for variant, version in kept
        if is_fixed(name) and name.startswith(f"{variant}@") and is_of_version(version_of(release), version)
    }


def _retired_by_hand(prefix: Prefix, states: States, request: PruneRequest) -> Iterator[Entry]:
    """0.1.0 retired a variant that was out of the settings and had its link deleted. Any other loss is refused."""
    lost = [prefix.live("")] if children(prefix.release("")) and not prefix.live("").is_dir() else []
    for node_class, state in states.items():
        begun = set(map(variant_of, state.live)) - set(state.links)  # a kill came before the variant's own link
        for variant in sorted(set(map(variant_of, state.links)) - set(state.gone) - begun):
            if (path := prefix.live(node_class) / variant).is_symlink():
                continue
            if variant in (*request.variants, DEFAULT, state.links.get(DEFAULT)):
                lost.append(path)
            for name in (name for name in state.links if variant_of(name) == variant):
                why = "Its link was deleted."
                yield Entry(
                    node_class, "retire", name, state.links[name], "", state.order[0] + 1, by=request.by, why=why
                )
    if lost:
        raise Failure(
            f"{lost[0]} is missing, so it is not certain what is live. Nothing was removed.",
            "Run site.yml, which makes it again. To retire something, name it in tensorflow_retired for that run.",
        )


def _dead_names(prefix: Prefix, states: States, request: PruneRequest) -> Iterator[Entry]:
    for node_class, state in states.items():
        for name, release in state.links.items():
            if "@" in name and name not in state.live and not prefix.release(release).exists():
                yield Entry(node_class, "prune", name, release, by=request.by, why=request.why)


def _set_aside(prefix: Prefix, states: States, request: PruneRequest, check_mode: bool) -> dict[str, str]:
    """Each release, with the reason to keep it. The others are renamed, so none is ever seen half removed."""
    fates = {}
    for release in children(prefix.release("")):
        node_class = read_json(release / MANIFEST).get("node_class", "")
        fates[release.name] = reason_to_keep(release.name, node_class, states, request)
        if not fates[release.name] and _is_worked_on(release):
            fates[release.name] = "being installed"
        if not fates[release.name]:
            with unused(release) as free:
                unproven = request.unseen and f"a job on {request.unseen} may be using it"
                fates[release.name] = unproven if free else "in use"
                if not fates[release.name] and not check_mode:
                    release.rename(release.with_name(f".{release.name}.{os.urandom(4).hex()}.removed"))
    return fates


def _is_worked_on(release: Path) -> bool:
    return is_held(release.with_name(f".{release.name}.lock"))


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
