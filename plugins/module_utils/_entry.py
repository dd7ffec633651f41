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

from ._base.arguments import ArgumentSpec
from ._base.context import Context, Missing, Offer, Outcome
from ._base.errors import Failure, explained, failure_from
from ._base.network import HIDDEN, Network, using
from ._base.process import redact
from ._base.records import load, plain, with_texts
from ._host.job_step import Step, require_system, run_in_job

Work = Callable[[Mapping[str, Any], Context], Outcome]
BeforeJob = Callable[[Mapping[str, Any], Context], object]

_MAPPING: dict[str, Any] = {"type": "dict", "default": {}}
SITE: ArgumentSpec = {"site": _MAPPING, "logins": {"type": "dict", "no_log": True}}
PRIVATE_SPEC: ArgumentSpec = {"request": _MAPPING, "uploads": _MAPPING, **SITE}


def execute(work: Work, before_job: BeforeJob | None = None, spec: ArgumentSpec = PRIVATE_SPEC) -> None:
    """Does the work, and reports. `work` gets a private module's request, or a public module's arguments.

    Work with `before_job` must be done on the node itself. For a node that is reached through Slurm, `before_job`
    does here what needs the network, and the work then runs in a job.
    """
    module = AnsibleModule(argument_spec=spec, supports_check_mode=True)
    os.umask(0o022)  # releases are for every user, whatever the admin's own umask
    logins = module.params.get("logins") or {}  # which also has each secret, by the text that stands for it
    params = with_texts(module.params, lambda text: logins.get(text, text) if HIDDEN in text else text)
    site = params.get("site") or {}
    request, offer = params.get("request", params), load(Offer, site.get("offer", {}))
    context = Context(module.check_mode, params.get("uploads") or {}, offer, offer.only)
    try:
        with explained(), using(load(Network, site.get("network", {})), logins):
            if before_job and site.get("job"):
                before_job(request, context)
                outcome = _through_slurm(site["job"], request, context)
            else:
                outcome = work(request, context)
    except Missing as missing:
        module.exit_json(missing_upload=missing.name, architecture=platform.machine())
    except Failure as failure:
        data = failure.as_data() | {"problem": redact(failure.problem), "remedy": redact(failure.remedy)}
        module.fail_json(msg=redact(str(failure)), failure=data, exception=None)
    for warning in outcome.warnings:
        module.warn(warning)
    diff = {"diff": {"before": outcome.before, "after": outcome.after}} if outcome.before != outcome.after else {}
    module.exit_json(changed=outcome.changed, **diff, **plain(outcome.values))


def nothing(request: Mapping[str, Any], context: Context) -> None:
    """As `before_job`, for work that needs no network."""


def _through_slurm(job: Mapping[str, Any], request: Mapping[str, Any], context: Context) -> Outcome:
    main: Any = sys.modules["__main__"].__spec__
    call = {"entry": __name__, "module": main.name, "request": request, "check": context.check_mode}
    answered = run_in_job(load(Step, job), plain(call), Path(main.loader.archive).read_bytes())
    if "problem" in answered:
        raise failure_from(answered)
    return Outcome(**answered)


def answer(call: Mapping[str, Any]) -> Any:
    """The job's side."""
    os.umask(0o022)
    context = Context(call["check"], {}, Offer(only=True), keep_to_prefix=True, in_job=True)
    try:
        with explained():
            require_system(call["system"])
            return plain(importlib.import_module(call["module"]).work(call["request"], context))
    except Failure as failure:
        return failure.as_data()
