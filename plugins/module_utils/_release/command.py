"""Puts the `tensorsmith` command under the prefix: our node logic in one zip archive, which Python 3.9 runs."""

from __future__ import annotations

import os
import shlex
import shutil
import sys

from .._base.context import Context
from .._base.download import check_digest
from .._base.files import replacing, sha256, write_text
from .._base.layout import Prefix


def command_digest(prefix: Prefix) -> str:
    """That of the installed command, or empty if there is none."""
    archive = prefix.tools / "tensorsmith.pyz"
    return sha256(archive) if archive.is_file() and (prefix.root / "bin/tensorsmith").is_file() else ""


def install_command(prefix: Prefix, digest: str, context: Context) -> bool:
    """Returns whether anything had to change."""
    if command_digest(prefix) == digest:
        return False
    if not context.check_mode:
        archive = prefix.tools / "tensorsmith.pyz"
        with replacing(archive) as temporary:
            shutil.copyfile(context.upload("command"), temporary)
            check_digest(temporary, digest, "The tensorsmith command")
        # Not a release's Python: that may be 3.7, or be the very thing that is broken.
        script = (
            "#!/bin/sh\n"
            f"python={shlex.quote(os.path.realpath(sys.executable))}\n"
            '[ -x "$python" ] || python=/usr/bin/python3\n'
            f'TENSORSMITH_PREFIX={shlex.quote(str(prefix.root))} exec "$python" -I {shlex.quote(str(archive))} "$@"\n'
        )
        write_text(prefix.root / "bin/tensorsmith", script, executable=True)
    return True
