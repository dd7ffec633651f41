"""A release's lock: the version of each of its packages, as a requirements file. It is a stored format."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._base.files import read_json
from .._base.process import redact
from .._base.versions import series
from .release import MANIFEST, package_name, site_packages

FORMAT = 1
HEADER = re.compile(r"# Tensorsmith lock, format (?P<format>\d+): \S+ (?P<version>[\d.]+) on Python (?P<python>[\d.]+)")
# These come with TensorFlow's wheel or TensorRT's archive, and not from a line of the lock.
OWN = re.compile(r"(intel-)?tensorflow(-cpu|-gpu|-aarch64|-cpu-aws|-rocm)?|tf-nightly|tflite-runtime")
_OF_TENSORRT = re.compile(r"tensorrt(-lean|-dispatch)?|uff|graphsurgeon|onnx-graphsurgeon")


def lock_of(release: Path, manifest: Mapping[str, Any] | None = None) -> str:
    """It follows from the manifest, so a release from before there were locks has one too."""
    known = read_json(release / MANIFEST) if manifest is None else manifest
    site, compiled = site_packages(release), known.get("compiled", [])
    named = {package_name(line): line for line in (*known["pip_packages"], *compiled)}
    versions = {package_name(name): version for name, version in known["packages"].items()}
    for name in filter(_OF_TENSORRT.fullmatch, list(versions)) if "tensorrt" in known.get("toolkits", {}) else ():
        del versions[name]
    commits = {
        package_name(path.parent.name.partition("-")[0]): read_json(path).get("vcs_info", {}).get("commit_id", "")
        for path in site.glob("*.dist-info/direct_url.json")
    }
    lines = [
        f"# Tensorsmith lock, format {FORMAT}: {known['package']} {known['version']} on Python "
        + series(site.parent.name.removeprefix("python")),
        f"# The packages of {known['name']}. To install them again, name this file in tensorflow_lock.",
        *(f"--no-binary {package_name(line)}" for line in compiled),
        *(_pinned(name, versions[name], named.get(name, ""), commits.get(name, "")) for name in sorted(versions)),
    ]
    return "".join(f"{line}\n" for line in lines)


def _pinned(name: str, version: str, asked: str, commit: str) -> str:
    """An address with a password is not written. The site's own settings must give it again."""
    address = "".join(re.findall(r"^[^@;]+@\s*(\S+)", asked))
    if not address or "***" in redact(address):
        return f"{name}=={version}"
    if commit:
        address = re.sub(r"(://[^/]*/[^@#]*)(@[^#]*)?", rf"\1@{commit}", address, count=1)
    return f"{name} @ {address}"
