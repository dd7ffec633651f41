"""What stood for a lock before pylock.toml: a list of versions, and the manifest that it followed from."""

from __future__ import annotations

import re
from pathlib import Path

from .._base.files import read_json
from .release import package_name, site_packages

FORMAT = 1
HEADER = re.compile(r"# Tensorsmith lock, format (?P<format>\d+): \S+ (?P<version>[\d.]+) on Python (?P<python>[\d.]+)")
# The names of TensorFlow's own wheel.
OWN = re.compile(r"(intel-)?tensorflow(-cpu|-gpu|-aarch64|-cpu-aws|-rocm)?|tf-nightly|tflite-runtime")


def commits_of(release: Path) -> dict[str, str]:
    """For each package that was installed from git, its commit."""
    found = {}
    for path in site_packages(release).glob("*.dist-info/direct_url.json"):
        record = read_json(path)
        if commit := record.get("vcs_info", {}).get("commit_id"):
            found[package_name(path.parent.name.partition("-")[0])] = commit
    return found
