"""What we have already put under a prefix."""

from __future__ import annotations

import os
import socket
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._base.files import link_target, read_json
from .._base.layout import FORMAT, Prefix
from .._build.state import Status, all_builds
from .._build.store import read_build
from .._gpu.toolkits import TITLES
from .._provision import bazels
from .._provision.bazels import Bazel
from .._provision.compilers import Compiler
from .._release.activation import DEFAULT, is_serving
from .._release.command import command_digest
from .._tuning.profiles import applied


@dataclass(frozen=True)
class Installed:
    format: int = FORMAT
    wheels: tuple[str, ...] = ()  # build keys
    compilers: tuple[Compiler, ...] = ()  # those that made them
    builds: tuple[Status, ...] = ()
    bazels: tuple[Bazel, ...] = ()
    releases: tuple[str, ...] = ()
    node_class: str = ""  # as recorded for this node
    live: dict[str, str] = field(default_factory=dict)  # variant -> release, for those that work from end to end
    default: str = ""
    command: str = ""  # the digest of the tensorsmith command
    toolkits: tuple[str, ...] = ()  # their folders
    profiles: dict[str, str] = field(default_factory=dict)  # live release -> its default profile and its allocator
    tuning: dict[str, dict[str, Any]] = field(default_factory=dict)  # class and build -> profile -> result
    checks: dict[str, Any] = field(default_factory=dict)  # live release -> its record of verification


def find_installed(prefix: Prefix, store: Path | None = None) -> Installed:
    store = store or prefix.store
    builds = [build for entry in _children(store) if (build := read_build(entry))]
    node_class = os.path.basename(link_target(prefix.node(socket.gethostname())) or "")
    links = _children(prefix.live(node_class)) if node_class else []
    live = {link.name: os.path.basename(link_target(link) or "") for link in links}
    return Installed(
        format=int(read_json(prefix.marker).get("format", FORMAT)),
        wheels=tuple(build.key for build in builds),
        compilers=tuple(dict.fromkeys(build.compiler for build in builds if build.compiler)),
        builds=tuple(all_builds(store)),
        bazels=tuple(bazels.installed(prefix.tools)),
        releases=tuple(release.name for release in _children(prefix.release(""))),
        node_class=node_class,
        live={variant: release for variant, release in live.items() if is_serving(prefix, release)},
        default=link_target(prefix.live(node_class) / DEFAULT) or "",
        command=command_digest(prefix),
        toolkits=tuple(
            str(home) for name in (*TITLES, "mkl") for home in _children(prefix.tools / name) if home.exists()
        ),
        profiles={
            release: f"{site.profile} {site.allocator}"
            for release in live.values()
            if (site := applied(prefix, release))
        },
        tuning={
            f"{node_class}/{build.name}": {path.stem: read_json(path) for path in _children(build)}
            for build in (_children(prefix.tuning / node_class) if node_class else ())
        },
        checks={release: read_json(prefix.verification(release)) for release in live.values()},
    )


def _children(folder: Path) -> list[Path]:
    try:
        return sorted(child for child in folder.iterdir() if not child.name.startswith("."))
    except OSError:
        return []
