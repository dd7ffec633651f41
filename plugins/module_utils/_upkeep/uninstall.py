"""Removes what we made, and nothing that anyone else has put beside it."""

from __future__ import annotations

import contextlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from .._base.context import Context, Outcome
from .._base.errors import Failure
from .._base.files import children, link_target, read_json, read_text, remove
from .._base.layout import OWN_NAMES, Prefix
from .._release import modulefiles
from .._release.activation import LAUNCHER
from .._release.release import NAME
from .._source.origin import MARKER
from .usage import unused


@dataclass(frozen=True)
class UninstallRequest:
    whole: bool = True  # false on a node whose prefix another node removes
    only_for: tuple[str, ...] = ()  # under --limit, the host names that may lose the prefix
    build_dir: str = ""
    modulefiles: str = ""


def uninstall(prefix: Prefix, request: UninstallRequest, context: Context) -> Outcome:
    doomed = _build_leftovers(Path(request.build_dir)) if request.build_dir else []
    if request.modulefiles and modulefiles.is_published(prefix, request.modulefiles):
        doomed.append(Path(request.modulefiles, modulefiles.NAME))
    whole = request.whole and bool(children(prefix.root))
    if whole:
        _check(prefix, request)
        doomed += _ours_in(prefix)
    messages = [f"{'would remove' if context.check_mode else 'removed'} {prefix.root}"] if whole else []
    if not context.check_mode:
        for path in doomed:
            remove(path)
        if request.build_dir and doomed:
            for name in ("sources", "cache"):
                _remove_if_empty(Path(request.build_dir, name))
        if whole and (left := _finish(prefix)):
            messages = [f"removed all of ours from {prefix.root}, and left {', '.join(left)}"]
    return Outcome(bool(doomed) or whole, {"messages": messages}, before="".join(f"{path}\n" for path in doomed))


def _check(prefix: Prefix, request: UninstallRequest) -> None:
    prefix.require_ours()
    others = [node.name for node in children(prefix.node("")) if node.name not in request.only_for]
    if request.only_for and others:
        raise Failure(f"{prefix.root} also serves {', '.join(others[:5])}.", "Run without --limit.")
    for release in _inside(prefix.release("")):
        with unused(release) as free:
            if not free:
                raise in_use(release.name)


def in_use(release: str) -> Failure:
    return Failure(f"A job is using {release}. Nothing was removed.", "Let it end, and run again.")


def _ours_in(prefix: Prefix) -> list[Path]:
    """What leads users to a release comes first, so that nobody starts one that is half removed."""
    root, mixed = prefix.root, ("activate", "bin", "modules", "releases")
    modules = [] if prefix.modules.is_symlink() else _inside(prefix.modules / modulefiles.NAME)
    paths = [
        *([root / "activate"] if "Written by Tensorsmith" in (read_text(root / "activate") or "") else []),
        *(
            path
            for path in _inside(root / "bin")
            if LAUNCHER in (link_target(path), path.name) or path.name == "tensorsmith"
        ),
        *sorted(set(modules) & set(modulefiles.ours_in(prefix))),
        *(root / name for name in ("live", "nodes")),
        *(
            path
            for path in _inside(prefix.release(""))
            if NAME.fullmatch(path.name) or (NAME.match(path.name, 1) and path.name[0] == ".")
        ),
        *(root / name for name in OWN_NAMES if name not in (*mixed, "live", "nodes")),
        root / ".live.lock",
    ]
    return [path for path in paths if os.path.lexists(path)]


def _finish(prefix: Prefix) -> list[str]:
    """Returns what is left. The marker goes last, so that a run that is killed can be run again."""
    if not prefix.modules.is_symlink():
        _remove_if_empty(prefix.modules / modulefiles.NAME)
    for name in ("modules", "bin", "releases"):
        _remove_if_empty(prefix.root / name)
    made_folder = read_json(prefix.marker).get("made_folder")
    prefix.marker.unlink()
    if made_folder:
        _remove_if_empty(prefix.root)
    return [path.name for path in children(prefix.root)]


def _build_leftovers(folder: Path) -> list[Path]:
    """The folder may be the admin's own scratch space, so each entry must show that it is ours."""
    builds = [
        path
        for path in (*_inside(folder), *_inside(folder / "sources"))
        if re.fullmatch(r"[0-9a-f]{16}", path.name) and any((path / each / MARKER).exists() for each in (".", "source"))
    ]
    beside = [each for path in builds for each in path.parent.glob(f"*{path.name}*") if each != path]
    caches = [path for path in _inside(folder / "cache") if path.name in ("disk", "repositories")] if builds else []
    return [*builds, *beside, *caches, *(path for path in _inside(folder) if path.name == ".turn")]


def _inside(folder: Path) -> list[Path]:
    return sorted(folder.iterdir()) if folder.is_dir() and not folder.is_symlink() else []


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):  # which is also what a link gives
        folder.rmdir()
