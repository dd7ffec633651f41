"""Joins node logic to Ansible. The only file in module_utils that imports it."""

from __future__ import annotations

import os
import platform
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ._base.context import Context, Missing, Outcome
from ._base.errors import Failure, explained
from ._base.layout import Prefix
from ._base.process import redact
from ._base.records import plain
from ._provision.installers import Installers

Spec = dict[str, dict[str, Any]]

TEXT: dict[str, Any] = {"type": "str", "default": ""}
REQUIRED_TEXT: dict[str, Any] = {"type": "str", "required": True}
STRINGS: dict[str, Any] = {"type": "list", "elements": "str", "default": []}
MAPPING: dict[str, Any] = {"type": "dict", "default": {}}
SWITCH: dict[str, Any] = {"type": "bool", "default": False}
PACKAGE: dict[str, Any] = {"type": "str", "choices": ["tensorflow", "tflite_runtime"], "default": "tensorflow"}
UPLOADS: Spec = {"uploads": {"type": "dict", "default": {}}}
PROVIDERS: Spec = {
    "prefix": {"type": "path", "required": True},
    "conda_channel": {"type": "str", "default": "conda-forge"},
    **UPLOADS,
}
WORKSPACE: Spec = {
    "source": {"type": "path", "required": True},
    "bazel": {"type": "path", "required": True},
    "python": {"type": "path", "required": True},
    "compiler": TEXT,
    "work_dir": {"type": "path", "default": ""},
    "path": STRINGS,
    "modules": STRINGS,
    "toolkits": MAPPING,
    "container": MAPPING,
    "options": {
        "type": "dict",
        "default": {},
        "options": {
            "package": PACKAGE,
            "cpu_flags": STRINGS,
            "compiler_flags": STRINGS,
            "libcxx": SWITCH,
            "xla": {"type": "bool", "default": True},
            "mkl": SWITCH,
            "system_libs": STRINGS,
            "bazel_flags": STRINGS,
            "cuda_capabilities": STRINGS,
            "cuda_compiler": {"type": "str", "choices": ["nvcc", "clang"], "default": "nvcc"},
            "cuda_version": TEXT,
            "cudnn_version": TEXT,
        },
    },
}


def installers(params: Mapping[str, Any], context: Context) -> Installers:
    return Installers(Prefix(Path(params["prefix"])), context, params["conda_channel"])


def execute(spec: Spec, work: Callable[[Mapping[str, Any], Context], Outcome]) -> None:
    """Parses the module's arguments, does the work, and reports."""
    module = AnsibleModule(argument_spec=spec, supports_check_mode=True)
    os.umask(0o022)  # releases are for every user, whatever the admin's own umask
    try:
        with explained():
            outcome = work(module.params, Context(module.check_mode, module.params.get("uploads") or {}))
    except Missing as missing:
        module.exit_json(missing_upload=missing.name, architecture=platform.machine())
    except Failure as failure:
        module.fail_json(msg=redact(str(failure)), exception=None)
    for warning in outcome.warnings:
        module.warn(warning)
    diff = {"diff": {"before": outcome.before, "after": outcome.after}} if outcome.before != outcome.after else {}
    module.exit_json(changed=outcome.changed, **diff, **plain(outcome.values))
