"""Joins node logic to Ansible. The only file in module_utils that imports it."""

from __future__ import annotations

import importlib
import os
import platform
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ._base.context import Context, Missing, Offer, Outcome
from ._base.errors import Failure, explained
from ._base.layout import Prefix
from ._base.network import Network, using
from ._base.process import redact
from ._base.records import load, plain
from ._tools.installers import Installers

ArgumentSpec = dict[str, dict[str, Any]]
Work = Callable[[Mapping[str, Any], Context], Outcome]

TEXT: dict[str, Any] = {"type": "str", "default": ""}
REQUIRED_TEXT: dict[str, Any] = {"type": "str", "required": True}
STRINGS: dict[str, Any] = {"type": "list", "elements": "str", "default": []}
MAPPING: dict[str, Any] = {"type": "dict", "default": {}}
SWITCH: dict[str, Any] = {"type": "bool", "default": False}
PACKAGE: dict[str, Any] = {"type": "str", "choices": ["tensorflow", "tflite_runtime"], "default": "tensorflow"}
SITE: ArgumentSpec = {"site": MAPPING, "logins": {"type": "dict", "no_log": True}}
UPLOADS: ArgumentSpec = {"uploads": MAPPING, **SITE}
PROVIDERS: ArgumentSpec = {
    "prefix": {"type": "path", "required": True},
    "conda_channel": {"type": "str", "default": "conda-forge"},
    **UPLOADS,
}
WORKSPACE: ArgumentSpec = {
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
            "runs_on_builder": SWITCH,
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


def execute(
    spec: ArgumentSpec, work: Work, before_job: Callable[[Mapping[str, Any], Context], object] | None = None
) -> None:
    """Parses the module's arguments, does the work, and reports.

    Work with `before_job` must be done on the node itself. For a node that is reached through Slurm, `before_job`
    does here what needs the network, and the work then runs in a job.
    """
    module = AnsibleModule(argument_spec=spec, supports_check_mode=True)
    os.umask(0o022)  # releases are for every user, whatever the admin's own umask
    params, site = module.params, module.params.get("site") or {}
    offer = load(Offer, site.get("offer", {}))
    context = Context(module.check_mode, params.get("uploads") or {}, offer, offer.only)
    try:
        with explained(), using(load(Network, site.get("network", {})), params.get("logins") or {}):
            if before_job and site.get("job"):
                before_job(params, context)
                outcome = _through_slurm(site["job"], params, context)
            else:
                outcome = work(params, context)
    except Missing as missing:
        module.exit_json(missing_upload=missing.name, architecture=platform.machine())
    except Failure as failure:
        kind = {"kind": type(failure).__name__} if before_job else {}  # the survey tells a busy node by it
        module.fail_json(msg=redact(str(failure)), **kind, exception=None)
    for warning in outcome.warnings:
        module.warn(warning)
    diff = {"diff": {"before": outcome.before, "after": outcome.after}} if outcome.before != outcome.after else {}
    module.exit_json(changed=outcome.changed, **diff, **plain(outcome.values))


def nothing(params: Mapping[str, Any], context: Context) -> None:
    """As `before_job`, for work that needs no network."""


def _through_slurm(job: Mapping[str, Any], params: Mapping[str, Any], context: Context) -> Outcome:
    from ._host.job_step import Step, run_in_job

    main: Any = sys.modules["__main__"].__spec__
    call = {"entry": __name__, "module": main.name, "params": {**params, "logins": {}}, "check": context.check_mode}
    said = run_in_job(load(Step, job), plain(call), Path(main.loader.archive).read_bytes())
    if "problem" in said:
        raise Failure(said["problem"], said["remedy"])
    return Outcome(**said)


def answer(call: Mapping[str, Any]) -> Any:
    """The job's side."""
    from ._host.job_step import require_system

    os.umask(0o022)
    context = Context(call["check"], {}, Offer(only=True), keep_to_prefix=True, in_job=True)
    try:
        with explained():
            require_system(call["system"])
            return plain(importlib.import_module(call["module"]).work(call["params"], context))
    except Failure as failure:
        return {"problem": failure.problem, "remedy": failure.remedy}
