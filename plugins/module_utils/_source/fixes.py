"""Known fixes to TensorFlow's source. The compatibility data says which release needs which.

A fix's name is part of the build key: give it a new name when its edits change.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .._base.files import read_text


@dataclass(frozen=True)
class Edit:
    files: tuple[str, ...]
    pattern: str
    replacement: str


FIXES = {
    "python38": (
        # Python 3.8 turned the tp_print slot into an integer, which nullptr cannot initialise. 0 suits both.
        Edit(
            (
                "tensorflow/python/eager/pywrap_tensor.cc",
                "tensorflow/python/eager/pywrap_tfe_src.cc",
                "tensorflow/python/lib/core/bfloat16.cc",
                "tensorflow/python/lib/core/ndarray_tensor_bridge.cc",
            ),
            r"nullptr(,\s*/[*/] tp_print)",
            r"0\1",
        ),
        # Python 3.8's logging passes findCaller a second argument.
        Edit(
            ("tensorflow/python/platform/tf_logging.py",),
            r"(def _logger_find_caller\(stack_info=False)\)",
            r"\1, stacklevel=1)",
        ),
    ),
    # The action that packs the wheel runs with no PATH, so it fails, last of all, unless patchelf is in /usr/bin.
    "wheel_path": (
        Edit(
            ("tensorflow/tools/pip_package/utils/tf_wheel.bzl",),
            r"(?s)(ctx\.actions\.run\(\n)(?!.*use_default_shell_env)",
            r"\1        use_default_shell_env = True,\n",
        ),
    ),
}


def apply_fixes(root: Path, names: Iterable[str]) -> list[str]:
    """Edits the tree, and returns the files that changed. A place that is already right is left alone."""
    changed = []
    for edit in (edit for name in names for edit in FIXES[name]):
        for name in edit.files:
            before = read_text(root / name) or ""
            after = re.sub(edit.pattern, edit.replacement, before)
            if after != before:
                (root / name).write_text(after, encoding="utf-8")
                changed.append(name)
    return changed
