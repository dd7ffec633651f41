"""Tunes or benchmarks a node for a playbook, through the same command that a user would type."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace

from .._base.context import Outcome
from .._base.errors import Failure
from .._base.process import attempt, clean_environment, last_lines
from .._base.versions import series
from .._provision.installers import Installers
from .._release import install
from .._release.verify import verify
from . import setup
from .profiles import applied, spec_of


@dataclass(frozen=True)
class Request:
    arguments: tuple[str, ...]
    release: str = ""
    baseline: str = ""


def measure(request: Request, installers: Installers) -> Outcome:
    tuning = request.arguments[0] == "tune"
    if installers.context.check_mode:
        return Outcome(tuning)
    changed, warnings = False, []
    if request.baseline:
        try:
            changed = _install_official(request.baseline, installers)
        except Failure as failure:
            warnings.append(f"There is no official wheel to compare with. {failure.problem}")
    command = [f"{installers.prefix.root}/bin/tensorsmith", request.arguments[0], "--json", *request.arguments[1:]]
    done = attempt(
        command, {**clean_environment(), **({"TENSORSMITH_RELEASE": request.release} if request.release else {})}
    )
    if not done.stdout.startswith("{"):
        said = done.stderr.partition("tensorsmith: ")[2].strip() or last_lines(done.stderr, 3)
        raise Failure(f"tensorsmith {request.arguments[0]} failed.", said)
    return Outcome(changed or tuning, {"report": json.loads(done.stdout)}, warnings=tuple(warnings))


def _install_official(like: str, installers: Installers) -> bool:
    """Verified, and never made live."""
    own, site = spec_of(installers.prefix, like), applied(installers.prefix, like)
    spec = replace(
        own,
        version=series(own.version) if own.package == "tflite_runtime" else own.version,
        gpu=own.gpu if own.extras else None,
        toolkits={},
        **dict.fromkeys(("build_key", "wheel_sha256", "requirement", "mkl_root", "xla"), ""),  # type: ignore[arg-type]
    )
    steps = [
        install.install(install.Request(spec), installers),
        setup.set_up(setup.Request(spec.name, site.profile, site.allocator), installers),
        verify(spec.name, (), installers),
    ]
    return any(step.changed for step in steps)
