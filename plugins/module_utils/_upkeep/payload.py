"""What a package of one class's live releases holds: all that a node needs of the prefix, and no more."""

from __future__ import annotations

import contextlib
import io
import os
import tarfile
import time
from dataclasses import dataclass
from pathlib import Path

from .._base.errors import Failure
from .._base.files import children, link_target, read_json, read_text, replacing
from .._base.layout import Prefix
from .._base.process import attempt
from .._base.records import fingerprint
from .._release.activation import DEFAULT, LAUNCHER
from .._release.command import command_digest
from .._release.contents import find_drift
from .._release.modulefiles import modulefiles
from .._release.profiles import applied
from .._release.release import MANIFEST
from .prefix_state import variants_in


@dataclass(frozen=True)
class Payload:
    version: str
    releases: tuple[str, ...]
    paths: tuple[str, ...]
    texts: dict[str, str]
    outside: dict[str, str]  # a file that is needed beyond the prefix -> the distribution's package of it, if known
    digest: str


def describe(prefix: Prefix, node_class: str) -> Payload:
    live = prefix.live(node_class)
    variants = {each.name: each.live for each in variants_in(prefix) if each.node_class == node_class}
    manifests = {name: read_json(prefix.release(name) / MANIFEST) for name in variants.values()}
    versions = [live / f".{variant}@{manifests[name]['version']}" for variant, name in variants.items()]
    needed = {path for name in manifests for path in _needs(prefix, name)}
    states = [path for name in manifests for path in (prefix.verification(name), *children(prefix.profiles(name)))]
    paths = [
        *(prefix.marker, prefix.root / "activate", prefix.tools / "uv", *prefix.tools.glob("checks-*")),
        prefix.tools / f"command-{command_digest(prefix)[:12]}",
        *(
            prefix.root / "bin" / name
            for name in {LAUNCHER, "tensorsmith"}.union(*(each["programs"] for each in manifests.values()))
        ),
        *(live / name for name in (".needs", DEFAULT, *variants)),
        *versions,
        *map(prefix.release, manifests),
        *states,
        *(prefix.tuning / node_class).glob("*/*.json"),
        *{home for path in needed for each in (path, os.path.realpath(path)) if (home := _tool_home(prefix, each))},
    ]
    texts = {str(path): text for path, text in modulefiles(prefix, versions).items()}
    names = tuple(sorted(map(str, paths)))
    return Payload(
        version=manifests[variants[link_target(live / DEFAULT) or ""]]["version"],
        releases=tuple(manifests),
        paths=names,
        texts=texts,
        outside={
            path: _owner(path)
            for path in sorted(needed)
            if os.path.isfile(path) and not path.startswith(f"{prefix.root}/")
        },
        digest=fingerprint([names, texts, [read_text(path) for path in states]], 8),
    )


def pack(prefix: Prefix, payload: Payload, dest: Path) -> None:
    for name in payload.releases:
        if find_drift(prefix.release(name)):
            raise Failure(f"{name} has been changed since it was verified.", "Run tensorsmith.hpc.repair first.")
    with replacing(dest) as temporary, tarfile.open(temporary, "w") as archive:
        for path in payload.paths:
            archive.add(path)
        for path, text in payload.texts.items():
            member = tarfile.TarInfo(path.lstrip("/"))
            member.size, member.mtime = len(text.encode()), int(time.time())
            archive.addfile(member, io.BytesIO(text.encode()))


def _needs(prefix: Prefix, release: str) -> list[str]:
    manifest = read_json(prefix.release(release) / MANIFEST)
    environment = manifest["environment"]
    paths = [
        *(manifest["interpreter"], manifest["mkl_root"], *manifest["toolkits"].values()),
        *(*environment["library_path"], *environment["preloads"], applied(prefix, release).traits.tcmalloc),
    ]
    return [path for path in paths if os.path.isabs(path)]


def _tool_home(prefix: Prefix, path: str) -> Path | None:
    """The tool that a path is in. Toolkits have a folder for each version, in one for their kind."""
    with contextlib.suppress(ValueError):
        parts = Path(path).relative_to(prefix.tools).parts
        return prefix.tools.joinpath(*parts[: 1 if "-" in parts[0] else 2])
    return None


def _owner(path: str) -> str:
    for each in (path, os.path.realpath(path)):
        for command in (["dpkg-query", "--search", each], ["rpm", "--query", "--queryformat=%{NAME}:", "--file", each]):
            if (done := attempt(command)).returncode == 0:
                return done.stdout.partition(":")[0]
    return ""
