"""A copy of our node logic that outlives the module call, whose own files Ansible deletes."""

from __future__ import annotations

import inspect
import sys
import zipfile
from pathlib import Path

from .files import replacing
from .records import fingerprint

_ROOT = __name__.rsplit(".", 2)[0] + "."


def write_program(folder: Path, module: str) -> Path:
    """An archive that Python runs, of all of ours that is imported. It calls `main` of the module of that name."""
    files = {"__main__.py": f"from tensorsmith.{module.removeprefix(_ROOT)} import main\n\nmain()\n"}
    for name, loaded in sorted(sys.modules.items()):
        package, dot, file = name.removeprefix(_ROOT).partition(".")
        if name.startswith(_ROOT) and dot:
            files |= {
                f"tensorsmith/{package}/__init__.py": "",
                f"tensorsmith/{package}/{file}.py": inspect.getsource(loaded),
            }
    path = folder / f"tensorsmith-{fingerprint(files, 8)}.pyz"  # another version may still be running
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, text in {**files, "tensorsmith/__init__.py": ""}.items():
            archive.writestr(name, text)
    return path
