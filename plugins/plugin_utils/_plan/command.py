"""The `tensorsmith` command as nodes get it: its own packages and module_utils, in one zip archive."""

from __future__ import annotations

import functools
import io
import zipfile
from pathlib import Path

import argcomplete

from ...module_utils._base.records import fingerprint

PACKAGES = (
    "_graphs",
    "_training",
    "_workloads",
    "_inspection",
    "_running",
    "_measuring",
    "_freeze",
    "_starter",
    "_cli",
)
_PLUGINS = Path(__file__).parents[2]


def command_archive() -> bytes:
    """With the controller's argcomplete, which is pure Python and which nodes lack."""
    content, library = io.BytesIO(), Path(argcomplete.__file__).parent
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in _sources().items():
            archive.writestr(f"tensorsmith/{name}", text)
        for path in library.rglob("*.py"):
            archive.writestr(str(path.relative_to(library.parent)), path.read_text())
    return content.getvalue()


@functools.cache
def command_digest() -> str:
    return fingerprint(_sources(), 64)


def _sources() -> dict[str, str]:
    patterns = ["module_utils/_*/*.py", *(f"plugin_utils/{name}/*.py" for name in PACKAGES)]
    paths = sorted(path for pattern in patterns for path in _PLUGINS.glob(pattern))
    parents = dict.fromkeys(("__init__.py", "module_utils/__init__.py", "plugin_utils/__init__.py"), "")
    return parents | {str(path.relative_to(_PLUGINS)): path.read_text() for path in paths}
