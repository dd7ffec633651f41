"""Writes a project's files, all or none, and never over another."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path

from ...module_utils._base.errors import Failure

# Ansible reads only one of a group's files, so ours would hide such a one, or be hidden by it.
_RIVALS = ("group_vars/all", "group_vars/all.yaml", "group_vars/all.json")


def write_project(folder: Path, files: Mapping[str, str]) -> None:
    if taken := [name for name in (*files, *_RIVALS) if os.path.lexists(folder / name)]:
        raise Failure(f"{folder} has {', '.join(taken)} already.", "Name a new folder, or move what is in the way.")
    try:
        with contextlib.ExitStack() as undo:
            for name, text in files.items():
                _create(folder / name, text, undo)
            undo.pop_all()
    except OSError as error:
        raise Failure(
            f"Cannot write {error.filename or folder}: {error.strerror}.",
            "Name a folder that this user may write to, and that has room.",
        ) from None


def _create(path: Path, text: str, undo: contextlib.ExitStack) -> None:
    for parent in reversed(path.parents):
        if not os.path.lexists(parent):
            parent.mkdir()
            undo.callback(parent.rmdir)
        elif not parent.is_dir():
            raise Failure(f"{parent} is no folder.", "Name a new folder, or move what is in the way.")
    with path.open("x", encoding="utf-8", errors="surrogateescape") as stream:
        undo.callback(path.unlink)
        stream.write(text)
