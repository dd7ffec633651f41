"""Container images: the admin's base, with one layer for what it lacks of the node's system and one for the prefix.

skopeo fetches the base, and Apptainer makes its own image from ours. The layers are added here, as no tool does it on
every controller: Buildah needs user namespaces, crane needs a registry, and conda-forge has no umoci.
"""

from __future__ import annotations

import gzip
import json
import os
import posixpath
import re
import shutil
import tarfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...module_utils._base.errors import Failure
from ...module_utils._base.files import read_json, sha256, write_json
from ...module_utils._base.process import SYSTEM_PATH, run
from ...module_utils._base.records import now
from .package import DESCRIPTION, Package

_TYPE = "application/vnd.oci.image."
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
_RELEASE_FILES = ("etc/os-release", "usr/lib/os-release")
_FORMS = "Name docker://IMAGE, or a tar file: an OCI archive, the output of `docker save`, or a root filesystem."


@dataclass(frozen=True)
class Base:
    """An OCI layout, to which layers are added."""

    folder: Path
    layers: list[dict[str, Any]]
    config: dict[str, Any]
    paths: frozenset[str]


def transport_of(base: str) -> str:
    """As skopeo names it. A root filesystem has none."""
    if base.startswith("docker://"):
        return "docker"
    try:
        with tarfile.open(base) as archive:
            names = set(map(posixpath.normpath, archive.getnames()))
    except (OSError, EOFError, tarfile.TarError) as error:
        why = getattr(error, "strerror", None) or "it is not a complete tar file"
        raise Failure(f"tensorflow_package_base is {base}, which cannot be read: {why}.", _FORMS) from None
    return "oci-archive" if "oci-layout" in names else "docker-archive" if "manifest.json" in names else ""


def open_base(base: str, package: Package, system: str, folder: Path, skopeo: str) -> Base:
    """`system` is the nodes', as in rocky9. The launcher would refuse another."""
    architecture = _ARCHITECTURES[package.architecture]
    layers = []
    config: dict[str, Any] = {"architecture": architecture, "os": "linux", "rootfs": {"type": "layers", "diff_ids": []}}
    if transport := transport_of(base):
        if transport != "docker":  # A colon in a path would confuse skopeo.
            (folder / "base.tar").symlink_to(base)
        source = base if transport == "docker" else f"{transport}:base.tar"
        copy = [skopeo, "--insecure-policy", f"--override-arch={architecture}", f"--tmpdir={folder}", "copy", "--quiet"]
        problem = f"Cannot get the base image {base}."
        run([*copy, "--dest-compress-format=gzip", source, "oci:layout"], problem, _FORMS, dict(os.environ), folder)
        manifest = read_json(_blob(folder, read_json(folder / "layout/index.json")["manifests"][0]))
        layers = manifest["layers"]
        config = read_json(_blob(folder, manifest["config"]))
    else:
        with tarfile.open(base) as archive, (plain := folder / "base.tar").open("wb") as stream:
            archive.fileobj.seek(0)
            stream.writelines(iter(lambda: archive.fileobj.read(1 << 20), b""))
        _add_layer(folder, plain, layers, config, "The base")
    paths, found = _contents([_blob(folder, layer) for layer in layers])
    if (found, config["architecture"]) != (system, architecture):
        raise Failure(
            f"The base {base} is {found or 'no known system'} on {config['architecture']}, but the class "
            f"{package.node_class} has {system} on {architecture}.",
            "Name a base with the nodes' own distribution in tensorflow_package_base. Each group may have its own.",
        )
    return Base(folder, layers, config, frozenset(paths))


def make_oci(package: Package, base: Base, system_files: Path, payload: Path) -> Path:
    folder = base.folder
    layers = base.layers
    config = base.config
    with tarfile.open(system_files) as given, tarfile.open(lacking := folder / "lacking.tar", "w") as kept:
        for member in given:
            # Whether /lib is a link to /usr/lib may differ between the node and the base.
            if not {member.name, member.name.removeprefix("usr/"), f"usr/{member.name}"} & base.paths:
                kept.addfile(member, given.extractfile(member) if member.isfile() else None)
    _add_layer(folder, lacking, layers, config, "Python and libraries, from the nodes' system")
    _add_layer(folder, payload, layers, config, DESCRIPTION)
    own = config.get("config") or {}
    variables = dict(entry.partition("=")[::2] for entry in own.get("Env") or ())
    variables["PATH"] = f"{package.prefix}/bin:{variables.get('PATH', SYSTEM_PATH)}"
    labels = {"org.opencontainers.image.title": package.name, "org.opencontainers.image.version": package.version}
    config["created"] = now()
    config["config"] = {
        **own,
        "Env": [f"{name}={value}" for name, value in variables.items()],
        "Cmd": ["python"],
        "Labels": (own.get("Labels") or {}) | labels,
    }
    manifest = {"schemaVersion": 2, "config": _json_blob(folder, config, "config"), "layers": layers}
    named = {"annotations": {"org.opencontainers.image.ref.name": f"{package.name}:{package.version}"}}
    entry = _json_blob(folder, {**manifest, "mediaType": f"{_TYPE}manifest.v1+json"}, "manifest") | named
    write_json(folder / "layout/index.json", {"schemaVersion": 2, "manifests": [entry]})
    write_json(folder / "layout/oci-layout", {"imageLayoutVersion": "1.0.0"})
    with tarfile.open(made := folder / f"{package.name}_{package.version}-{package.stamp}.image.oci", "w") as archive:
        for path in sorted((folder / "layout").iterdir()):
            archive.add(path, path.name)
    return made


def make_sif(oci: Path, apptainer: str) -> Path:
    """From the layout that `make_oci` has left beside its archive."""
    made = oci.with_suffix(".sif")
    folder = oci.parent
    own = {f"APPTAINER_{name}": str(folder) for name in ("TMPDIR", "CACHEDIR", "CONFIGDIR")}
    env = {**os.environ, **own, "PATH": f"{os.path.dirname(apptainer)}:{SYSTEM_PATH}:/usr/sbin"}
    command = [apptainer, "--quiet", "build", "--disable-cache", made.name, "oci:layout"]
    run(command, "Apptainer cannot make the image.", "Correct the error shown above, and run again.", env, folder)
    return made


def _contents(layers: list[Path]) -> tuple[set[str], str]:
    """The paths in a stack of layers, and the name of its system."""
    paths: set[str] = set()
    described = ""
    for layer in layers:
        with tarfile.open(layer) as archive:
            own = set()
            for member in archive:
                folder, name = posixpath.split(path := posixpath.normpath(member.name).lstrip("/"))
                if name.startswith(".wh."):  # This deletes a path of the layers below, or all in its folder.
                    gone = folder if name == ".wh..wh..opq" else posixpath.join(folder, name[4:])
                    paths = {each for each in paths if not f"{each}/".startswith(f"{gone}/")}
                else:
                    own.add(path)
                if path in _RELEASE_FILES and member.isfile() and (stream := archive.extractfile(member)):
                    described = stream.read(10_000).decode(errors="replace")
            paths |= own
    facts = dict(re.findall(r"(?m)^(ID|VERSION_ID)=[\"']?([\w.-]+)", described))
    name = facts.get("ID", "")
    version = facts.get("VERSION_ID", "")
    return paths, name + (version if name == "ubuntu" else version.partition(".")[0])


def _add_layer(folder: Path, tar: Path, layers: list[dict[str, Any]], config: dict[str, Any], about: str) -> None:
    with tar.open("rb") as source, gzip.open(packed := folder / "layer.gz", "wb", compresslevel=1) as stream:
        shutil.copyfileobj(source, stream, 1 << 20)
    layers.append(_stored(folder, packed, "layer.v1.tar+gzip"))
    config["rootfs"]["diff_ids"].append(f"sha256:{sha256(tar)}")
    config.setdefault("history", []).append({"created": now(), "comment": about})


def _json_blob(folder: Path, data: dict[str, Any], kind: str) -> dict[str, Any]:
    (path := folder / "blob.json").write_text(json.dumps(data))
    return _stored(folder, path, f"{kind}.v1+json")


def _stored(folder: Path, path: Path, kind: str) -> dict[str, Any]:
    entry = {"mediaType": _TYPE + kind, "digest": f"sha256:{sha256(path)}", "size": path.stat().st_size}
    _blob(folder, entry).parent.mkdir(parents=True, exist_ok=True)
    path.rename(_blob(folder, entry))
    return entry


def _blob(folder: Path, entry: dict[str, Any]) -> Path:
    return folder / "layout/blobs" / str(entry["digest"]).replace(":", "/")
