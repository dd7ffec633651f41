"""The `tensorsmith` command as nodes get it: module_utils in one zip archive."""

from __future__ import annotations

import functools
import hashlib
import io
import zipfile
from pathlib import Path

_SOURCE = Path(__file__).parents[2] / "module_utils"


@functools.cache
def command_archive() -> bytes:
    """The same bytes for the same code on every controller: no dates, and no compression library's whims."""
    files = {f"tensorsmith/{path.relative_to(_SOURCE)}": path.read_text() for path in sorted(_SOURCE.glob("_*/*.py"))}
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in {"tensorsmith/__init__.py": "", **files}.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return content.getvalue()


@functools.cache
def command_digest() -> str:
    return hashlib.sha256(command_archive()).hexdigest()
